//! Makes files outlast a power cut, and lets processes take turns at a folder.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// How the name of every temporary file and folder begins.
pub const HIDDEN: &str = ".magic-forest-";

/// Waits until a file's bytes are on the disk.
pub fn sync_file(path: &Path) -> io::Result<()> {
    // Windows syncs only through a handle that may write.
    File::options().write(true).open(path)?.sync_all()
}

/// Waits until a folder's list of names is on the disk, where the system offers that.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    use ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    // Windows does not open a folder as a file, and some network file systems do not sync one.
    File::open(path).and_then(|folder| folder.sync_all()).or_else(|cause| match cause.kind() {
        InvalidInput | PermissionDenied | Unsupported => Ok(()),
        _ => Err(cause),
    })
}

/// The sole right to change a folder, until it is dropped or its process ends.
pub struct Lock {
    path: PathBuf,
    file: File,
}

impl Lock {
    /// Waits for the lock of `folder`, which is a hidden file in it.
    pub fn take(folder: &Path) -> io::Result<Self> {
        let path = folder.join(format!("{HIDDEN}lock"));
        let open = || File::options().write(true).create(true).truncate(false).open(&path);
        loop {
            // An empty folder may be replaced by a report at this very moment.
            let file = open().or_else(|_| open())?;
            // A file system without locks must still take a report.
            file.lock().ok();
            match file.metadata() {
                // A holder gives the file a length when it removes it, so an empty one is current.
                Ok(about) if about.len() == 0 => return Ok(Self { path, file }),
                Err(cause) if cause.kind() != ErrorKind::StaleNetworkFileHandle => {
                    return Err(cause);
                }
                // A file with a length that is still there is a stranger's, and would loop for ever.
                _ if path.metadata().is_ok_and(|about| about.len() > 0) => {
                    return Err(io::Error::other(format!("{HIDDEN}lock is in the way")));
                }
                _ => {}
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // The length tells those who wait on the removed file to start again with a new one.
        fs::remove_file(&self.path).and_then(|()| self.file.set_len(1)).ok();
    }
}
