//! From the spelling of a path to the file it names. Paths are held as text with `/` between their parts.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use crate::{Disk, Found};

const MAX_LINKS: usize = 40;
/// The longest path that any system takes.
pub(super) const MAX_PATH: usize = 32_768;
/// Some servers expand variables, and these are the ones whose value is known.
const HOME_VARIABLES: [&str; 3] = ["$HOME", "${HOME}", "%USERPROFILE%"];

/// The disk as one call sees it: each path is looked up once.
pub(crate) struct Files<'a> {
    disk: &'a dyn Disk,
    project: Option<&'a Path>,
    directory: Option<&'a Path>,
    seen: RefCell<HashMap<String, Found>>,
}

pub(crate) struct Resolved {
    pub path: String,
    /// The length of the part of `path` that exists.
    existing: usize,
}

impl Resolved {
    pub fn exists(&self) -> bool {
        self.existing == self.path.len()
    }
}

impl<'a> Files<'a> {
    pub fn new(disk: &'a dyn Disk, project: Option<&'a Path>, directory: Option<&'a Path>) -> Self {
        Self { disk, project, directory, seen: RefCell::default() }
    }

    pub fn home(&self) -> Option<String> {
        self.disk.home().and_then(absolute_text)
    }

    pub fn directory(&self) -> Option<String> {
        self.directory.and_then(absolute_text)
    }

    pub fn project(&self) -> Option<String> {
        self.project.and_then(absolute_text).filter(|project| !self.is_too_wide(project))
    }

    /// Whether a directory is a root or the user's home.
    pub fn is_too_wide(&self, directory: &str) -> bool {
        let real = |path: &str| self.resolve(path).map(|resolved| resolved.path);
        real(directory).is_none_or(|directory| {
            split_root(&directory).1.is_empty() || self.home().and_then(|home| real(&home)) == Some(directory)
        })
    }

    /// The ways in which a server may read this text as a path. `None` if it cannot be one.
    pub fn spellings(&self, text: &str) -> Option<Vec<String>> {
        if text.len() > MAX_PATH {
            return None;
        }
        let mut spellings = Vec::new();
        let bare = text.trim().trim_matches(['"', '\'']);
        for text in [text].into_iter().chain((bare != text).then_some(bare)) {
            let forms = match file_url(text) {
                Some(url) => file_url_paths(&url)?,
                None => self.path_forms(&portable(text)),
            };
            for form in forms {
                if !spellings.contains(&form) {
                    spellings.push(form);
                }
            }
        }
        spellings.iter().all(|spelling| !spelling.contains('\0')).then_some(spellings)
    }

    fn path_forms(&self, path: &str) -> Vec<String> {
        let below_home = HOME_VARIABLES.iter().find_map(|variable| path.strip_prefix(variable)?.strip_prefix('/'));
        let expanded = below_home.and_then(|below| Some(format!("{}/{below}", self.home()?)));
        [self.expand_home(path)].into_iter().chain(expanded).collect()
    }

    fn expand_home(&self, path: &str) -> String {
        let expanded = path.strip_prefix('~').and_then(|rest| {
            let home = self.home()?;
            let (user, below) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            (user.is_empty() || home.rsplit('/').next() == Some(user)).then(|| format!("{home}{below}"))
        });
        expanded.unwrap_or_else(|| path.to_owned())
    }

    /// Follows links part by part, as the system does, and goes on by name where nothing exists yet.
    pub fn resolve(&self, absolute: &str) -> Option<Resolved> {
        let (root, rest) = split_root(absolute);
        let mut pending: Vec<Cow<'_, str>> = rest.rsplit('/').map(Cow::from).collect();
        let mut at = Resolved { path: root.to_owned(), existing: root.len() };
        let mut links = 0;
        while let Some(part) = pending.pop() {
            let (reachable, parent) = (at.exists(), at.path.len());
            step(&mut at.path, &part);
            at.existing = at.existing.min(at.path.len());
            if !reachable || at.path.len() <= parent {
                continue;
            }
            match self.look(&at.path) {
                Found::Nothing => {}
                Found::Unknowable => return None,
                Found::File | Found::Directory => at.existing = at.path.len(),
                Found::Link(target) => {
                    links += 1;
                    let target = portable(target.to_str().filter(|_| links <= MAX_LINKS)?).into_owned();
                    let (root, rest) = split_root(&target);
                    at.path.truncate(parent);
                    if !root.is_empty() {
                        at = Resolved { path: root.to_owned(), existing: root.len() };
                    }
                    pending.extend(rest.rsplit('/').map(|part| Cow::from(part.to_owned())));
                }
            }
        }
        Some(at)
    }

    pub fn has_no_links(&self, absolute: &str) -> bool {
        self.disk.has_no_links(Path::new(absolute))
    }

    pub fn is_directory(&self, resolved: &str) -> bool {
        self.look(resolved) == Found::Directory
    }

