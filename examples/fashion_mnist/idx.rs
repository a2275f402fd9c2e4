//! Labelled images from files in the IDX format of MNIST, gzipped or not.

use flate2::read::MultiGzDecoder;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The folder that `FASHION_MNIST` names, or else that of Debian's `dataset-fashion-mnist`.
pub fn default_folder() -> PathBuf {
    env::var_os("FASHION_MNIST").unwrap_or("/usr/share/datasets/fashion-mnist".into()).into()
}

/// At least one image.
pub struct Images {
    /// The rows and columns of each.
    pub size: [usize; 2],
    pub pixels: Vec<u8>,
    pub labels: Vec<u8>,
}

/// Reads the two files of a set, which is `train` or `t10k`.
pub fn read(folder: &Path, set: &str) -> Result<Images, String> {
    let ([count, rows, columns], pixels) = array(&folder.join(format!("{set}-images-idx3-ubyte")))?;
    let ([labelled], labels) = array(&folder.join(format!("{set}-labels-idx1-ubyte")))?;
    if count != labelled {
        return Err(format!(
            "{}: `{set}` has {count} images, but {labelled} labels",
            folder.display()
        ));
    }
    Ok(Images { size: [rows, columns], pixels, labels })
}

/// The shape and the bytes in a file, whose name may also end in `.gz`.
fn array<const AXES: usize>(plain: &Path) -> Result<([usize; AXES], Vec<u8>), String> {
    let path = if plain.exists() { plain.into() } else { plain.with_extension("gz") };
    let failed = |cause: String| format!("{}: {cause}", path.display());
    let mut bytes = fs::read(&path).map_err(|error| failed(error.to_string()))?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let packed = std::mem::take(&mut bytes);
        let unpacked = MultiGzDecoder::new(&packed[..]).read_to_end(&mut bytes);
        unpacked
            .map_err(|error| failed(format!("the gzip stream is damaged or cut short: {error}")))?;
    }
    let start = 4 + 4 * AXES;
    if bytes.len() < start || bytes[..4] != [0, 0, 8, AXES as u8] {
        return Err(failed(format!("it is not an IDX file of bytes with rank {AXES}")));
    }
    let (words, _) = bytes[4..start].as_chunks();
    let shape: [usize; AXES] = std::array::from_fn(|at| u32::from_be_bytes(words[at]) as usize);
    let found = bytes.len() - start;
    match shape.iter().try_fold(1, |size: usize, &extent| size.checked_mul(extent)) {
        Some(0) => Err(failed(format!("its shape {shape:?} is empty"))),
        Some(size) if size == found => Ok((shape, bytes.split_off(start))),
        _ => Err(failed(format!("its header gives the shape {shape:?}, but {found} bytes follow"))),
    }
}
