//! A survey's folder. Each file appears whole or not at all, so shards can share it with no lock.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Row;
use crate::error::{Error, Result};

const FORMAT: u32 = 1;
const MARKER: &str = "survey.json";
const RESULTS: &str = "results";
pub const TABLE: &str = "survey.csv";
pub const CHART: &str = "survey.png";
pub const PAGE: &str = "index.html";

/// Says that the folder's files are a survey's, and so may be replaced.
#[derive(Serialize, Deserialize)]
struct Marker {
    magic_forest_survey: u32,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    key: String,
    row: Row,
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
        // Another shard may be starting too. It writes the marker first, so that is read last.
        let taken = [TABLE, CHART, PAGE, RESULTS, MARKER]
            .into_iter()
            .find(|name| path.join(name).symlink_metadata().is_ok());
        let marker = fs::read(path.join(MARKER))
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Marker>(&bytes).ok());
        let refuse = |why: String| {
            Err(Error::Input(format!("{}: {why}; choose another folder", path.display())))
        };
        match (marker, taken) {
            (Some(Marker { magic_forest_survey: FORMAT }), _) => {}
            (Some(_), _) => {
                return refuse("this survey is from a later version of magic-forest".into());
            }
            (None, Some(name)) => {
                return refuse(format!("{name} is there and is not part of a survey"));
            }
            (None, None) => store.write_json(MARKER, &Marker { magic_forest_survey: FORMAT })?,
        }
        let results = path.join(RESULTS);
        fs::create_dir_all(&results)
            .and_then(|()| tempfile::tempfile_in(&results))
            .map_err(Error::at(results))?;
        Ok(store)
    }

    /// A file that a crash has damaged counts as missing.
    pub fn load(&self, key: &str) -> Option<Row> {
        let stored: Stored =
            serde_json::from_slice(&fs::read(self.0.join(result(key))).ok()?).ok()?;
        (stored.key == key).then_some(stored.row)
    }

    pub fn save(&self, key: &str, row: &Row) -> Result<()> {
        self.write_json(&result(key), &Stored { key: key.to_owned(), row: row.clone() })
    }

    fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let text = serde_json::to_string(value).map_err(Error::at(name))? + "\n";
        self.write(name, text.as_bytes())
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.0.join(name);
        let mut builder = tempfile::Builder::new();
        builder.prefix(".magic-forest-");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file =
            builder.tempfile_in(path.parent().unwrap_or(&self.0)).map_err(Error::at(&path))?;
        file.as_file_mut().write_all(bytes).map_err(Error::at(&path))?;
        file.persist(&path).map(drop).map_err(Error::at(&path))
    }
}

fn result(key: &str) -> String {
    format!("{RESULTS}/{key}.json")
}
