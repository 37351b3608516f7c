//! Puts a report in its folder whole or not at all, and leaves other people's files alone.
//!
//! The files are written to a hidden staging folder, which then takes the folder's place in one
//! rename. `summary.json` lists a report's files, and only those count as ours.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

pub const SUMMARY: &str = "summary.json";
pub const GENERATOR: &str = "magic-forest";

type Names = BTreeSet<OsString>;

/// A folder that has been found fit for a report.
pub struct Folder {
    path: PathBuf,
    /// The files of the report that is there now.
    earlier: Names,
    /// Whatever else is there.
    foreign: Names,
}

impl Folder {
    /// Makes sure that `files` can be written there, and that none would overwrite a stranger.
    pub fn check(path: &Path, files: &[String]) -> Result<Self> {
        let refuse = |why: String| {
            Err(Error::Input(format!("{}: {why}; choose another folder", path.display())))
        };
        let mut folder = Self {
            path: std::path::absolute(path).map_err(Error::at(path))?,
            earlier: Names::new(),
            foreign: Names::new(),
        };
        if path.symlink_metadata().is_ok() {
            folder.path = path.canonicalize().map_err(Error::at(path))?;
            let listed = listed_files(path).unwrap_or_default();
            (folder.earlier, folder.foreign) =
                names_in(path).map_err(Error::at(path))?.into_iter().partition(|name| {
                    listed.contains(name)
                        && path.join(name).symlink_metadata().is_ok_and(|about| about.is_file())
                });
        }
        if let Some(file) = files.iter().find(|file| folder.foreign.contains(&OsString::from(file)))
        {
            return refuse(format!("{file} is there and is not part of an earlier report"));
        }
        if !folder.earlier.is_empty() && folder.is_pinned() {
            let why = "a report in the current folder or at a mount point cannot be replaced whole";
            return refuse(why.into());
        }
        folder.stage()?;
        if folder.path.exists() {
            tempfile::tempfile_in(&folder.path).map_err(Error::at(path))?;
        }
        Ok(folder)
    }

    /// Whether the folder itself must stay, and so cannot change places with another.
    fn is_pinned(&self) -> bool {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            let device = |path: &Path| path.metadata().map(|about| about.dev()).ok();
            if device(&self.path) != self.path.parent().and_then(device) {
                return true;
            }
        }
        std::env::current_dir().and_then(fs::canonicalize).is_ok_and(|current| current == self.path)
    }

    /// A folder that holds no report stays where it is, and the files are moved into it.
    fn is_filled_in_place(&self) -> bool {
        self.path.exists() && self.earlier.is_empty()
    }

    /// A new staging folder, which is removed when it is dropped.
    pub fn stage(&self) -> Result<tempfile::TempDir> {
        let nearest = self
            .path
            .ancestors()
            .skip(usize::from(!self.is_filled_in_place()))
            .find(|path| path.exists());
        let beside = nearest.unwrap_or(&self.path);
        tempfile::Builder::new().prefix(".magic-forest-").tempdir_in(beside).map_err(|cause| {
            // The cause would name the staging folder, which the user never asked for.
            Error::at(beside)(io::Error::from(cause.kind()))
        })
    }

    /// Puts what is in `staged` in place.
    pub fn commit(&self, staged: tempfile::TempDir) -> Result<()> {
        self.swap_in(staged).map_err(Error::at(&self.path))
    }

    fn swap_in(&self, staged: tempfile::TempDir) -> io::Result<()> {
        // A folder made the ordinary way inside the staging one has the ordinary permissions.
        let new = contents(&staged);
        let files = names_in(&new)?;
        for file in &files {
            File::open(new.join(file))?.sync_all()?;
        }
        if self.is_filled_in_place() {
            // The summary goes first, since it is what marks the others as ours.
            let (first, rest): (Vec<_>, Vec<_>) = files.iter().partition(|file| *file == SUMMARY);
            return first
                .iter()
                .chain(&rest)
                .try_for_each(|file| fs::rename(new.join(file), self.path.join(file)));
        }
        if self.earlier.is_empty() {
            self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
            return fs::rename(new, &self.path);
        }
        fs::set_permissions(&new, self.path.metadata()?.permissions())?;
        // With a link in both folders, a stranger's file is in place at every moment.
        let linked = self
            .foreign
            .iter()
            .filter(|name| fs::hard_link(self.path.join(name), new.join(name)).is_ok());
        let linked: Names = linked.cloned().collect();
        let aside = staged.path().join("earlier");
        let exchanged = exchange(&new, &self.path, &aside);
        if exchanged.is_err() && !aside.exists() {
            return exchanged;
        }
        // From here the staging folder may hold strangers' files, so it is never removed blindly.
        let staged = staged.keep();
        exchanged?;
        for name in names_in(&new)? {
            if self.earlier.contains(&name) || linked.contains(&name) {
                fs::remove_file(new.join(name))?;
            } else {
                fs::rename(new.join(&name), self.path.join(name))?;
            }
        }
        fs::remove_dir(new).and_then(|()| fs::remove_dir(staged))
    }
}

/// The folder within a staging folder that the files go into.
pub fn contents(staged: &tempfile::TempDir) -> PathBuf {
    staged.path().join("report")
}

fn names_in(folder: &Path) -> io::Result<Names> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
}

fn listed_files(folder: &Path) -> Option<Names> {
    #[derive(serde::Deserialize)]
    struct Listing {
        generator: String,
        files: Vec<String>,
    }
    let summary = io::BufReader::new(File::open(folder.join(SUMMARY)).ok()?);
    let listing: Listing = serde_json::from_reader(summary).ok()?;
    (listing.generator == GENERATOR)
        .then(|| listing.files.into_iter().map(OsString::from).collect())
}

/// Swaps two folders: in one step where the system can, and else by way of `aside`.
fn exchange(a: &Path, b: &Path, aside: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    fs::rename(b, aside)?;
    fs::rename(a, b).or_else(|cause| fs::rename(aside, b).and(Err(cause)))?;
    fs::rename(aside, a)
}
