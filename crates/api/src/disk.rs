//! The file system, for a policy's file operators.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use postern_policy::{Disk, Found};

const MOST_DIRECTORIES: usize = 4096;

/// Keep one: it remembers which directories ignore letter case.
#[derive(Debug)]
pub struct RealDisk {
    home: Option<PathBuf>,
    ignoring_case: Mutex<HashMap<PathBuf, bool>>,
}

impl RealDisk {
    pub fn new() -> Self {
        Self {
            home: directories::BaseDirs::new().map(|base| base.home_dir().to_owned()),
            ignoring_case: Mutex::default(),
        }
    }
}

impl Default for RealDisk {
    fn default() -> Self {
        Self::new()
    }
}

impl Disk for RealDisk {
    fn home(&self) -> Option<&Path> {
        self.home.as_deref()
    }

    fn look(&self, path: &Path) -> Found {
        match fs::symlink_metadata(path) {
            Err(_) => Found::Nothing,
            Ok(_) if is_own_process_state(path) => Found::Unknowable,
            Ok(found) if found.is_symlink() => fs::read_link(path).map_or(Found::Unknowable, Found::Link),
            Ok(found) => match true_name(path) {
                Some(name) => Found::Link(name),
                None if found.is_dir() => Found::Directory,
                None => Found::File,
            },
        }
    }

    /// One call walks the whole path, and fails at the first link. A part that is missing has none below it.
    #[cfg(target_os = "linux")]
    fn has_no_links(&self, path: &Path) -> bool {
        use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};

        let opened = openat2(CWD, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS);
        matches!(opened, Ok(_) | Err(rustix::io::Errno::NOENT))
    }

    fn ignores_case(&self, directory: &Path) -> bool {
        let known = || self.ignoring_case.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = known().get(directory) {
            return *answer;
        }
        let answer = directory.ancestors().find_map(probe_case).unwrap_or(cfg!(any(windows, target_os = "macos")));
        let mut known = known();
        if known.len() >= MOST_DIRECTORIES {
            known.clear();
        }
        known.insert(directory.to_owned(), answer);
        answer
    }
}

/// `/proc/self/cwd` and `/proc/self/fd` lead elsewhere for a server than they do for us.
fn is_own_process_state(path: &Path) -> bool {
    (path.ends_with("cwd") || path.ends_with("fd")) && path.starts_with(format!("/proc/{}", std::process::id()))
}

/// The stored name of a file that was reached by another: a Windows short name, or another Unicode form on macOS.
fn true_name(path: &Path) -> Option<PathBuf> {
    let real = cfg!(any(windows, target_os = "macos")).then(|| fs::canonicalize(path).ok())??;
    real.file_name().filter(|name| Some(*name) != path.file_name()).map(PathBuf::from)
}

/// Asks for one of the directory's files in the other case. `None` if it has no name to try.
fn probe_case(directory: &Path) -> Option<bool> {
    let mut names = fs::read_dir(directory).ok()?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let name = names.find(|name| name.contains(|it: char| it.is_ascii_alphabetic()))?;
    let other = Some(name.to_ascii_uppercase()).filter(|upper| *upper != name).unwrap_or(name.to_ascii_lowercase());
    // A directory that tells case apart may hold both spellings.
    Some(fs::symlink_metadata(directory.join(&other)).is_ok() && names.all(|listed| listed != other))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::fs::symlink;

    use postern_policy::NamedFiles;

    use super::*;

    #[test]
    fn a_link_is_followed_wherever_it_stands_in_a_path() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        fs::create_dir_all(root.join("real/deep")).unwrap();
        fs::write(root.join("real/file"), "").unwrap();
        for (link, target) in
            [("folder", "real"), ("inner", "real/deep"), ("last", "real/file"), ("dangling", "real/new")]
        {
            symlink(target, root.join(link)).unwrap();
        }
        let disk = RealDisk::new();
        for (written, meant) in [
            ("real/file", "real/file"),
            ("real/missing/below", "real/missing/below"),
            ("folder/file", "real/file"),
            ("folder/missing/below", "real/missing/below"),
            ("last", "real/file"),
            ("dangling", "real/new"),
            ("inner/../file", "real/file"),
            ("missing/../last", "real/file"),
        ] {
            let meant = root.join(meant).to_str().unwrap().to_owned();
            for text in [written, root.join(written).to_str().unwrap()] {
                assert!(NamedFiles::new(&disk, Some(&root)).readings(text).contains(&meant), "{text}");
            }
        }
    }
}
