//! Puts a report in its folder whole or not at all, and never touches other people's files.
//!
//! The files are written to a hidden staging folder. One rename makes that the report's folder, if
//! there is none or it is empty. Any other folder stays where it is, and its files are switched:
//!
//! 1. Each name becomes a symbolic link that leads through one more link, `shown`, to the earlier file.
//! 2. One rename turns `shown` to the new files.
//! 3. Each link is replaced by the file that it leads to.
//!
//! So the names read as one whole report at every moment. Step 3 also tidies up after a failure or
//! a kill, on either side of step 2. `summary.json` lists a report's files, and only those are ours.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::disk::{self, HIDDEN, Lock};
use crate::error::{Error, Result};

pub const SUMMARY: &str = "summary.json";
pub const GENERATOR: &str = "magic-forest";

/// The hidden folder of a switch, and the names in it.
const SWITCH: &str = ".magic-forest-switch";
const EARLIER: &str = "earlier";
const NEW: &str = "new";
const SHOWN: &str = "shown";

type Names = BTreeSet<OsString>;

/// A folder that has been found fit for a report.
pub struct Folder {
    path: PathBuf,
    /// The path as the user gave it, for messages.
    name: PathBuf,
    /// The files of the new report.
    files: Names,
}

impl Folder {
    /// Makes sure that `files` can be written there, and that none would overwrite a stranger.
    pub fn check(name: &Path, files: &[String]) -> Result<Self> {
        let exists = name.symlink_metadata().is_ok();
        let path = if exists { name.canonicalize() } else { std::path::absolute(name) };
        let folder = Self {
            path: path.map_err(Error::at(name))?,
            name: name.to_owned(),
            files: files.iter().map(OsString::from).collect(),
        };
        if exists {
            folder.take_over()?;
        }
        folder.stage()?;
        Ok(folder)
    }

    /// A new staging folder, which is removed when it is dropped.
    pub fn stage(&self) -> Result<TempDir> {
        let nearest = self.path.ancestors().find(|path| path.exists()).unwrap_or(&self.path);
        // An empty folder may be replaced by another report at this very moment.
        hidden_folder(nearest).or_else(|_| hidden_folder(nearest)).map_err(|cause| {
            // The cause would name the staging folder, which the user never asked for.
            Error::at(nearest)(io::Error::from(cause.kind()))
        })
    }

    /// Puts what is in `staged` in place.
    pub fn commit(&self, staged: TempDir) -> Result<()> {
        let failed = |cause| Error::at::<io::Error>(&self.name)(cause);
        self.sync(&contents(&staged)).map_err(failed)?;
        let staged = self.out_of_empty_folder(staged);
        if self.rename_whole(&staged).map_err(failed)? {
            return Ok(());
        }
        let (_lock, earlier) = self.take_over()?;
        let switched = self.switch(&contents(&staged), &earlier);
        let tidied = self.replace_links();
        switched.and(tidied).map_err(failed)
    }

    fn sync(&self, new: &Path) -> io::Result<()> {
        self.files.iter().try_for_each(|file| disk::sync_file(&new.join(file)))?;
        disk::sync_folder(new)
    }

    /// Moves the new files next to the folder, if that leaves it empty and they can stand in for it.
    fn out_of_empty_folder(&self, staged: TempDir) -> TempDir {
        let moved = || {
            let new = contents(&staged);
            let is_alone = fs::read_dir(&self.path).ok()?.count() == 1;
            if !(is_alone && staged.path().starts_with(&self.path) && self.can_be_replaced_by(&new))
            {
                return None;
            }
            fs::set_permissions(&new, self.path.metadata().ok()?.permissions()).ok()?;
            // These fail at a mount point, and where the parent cannot be written.
            let beside = hidden_folder(self.path.parent()?).ok()?;
            fs::rename(new, contents(&beside)).ok()?;
            Some(beside)
        };
        moved().unwrap_or(staged)
    }

    /// Whether `new` may take the folder's place. The current folder must stay, or the user's shell
    /// would be left in a deleted one. So must a folder whose owner would change.
    fn can_be_replaced_by(&self, new: &Path) -> bool {
        let current = std::env::current_dir().and_then(fs::canonicalize);
        !current.is_ok_and(|current| current == self.path) && owner(new) == owner(&self.path)
    }

    /// Whether the new files became the folder. The system refuses that if it holds anything.
    fn rename_whole(&self, staged: &TempDir) -> io::Result<bool> {
        let Some(parent) = self.path.parent() else { return Ok(false) };
        if staged.path().starts_with(&self.path) {
            return Ok(false);
        }
        fs::create_dir_all(parent)?;
        match fs::rename(contents(staged), &self.path) {
            Ok(()) => disk::sync_folder(parent).map(|()| true),
            Err(_) if self.path.is_dir() => Ok(false),
            Err(cause) => Err(cause),
        }
    }

