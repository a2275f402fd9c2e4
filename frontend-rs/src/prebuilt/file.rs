//! An entry as a file: TOML, whose first lines give its format and a checksum of the rest.

use super::Problem;
use super::entry::Entry;
use std::path::Path;
use std::{fs, io};
use xxhash_rust::xxh3::xxh3_64;

/// What is written, and the highest that is read. It goes up whenever an earlier release could not
/// run a new entry: for a new field, and for a new service of the runtime.
pub const FORMAT: u32 = 3;

const HEADER: &str = "# Written by `cargo dxir prebuild`. Do not edit.";

/// Without what git and editors may do to the ends of lines.
fn tidy(text: &str) -> String {
    text.trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

/// It covers the name, so that no entry can pass for another.
fn checksum(name: &str, body: &str) -> String {
    format!("checksum = \"{:016x}\"", xxh3_64([name, body].concat().as_bytes()))
}

/// Several compilers may write one entry at once, so it is moved into place.
pub fn write(folder: &Path, name: &str, entry: &Entry) -> Result<(), Problem> {
    let draft = folder.join(format!("{name}.{}", std::process::id()));
    let written = toml::to_string_pretty(entry).map_err(io::Error::other).and_then(|body| {
        let body = tidy(&format!("\n{body}"));
        let checksum = checksum(name, &body);
        fs::write(&draft, format!("{HEADER}\nformat = {FORMAT}\n{checksum}\n{body}"))?;
        fs::rename(&draft, folder.join(name))
    });
    written.map_err(|error| Problem::Io(draft, error))
}

pub fn read(folder: &Path, name: &str) -> Result<Option<Entry>, Problem> {
    let text = match fs::read(folder.join(name)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(Problem::Io(folder.join(name), error)),
        Ok(bytes) => tidy(&String::from_utf8_lossy(&bytes)),
    };
    let damaged = |how: &str| Problem::Damaged(name.into(), how.into());
    let mut parts = text.splitn(4, '\n').skip(1);
    let format = parts.next().and_then(|line| line.strip_prefix("format = ")?.parse().ok());
    match (format, parts.next(), parts.next()) {
        (Some(format), ..) if format > FORMAT => Err(Problem::Newer(name.into(), format)),
        (Some(1..), Some(sum), Some(body)) if sum == checksum(name, body) => {
            toml::from_str(body).map(Some).map_err(|error| damaged(error.message()))
        }
        (Some(1..), ..) => Err(damaged("its checksum does not match")),
        _ => Err(damaged("it does not begin with its format")),
    }
}
