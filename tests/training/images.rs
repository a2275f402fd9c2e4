//! The reader of the example `fashion_mnist`.

#[allow(dead_code, reason = "the tests need no data set")]
#[path = "../../examples/fashion_mnist/idx.rs"]
mod idx;

use flate2::{Compression, write::GzEncoder};
use std::{fs, io::Write};

const IMAGES: &[u8] = &[0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 3, 1, 2, 3, 4, 5, 255];
const LABELS: &[u8] = &[0, 0, 8, 1, 0, 0, 0, 2, 7, 0];

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn read(ending: &str, images: &[u8], labels: &[u8]) -> Result<idx::Images, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(format!("train-images-idx3-ubyte{ending}")), images).unwrap();
    fs::write(folder.path().join("train-labels-idx1-ubyte"), labels).unwrap();
    idx::read(folder.path(), "train")
}

/// A browser may unpack a download and keep its name.
#[test]
fn files_are_read_packed_or_not() {
    for (ending, images) in [("", IMAGES), (".gz", &gzip(IMAGES)), (".gz", IMAGES)] {
        let found = read(ending, images, LABELS).unwrap();
        assert_eq!(
            (found.size, found.pixels, found.labels),
            ([1, 3], vec![1, 2, 3, 4, 5, 255], vec![7, 0])
        );
    }
}

#[test]
fn a_bad_file_is_named_with_its_fault() {
    let (packed, huge) = (gzip(IMAGES), [&IMAGES[..4], &[255; 12]].concat());
    for (ending, images, labels, message) in [
        (".zip", IMAGES, LABELS, "images-idx3-ubyte.gz: No such file"),
        (
            ".gz",
            &packed[..packed.len() - 5],
            LABELS,
            "ubyte.gz: the gzip stream is damaged or cut short",
        ),
        ("", &[], LABELS, "it is not an IDX file of bytes with rank 3"),
        ("", IMAGES, IMAGES, "labels-idx1-ubyte: it is not an IDX file of bytes with rank 1"),
        ("", &IMAGES[..20], LABELS, "its header gives the shape [2, 1, 3], but 4 bytes follow"),
        ("", &huge, LABELS, "but 0 bytes follow"),
        ("", IMAGES, &[0, 0, 8, 1, 0, 0, 0, 0], "its shape [0] is empty"),
        ("", IMAGES, &[0, 0, 8, 1, 0, 0, 0, 1, 7], "`train` has 2 images, but 1 labels"),
    ] {
        let error = read(ending, images, labels).err().unwrap();
        assert!(error.contains(message), "{error}");
    }
}