    /// Locks the folder, tidies up after a kill, and finds the files of the report that is there.
    fn take_over(&self) -> Result<(Lock, Names)> {
        let lock = Lock::take(&self.path).map_err(Error::at(&self.name))?;
        self.replace_links().map_err(Error::at(&self.name))?;
        let about = |name: &OsString| self.path.join(name).symlink_metadata();
        let mut earlier = names_in(&self.path).map_err(Error::at(&self.name))?;
        let listed = listed_files(&self.path).unwrap_or_default();
        earlier.retain(|name| listed.contains(name) && about(name).is_ok_and(|it| it.is_file()));
        match self.files.difference(&earlier).find(|name| about(name).is_ok()) {
            Some(stranger) => Err(Error::Input(format!(
                "{}: {} is there and is not part of an earlier report; choose another folder",
                self.name.display(),
                stranger.display()
            ))),
            None => Ok((lock, earlier)),
        }
    }

    /// Does steps 1 and 2 of the switch.
    fn switch(&self, new: &Path, earlier: &Names) -> io::Result<()> {
        let switch = self.path.join(SWITCH);
        fs::create_dir_all(switch.join(EARLIER))?;
        fs::rename(new, switch.join(NEW))?;
        let keep = |name| fs::hard_link(self.path.join(name), switch.join(EARLIER).join(name));
        let link = |target: &Path, name: &Path| {
            symlink(target, switch.join("link"))?;
            fs::rename(switch.join("link"), name)
        };
        let show = |files: &str| link(files.as_ref(), &switch.join(SHOWN));
        if let Err(cause) = show(EARLIER).and_then(|()| earlier.iter().try_for_each(keep)) {
            return match cause.kind() {
                ErrorKind::Unsupported | ErrorKind::PermissionDenied => {
                    self.switch_without_links(&switch.join(NEW), earlier)
                }
                _ => Err(cause),
            };
        }
        disk::sync_folder(&switch.join(EARLIER))?;
        disk::sync_folder(&switch)?;
        for name in earlier.union(&self.files) {
            link(&link_target(name), &self.path.join(name))?;
        }
        disk::sync_folder(&self.path)?;
        show(NEW)?;
        disk::sync_folder(&switch)
    }

    /// Does step 3 of the switch.
    fn replace_links(&self) -> io::Result<()> {
        let mut links = names_in(&self.path)?;
        links.retain(|name| {
            self.path.join(name).read_link().is_ok_and(|to| to == link_target(name))
        });
        for name in links {
            let link = self.path.join(&name);
            if link.try_exists()? {
                fs::rename(self.path.join(link_target(&name)), link)?;
            } else {
                fs::remove_file(link)?;
            }
        }
        let switch = self.path.join(SWITCH);
        if switch.exists() {
            disk::sync_folder(&self.path)?;
            fs::remove_dir_all(switch)?;
        }
        Ok(())
    }

    /// A kill may leave part of one report here, but never parts of two. The summary changes
    /// between them, since it is what marks the others as ours.
    fn switch_without_links(&self, new: &Path, earlier: &Names) -> io::Result<()> {
        let is_not_summary = |name: &&OsString| *name != SUMMARY;
        for name in earlier.iter().filter(is_not_summary) {
            fs::remove_file(self.path.join(name))?;
        }
        fs::rename(new.join(SUMMARY), self.path.join(SUMMARY))?;
        for name in self.files.iter().filter(is_not_summary) {
            fs::rename(new.join(name), self.path.join(name))?;
        }
        Ok(())
    }
}

/// The folder within a staging folder that the files go into. It is made the ordinary way, and
/// so has the ordinary permissions.
pub fn contents(staged: &TempDir) -> PathBuf {
    staged.path().join("report")
}

fn hidden_folder(parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(HIDDEN).tempdir_in(parent)
}

fn link_target(name: &OsStr) -> PathBuf {
    Path::new(SWITCH).join(SHOWN).join(name)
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

#[cfg(unix)]
use std::os::unix::fs::symlink;

/// Windows lets few users make symbolic links.
#[cfg(not(unix))]
fn symlink(_target: &Path, _link: PathBuf) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

/// The user and the group, on a system that has them.
fn owner(path: &Path) -> Option<(u32, u32)> {
    #[cfg(unix)]
    use std::os::unix::fs::MetadataExt;
    match path.metadata() {
        #[cfg(unix)]
        Ok(about) => Some((about.uid(), about.gid())),
        _ => None,
    }
}
