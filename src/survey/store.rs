//! A survey's folder. Each file appears whole or not at all, so shards can share it with no lock.
//! A file is synced before it gets its name, and the names are synced at the end of a run.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::SurveyRow;
use crate::disk::{self, HIDDEN};
use crate::error::{Error, Result};

const FORMAT: u32 = 1;
const MARKER: &str = "survey.json";
const RESULTS: &str = "results";
pub const TABLE: &str = "survey.csv";
pub const CHART: &str = "survey.png";
pub const PAGE: &str = "index.html";

/// The marker says that the folder's files are a survey's, and so may be replaced.
#[derive(Serialize, Deserialize)]
struct Marker {
    magic_forest_survey: u32,
}

#[derive(Serialize, Deserialize)]
struct Stored<R> {
    key: String,
    row: R,
}

pub struct Store(PathBuf);

/// The name of the result of one job. `job` is all that the result depends on.
pub fn key(job: &serde_json::Value) -> String {
    Sha256::digest(job.to_string()).iter().map(|byte| format!("{byte:02x}")).join("")
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        fs::create_dir_all(path).map_err(Error::at(path))?;
        let store = Self(path.to_owned());
        if !store.is_marked()? {
            store.write(MARKER, &json(&Marker { magic_forest_survey: FORMAT })?)?;
            // A power cut must not leave results without the marker.
            disk::sync_folder(path).map_err(Error::at(path))?;
        }
        let results = path.join(RESULTS);
        fs::create_dir_all(&results)
            .and_then(|()| tempfile::tempfile_in(&results))
            .map_err(Error::at(results))?;
        Ok(store)
    }

    /// Whether the marker is there and whole. A folder that is not ours to write is refused.
    fn is_marked(&self) -> Result<bool> {
        let refuse = |why: &str| {
            Err(Error::Input(format!("{}: {why}; choose another folder", self.0.display())))
        };
        let stranger = |name| refuse(&format!("{name} is there and is not part of a survey"));
        // Another shard may be starting too. It writes the marker first, so that is read last.
        let taken = [RESULTS, TABLE, CHART, PAGE]
            .into_iter()
            .find(|name| self.0.join(name).symlink_metadata().is_ok());
        let bytes = match fs::read(self.0.join(MARKER)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                return taken.map_or(Ok(false), stranger);
            }
            read => read.map_err(Error::at(self.0.join(MARKER)))?,
        };
        match serde_json::from_slice(&bytes) {
            Ok(Marker { magic_forest_survey: FORMAT }) => Ok(true),
            Ok(_) => refuse("this survey is from a later version of magic-forest"),
            Err(_) if !is_torn_marker(&bytes)? => stranger(MARKER),
            // A survey makes its results folder before any of the other files.
            Err(_) => taken.filter(|&name| name != RESULTS).map_or(Ok(false), stranger),
        }
    }

    /// Reads a stored result. One that is damaged, or lacks a field, counts as missing.
    pub fn load(&self, key: &str) -> Option<SurveyRow> {
        let bytes = fs::read(self.0.join(result(key))).ok()?;
        let stored: Stored<serde_json::Value> = serde_json::from_slice(&bytes).ok()?;
        let row = SurveyRow::deserialize(&stored.row).ok()?;
        let has_every_field = row.cells().iter().all(|(name, _)| stored.row.get(name).is_some());
        (stored.key == key && has_every_field && row.is_result()).then_some(row)
    }

    pub fn save(&self, key: &str, row: &SurveyRow) -> Result<()> {
        self.write(&result(key), &json(&Stored { key: key.to_owned(), row })?)
    }

    /// Waits until the names of all files written so far are on the disk.
    pub fn sync(&self) -> Result<()> {
        disk::sync_folder(&self.0.join(RESULTS))
            .and_then(|()| disk::sync_folder(&self.0))
            .map_err(Error::at(&self.0))
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.0.join(name);
        let mut builder = tempfile::Builder::new();
        builder.prefix(HIDDEN);
        // A temporary file is private by default, and this one is to be an ordinary file.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file =
            builder.tempfile_in(path.parent().unwrap_or(&self.0)).map_err(Error::at(&path))?;
        file.as_file_mut().write_all(bytes).map_err(Error::at(&path))?;
        file.as_file().sync_all().map_err(Error::at(&path))?;
        file.persist(&path).map(drop).map_err(Error::at(&path))
    }
}

fn json(value: &impl Serialize) -> Result<Vec<u8>> {
    let text = serde_json::to_string(value).map_err(Error::at(RESULTS))?;
    Ok((text + "\n").into_bytes())
}

/// Whether this is what a crash leaves of a marker: its start or nothing, and perhaps zero bytes.
fn is_torn_marker(bytes: &[u8]) -> Result<bool> {
    let whole = json(&Marker { magic_forest_survey: FORMAT })?;
    let written = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    Ok(whole.starts_with(bytes[..written].trim_ascii_end()))
}

fn result(key: &str) -> String {
    format!("{RESULTS}/{key}.json")
}
