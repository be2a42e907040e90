//! Where Postern keeps its files.

use std::io;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode_byte};

use crate::{Error, digest};

/// Postern's directory: `~/.postern` unless the user names another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    root: PathBuf,
}

impl Home {
    /// `chosen` (the `--home` flag), else `POSTERN_HOME`, else `~/.postern`. Creates nothing.
    pub fn locate(chosen: Option<PathBuf>) -> Result<Self, Error> {
        let from_environment = || std::env::var_os("POSTERN_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let root = chosen
            .or_else(from_environment)
            .or_else(default_root)
            .ok_or_else(|| Error::failed("cannot find your home directory; pass --home DIR or set POSTERN_HOME"))?;
        let root = std::path::absolute(&root).map_err(|error| Error::file("use", &root, &error))?;
        Ok(Self { root: root.components().collect() })
    }

    /// Whether this is the home that a command finds with no flag and no variable.
    pub fn is_default(&self) -> bool {
        default_root().is_some_and(|root| root == self.root)
    }

    /// Creates the directory if need be, and closes it to other users.
    pub fn create(&self) -> Result<(), Error> {
        crate::files::private_directory(&self.root).map_err(|error| Error::file("create", &self.root, &error))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn policies(&self) -> PathBuf {
        self.root.join("policies")
    }

    pub fn policy(&self, server: &str) -> PathBuf {
        self.policies().join(format!("{}.json", file_stem(server)))
    }

    /// The servers that have a policy file.
    pub fn servers_with_policies(&self) -> io::Result<Vec<String>> {
        let names = std::fs::read_dir(self.policies())?.flatten().filter_map(|entry| {
            let name = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
            Some(percent_decode_str(name.strip_suffix(".json")?).decode_utf8_lossy().into_owned())
        });
        Ok(names.collect())
    }

    pub fn default_policy(&self) -> PathBuf {
        self.root.join("default-policy.json")
    }

    pub fn settings(&self) -> PathBuf {
        self.root.join("settings.json")
    }

    pub fn database(&self) -> PathBuf {
        self.root.join("postern.db")
    }

    /// The copy of `postern` that client configs point to.
    pub fn binary(&self) -> PathBuf {
        self.root.join("bin").join(crate::launch::PROGRAM)
    }

    pub fn tokens(&self) -> PathBuf {
        self.root.join("tokens")
    }

    pub fn backups(&self) -> PathBuf {
        self.root.join("backups")
    }

    pub fn logs(&self) -> PathBuf {
        self.root.join("logs")
    }

    /// Locked by the gateway for as long as it runs.
    pub fn gateway_lock(&self) -> PathBuf {
        self.root.join("gateway.lock")
    }

    /// Held by the running app, which quits when it finds this file gone.
    pub fn app_lock(&self) -> PathBuf {
        self.root.join("app.lock")
    }

    /// Where a gateway that cannot start leaves the reason for whoever started it.
    pub fn start_error(&self) -> PathBuf {
        self.root.join("gateway.error")
    }
}

fn default_root() -> Option<PathBuf> {
    directories::BaseDirs::new().map(|directories| directories.home_dir().join(".postern"))
}

/// What some file system refuses, and the escape character itself.
const UNSAFE: &AsciiSet =
    &CONTROLS.add(b'/').add(b'\\').add(b':').add(b'*').add(b'?').add(b'"').add(b'<').add(b'>').add(b'|').add(b'%');
const LONGEST_STEM: usize = 200;

/// A name as a file name that is the same on every OS, so that policies can be shared between machines.
pub fn file_stem(name: &str) -> String {
    let mut stem = String::with_capacity(name.len());
    for (at, character) in name.char_indices() {
        match u8::try_from(character) {
            Ok(byte) if byte.is_ascii() && at == 0 && (byte == b'.' || is_windows_device(name)) => {
                stem.push_str(percent_encode_byte(byte));
            }
            Ok(byte) if byte.is_ascii() => stem.extend(percent_encoding::percent_encode(&[byte], UNSAFE)),
            _ => stem.push(character),
        }
    }
    if stem.len() > LONGEST_STEM {
        stem.truncate(stem.floor_char_boundary(LONGEST_STEM - 17));
        stem = format!("{stem}~{}", &digest(&[name])[..16]);
    }
    stem
}

fn is_windows_device(name: &str) -> bool {
    let base = name.split('.').next().unwrap_or(name).to_ascii_uppercase();
    matches!(
        base.as_bytes(),
        b"CON" | b"PRN" | b"AUX" | b"NUL" | [b'C', b'O', b'M', b'0'..=b'9'] | [b'L', b'P', b'T', b'0'..=b'9']
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_names_stay_inside_the_policies_directory() {
        let table = [
            ("github", "github"),
            ("my server", "my server"),
            ("файлы", "файлы"),
            ("@scope/name", "@scope%2Fname"),
            ("../up", "%2E.%2Fup"),
            ("100%", "100%25"),
            ("a:b\\c\n", "a%3Ab%5Cc%0A"),
            ("nul", "%6Eul"),
        ];
        for (name, stem) in table {
            assert_eq!(file_stem(name), stem);
            assert_eq!(percent_decode_str(stem).decode_utf8_lossy(), name);
        }
    }

    #[test]
    fn long_names_are_shortened_and_stay_distinct() {
        let [first, second] = ["a", "b"].map(|last| file_stem(&("é".repeat(300) + last)));
        assert!(first.len() <= LONGEST_STEM);
        assert_ne!(first, second);
    }
}