    pub fn ignores_case(&self, file: &Resolved) -> bool {
        let existing = &file.path[..file.existing];
        let directory = if file.exists() { parent(existing) } else { existing };
        self.disk.ignores_case(Path::new(directory))
    }

    fn look(&self, path: &str) -> Found {
        if let Some(found) = self.seen.borrow().get(path) {
            return found.clone();
        }
        let found = self.disk.look(Path::new(path));
        self.seen.borrow_mut().insert(path.to_owned(), found.clone());
        found
    }
}

fn absolute_text(path: &Path) -> Option<String> {
    Some(tidy(&portable(path.to_str()?))).filter(|text| is_absolute(text))
}

pub(crate) fn is_file_url(text: &str) -> bool {
    file_url(text).is_some()
}

/// The `file:` URL that a browser or Git finds in the text. They skip tabs and line ends anywhere in a URL.
fn file_url(text: &str) -> Option<String> {
    let kept = || text.trim_start_matches(|it| it <= ' ').chars().filter(|it| !matches!(it, '\t' | '\n' | '\r'));
    let wrapper = ["", "view-source:", "git+"].into_iter().find(|wrapper| {
        let mut found = kept().map(|it| it.to_ascii_lowercase());
        wrapper.chars().chain("file:".chars()).all(|expected| found.next() == Some(expected))
    })?;
    Some(kept().skip(wrapper.len()).collect())
}

/// What a URL parser makes of it, and what a server makes of it that only cuts the scheme off.
fn file_url_paths(text: &str) -> Option<Vec<String>> {
    let url = url::Url::parse(text).ok().filter(|url| url.host_str().is_none_or(str::is_empty))?;
    let rest = &text["file:".len()..];
    let cut = rest.strip_prefix("//").map_or(rest, |rest| &rest[rest.find('/').unwrap_or(rest.len())..]);
    let decode = |path| {
        let path = percent_encoding::percent_decode_str(path).decode_utf8().ok()?;
        let after_drive_slash = path.strip_prefix('/').filter(|path| cfg!(windows) && has_drive(path));
        Some(portable(after_drive_slash.unwrap_or(&path)).into_owned())
    };
    [url.path(), cut].into_iter().map(decode).collect()
}

/// With `/` as the only separator. Windows also drops `\\?\`, stream names, and dots and spaces that end a name.
pub(crate) fn portable(path: &str) -> Cow<'_, str> {
    if cfg!(windows) { Cow::Owned(from_windows(path)) } else { Cow::Borrowed(path) }
}

fn from_windows(path: &str) -> String {
    let path = path.replace('\\', "/");
    let path = match path.strip_prefix("//?/").or_else(|| path.strip_prefix("//./")) {
        Some(rest) => rest.strip_prefix("UNC/").map_or_else(|| rest.to_owned(), |share| format!("//{share}")),
        None => path,
    };
    let (drive, rest) = path.split_at(if has_drive(&path) { 2 } else { 0 });
    let names = rest.split('/').map(|name| match name {
        "." | ".." => name,
        _ => name.split(':').next().unwrap_or(name).trim_end_matches(['.', ' ']),
    });
    drive.to_ascii_uppercase() + &names.collect::<Vec<_>>().join("/")
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

/// The root (`/`, `C:/`, `//`, or nothing for a relative path) and the rest.
fn split_root(path: &str) -> (&str, &str) {
    path.split_at(match path.as_bytes() {
        [_, b':', b'/', ..] if cfg!(windows) && has_drive(path) => 3,
        [b'/', b'/', ..] if cfg!(windows) => 2,
        [b'/', ..] => 1,
        _ => 0,
    })
}

pub(crate) fn is_absolute(path: &str) -> bool {
    !split_root(path).0.is_empty()
}

pub(crate) fn parent(path: &str) -> &str {
    let (root, rest) = split_root(path);
    &path[..root.len() + rest.rfind('/').unwrap_or(0)]
}

fn step(path: &mut String, part: &str) {
    let climbs_out = || !is_absolute(path) && (path.is_empty() || path.rsplit('/').next() == Some(".."));
    match part {
        "" | "." => {}
        ".." if !climbs_out() => path.truncate(parent(path).len()),
        _ => {
            if !path.is_empty() && !path.ends_with('/') {
                path.push('/');
            }
            path.push_str(part);
        }
    }
}

/// Removes `.`, `..` and doubled separators by name alone.
pub(crate) fn tidy(path: &str) -> String {
    let (root, rest) = split_root(path);
    let mut tidy = String::with_capacity(path.len());
    tidy.push_str(root);
    rest.split('/').for_each(|part| step(&mut tidy, part));
    tidy
}

#[cfg(test)]
mod tests {
    #[test]
    fn windows_spellings_lose_what_windows_ignores() {
        for (written, meant) in [
            (r"c:\app\.env. ", "C:/app/.env"),
            (r"\\?\C:\app\..\.env::$DATA", "C:/app/../.env"),
            (r"\\?\UNC\host\share\f", "//host/share/f"),
        ] {
            assert_eq!(super::from_windows(written), meant);
        }
    }
}
