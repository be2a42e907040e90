//! The files that a text may name, for a check that is not a rule.

use std::path::Path;

use super::resolve::{Files, is_absolute, tidy};
use crate::Disk;

/// Reads paths as the file operators do. Keep it for one call, since it looks at each path once.
pub struct NamedFiles<'a>(Files<'a>);

impl<'a> NamedFiles<'a> {
    /// Relative paths are taken to lie under `directory`.
    pub fn new(disk: &'a dyn Disk, directory: Option<&'a Path>) -> Self {
        Self(Files::new(disk, None, directory))
    }

    /// Each reading of `text`, as written and as resolved, with `/` between its parts.
    pub fn readings(&self, text: &str) -> Vec<String> {
        let mut readings = Vec::new();
        for spelling in self.0.spellings(text).unwrap_or_default() {
            let path = if is_absolute(&spelling) {
                spelling
            } else {
                readings.push(tidy(&spelling));
                let Some(directory) = self.0.directory() else { continue };
                directory + "/" + &spelling
            };
            let tidied = tidy(&path);
            if tidied != path {
                readings.extend(self.0.resolve(&path).map(|file| file.path));
            }
            if !self.0.has_no_links(&tidied) {
                readings.extend(self.0.resolve(&tidied).map(|file| file.path));
            }
            readings.push(tidied);
        }
        readings.dedup();
        readings
    }
}
