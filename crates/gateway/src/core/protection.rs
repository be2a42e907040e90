//! The `self_protection` guard: the files through which an agent could switch Postern off.

use std::collections::HashSet;
use std::path::Path;

use postern_api::Home;
use postern_clients::Machine;
use postern_json::Json;
use postern_policy::{Disk, NamedFiles, NoDisk};

use super::{Core, DISK};

/// Config files and links come and go, so the list is made afresh this often.
const FRESH_MS: i64 = 10_000;
const LONGEST_PATH: usize = 4096;
/// Past this many texts in one call, paths are judged by their spelling alone.
const MOST_LOOKUPS: usize = 2000;

/// Paths are held in lower case, since some file systems ignore it.
pub struct Protection {
    made: i64,
    targets: Vec<Target>,
    user_home: String,
}

struct Target {
    path: String,
    reach: Reach,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Reach {
    /// The file, or the directory and all in it.
    Tree,
    /// Any file whose name starts so, like a database's write-ahead log.
    Prefix,
    /// This relative path in any directory.
    Anywhere,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Secret,
    Home,
    Policy,
    Config,
}

impl Target {
    fn covers(&self, file: &str) -> bool {
        match self.reach {
            Reach::Tree => file.strip_prefix(&self.path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
            Reach::Prefix => file.starts_with(&self.path),
            Reach::Anywhere => file.strip_suffix(&self.path).is_some_and(|rest| rest.is_empty() || rest.ends_with('/')),
        }
    }
}

impl Protection {
    fn new<'a>(home: &Home, policies: impl Iterator<Item = &'a Path>, user_home: &Path, now: i64) -> Self {
        let files = NamedFiles::new(&*DISK, None);
        let mut targets = Vec::new();
        let mut add = |path: &Path, reach, kind| {
            let readings = files.readings(&path.to_string_lossy());
            targets.extend(readings.iter().map(|path| Target { path: path.to_lowercase(), reach, kind }));
        };
        add(&home.database(), Reach::Prefix, Kind::Secret);
        add(&home.tokens(), Reach::Tree, Kind::Secret);
        add(&home.backups(), Reach::Tree, Kind::Secret);
        add(home.root(), Reach::Tree, Kind::Home);
        add(&home.settings(), Reach::Tree, Kind::Home);
        add(&home.policies(), Reach::Tree, Kind::Policy);
        policies.for_each(|policy| add(policy, Reach::Tree, Kind::Policy));
        let machine = Machine::current(user_home.to_owned());
        for location in machine.locations() {
            add(&location.path, Reach::Tree, Kind::Config);
        }
        for location in machine.project_locations(home.root()) {
            add(location.path.strip_prefix(home.root()).unwrap_or(&location.path), Reach::Anywhere, Kind::Config);
        }
        let user_home = user_home.to_string_lossy().into_owned();
        Self { made: now, targets, user_home }
    }

    /// What the arguments name that they should not, as a phrase. In a command, each word may be a path.
    pub fn named_in(
        &self,
        arguments: &Json,
        only_reads: bool,
        is_command: bool,
        directory: Option<&Path>,
        disk: &dyn Disk,
    ) -> Option<&'static str> {
        let ends_word = |character: char| character.is_whitespace() || "\"'`;|&<>()=,[]".contains(character);
        let words = arguments.strings().filter(|_| is_command).flat_map(|text| text.split(ends_word));
        let could_be_path = |text: &&str| !text.is_empty() && text.len() < LONGEST_PATH && !text.contains('\n');
        let mut met = HashSet::new();
        let texts = arguments.strings().chain(words).filter(could_be_path).filter(|text| met.insert(*text));

        let (resolved, spelled) = (NamedFiles::new(disk, directory), NamedFiles::new(&NoDisk, directory));
        let workplace = || directory.map(|path| path.to_string_lossy().replace('\\', "/").to_lowercase());
        let target = texts.enumerate().find_map(|(count, text)| {
            let files = if count < MOST_LOOKUPS { &resolved } else { &spelled };
            let mut readings = files.readings(text);
            readings.extend(self.under_home(text).into_iter().flat_map(|path| files.readings(&path)));
            readings.iter_mut().for_each(lower);
            // A server that runs inside the home would otherwise name it with every plain word.
            let is_plain_word = !text.contains(['/', '\\']);
            let is_around =
                |target: &Target| target.kind == Kind::Home && workplace().is_some_and(|it| target.covers(&it));
            let guarded = self.targets.iter().filter(|target| !only_reads || target.kind == Kind::Secret);
            let mut named = guarded.filter(|target| readings.iter().any(|file| target.covers(file)));
            named.find(|target| !(is_plain_word && is_around(target)))
        })?;
        Some(match target.kind {
            Kind::Secret => "Postern's database, tokens or config backups",
            Kind::Home => "Postern's own directory",
            Kind::Policy => "a policy file that is in use",
            Kind::Config => "the MCP config of a client",
        })
    }

    /// What a shell would expand, and a dotted path that a server may take from the user's home.
    fn under_home(&self, text: &str) -> Option<String> {
        let variables = ["~", "$HOME", "${HOME}", "%USERPROFILE%", "$env:USERPROFILE"];
        let expanded = variables.iter().find_map(|variable| text.strip_prefix(variable));
        let below =
            expanded.filter(|rest| rest.starts_with(['/', '\\'])).or_else(|| text.starts_with('.').then_some(text))?;
        Some(format!("{}/{below}", self.user_home))
    }
}

fn lower(text: &mut String) {
    if text.is_ascii() { text.make_ascii_lowercase() } else { *text = text.to_lowercase() }
}

impl Core {
    pub(super) fn protection(&mut self) -> &Protection {
        let now = self.now.steady;
        self.protection.take_if(|protection| now - protection.made > FRESH_MS);
        self.protection.get_or_insert_with(|| {
            let user_home = std::env::home_dir().unwrap_or_else(|| self.home.root().to_owned());
            Protection::new(&self.home, self.policies.paths().map(AsRef::as_ref), &user_home, now)
        })
    }
}
