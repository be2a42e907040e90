//! What the gateway knows of each server: its launch, its tools and their pins.

mod pins;
mod tool;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

pub(crate) use pins::Change;
use pins::Pins;
use postern_api::servers::ServerFailure;
use postern_api::shim::Target;
use postern_api::sightings::Sighting;
use postern_policy::ChangedTools;
use postern_store::Store;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use tool::Tool;

const DOCUMENTS: &str = "server";

/// One name with one command or URL. Every text in it is masked.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct KnownServer {
    pub name: String,
    pub target: Target,
    pub server_info: Option<Value>,
    /// The names of the secrets in its environment, arguments and headers.
    pub secret_names: Vec<String>,
    /// The latest listing, in the server's order.
    pub tools: Vec<Arc<Tool>>,
    pub failure: Option<ServerFailure>,
    pub updated: i64,
    pub(crate) instructions: Option<Arc<Tool>>,
    /// A listing has been pinned, so a tool with a new name is a change.
    pub(crate) has_listed: bool,
    pub(crate) pins: Pins,
    /// The changes that the person has been told of.
    pub(crate) announced: BTreeSet<String>,
}

impl KnownServer {
    pub fn tool(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    pub fn instructions(&self) -> Option<String> {
        Some(self.instructions.as_ref()?.definition().get("description")?.as_str()?.to_owned())
    }

    pub(crate) fn changes(&self) -> Vec<Change<'_>> {
        self.pins.changes(&self.tools.iter().chain(&self.instructions).collect::<Vec<_>>())
    }

    pub(crate) fn withholds(&self, tool: &Tool, guard: ChangedTools) -> bool {
        matches!(guard, ChangedTools::Risky | ChangedTools::All)
            && self.pins.change(tool).is_some_and(|change| change.is_withheld(guard))
    }

    pub(crate) fn trust(&mut self) {
        self.pins.trust(&self.tools.iter().chain(&self.instructions).collect::<Vec<_>>());
        self.announced.clear();
    }
}

/// Names a server by its name and its masked launch, so that a new token is not a new server.
pub(crate) fn identity(name: &str, target: &Target) -> String {
    let launch: Vec<&str> = match target {
        Target::Command(words) => words.iter().map(String::as_str).collect(),
        Target::Url(url) => vec![url],
    };
    postern_api::digest(&[&[name], launch.as_slice()].concat())[..24].to_owned()
}

/// Servers are read from the database when they are first needed.
#[derive(Default)]
pub(crate) struct Catalogue {
    servers: HashMap<String, KnownServer>,
    is_whole: bool,
    pub sightings: Vec<Sighting>,
}

impl Catalogue {
    pub fn new(sightings: Vec<Sighting>) -> Self {
        Self { sightings, ..Self::default() }
    }

    /// Makes sure that the server is known, and returns its identity. Unreadable pins are an error, never a fresh start.
    pub fn admit(&mut self, store: &mut Store, name: &str, target: &Target) -> postern_store::Result<String> {
        let identity = identity(name, target);
        if !self.servers.contains_key(&identity) {
            let server = store.get(DOCUMENTS, &identity)?.unwrap_or_else(|| KnownServer {
                name: name.to_owned(),
                target: target.clone(),
                server_info: None,
                secret_names: Vec::new(),
                tools: Vec::new(),
                failure: None,
                updated: 0,
                instructions: None,
                has_listed: false,
                pins: Pins::default(),
                announced: BTreeSet::new(),
            });
            self.servers.insert(identity.clone(), server);
        }
        Ok(identity)
    }

    pub fn get(&self, identity: &str) -> Option<&KnownServer> {
        self.servers.get(identity)
    }

    pub fn get_mut(&mut self, identity: &str) -> Option<&mut KnownServer> {
        self.servers.get_mut(identity)
    }

    pub fn save(&mut self, store: &mut Store, identity: &str, now: i64) -> postern_store::Result<()> {
        let Some(server) = self.servers.get_mut(identity) else { return Ok(()) };
        server.updated = now;
        store.put(DOCUMENTS, identity, server)
    }

    pub fn remove(&mut self, store: &mut Store, identity: &str) -> postern_store::Result<()> {
        store.delete(DOCUMENTS, identity)?;
        self.servers.remove(identity);
        Ok(())
    }

    /// Every server with its identity, by name, and the most recently used first within a name.
    pub fn all(&mut self, store: &mut Store) -> postern_store::Result<Vec<(&String, &KnownServer)>> {
        if !self.is_whole {
            for (identity, server) in store.list(DOCUMENTS)? {
                self.servers.entry(identity).or_insert(server);
            }
            self.is_whole = true;
        }
        let mut servers: Vec<_> = self.servers.iter().collect();
        servers.sort_by_cached_key(|(_, server)| {
            let used = self.last_seen(server).unwrap_or(0).max(server.updated);
            (server.name.clone(), server.tools.is_empty(), std::cmp::Reverse(used))
        });
        Ok(servers)
    }

    pub fn last_seen(&self, server: &KnownServer) -> Option<i64> {
        let sightings = self.sightings.iter().filter(|seen| seen.server == server.name && seen.target == server.target);
        sightings.map(|seen| seen.time).max()
    }

    pub fn sight(&mut self, sighting: Sighting) {
        const MOST_SIGHTINGS: usize = 1000;
        self.sightings.retain(|earlier| Sighting { time: sighting.time, ..earlier.clone() } != sighting);
        self.sightings.push(sighting);
        self.sightings.drain(..self.sightings.len().saturating_sub(MOST_SIGHTINGS));
    }
}
