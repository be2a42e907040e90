//! Shims: what each is connected to, and what it says.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use postern_api::Error;
use postern_api::events::{Place, Topic};
use postern_api::servers::{ServerFailure, ServerSummary};
use postern_api::shim::{FromShim, Secret, ShimHello, Target, ToShim};
use postern_api::sightings::{self, Sighting};
use postern_risk::Secrets;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;

use super::Core;
use super::listings::Draft;
use super::policies::Owner;
use crate::catalogue::{KnownServer, Tool};
use crate::gateway::Scanned;

pub type ConnectionId = u64;

/// Who is calling. Shared with the calls that wait.
#[derive(Clone)]
pub struct Caller {
    /// The shim's own id, which outlives gateways.
    pub connection: String,
    pub client: String,
    /// What `grant`-scoped limits count by: the client, or one proxy URL.
    pub account: String,
    pub session: String,
    pub server: String,
    pub directory: Option<PathBuf>,
    pub project: Option<PathBuf>,
}

pub struct Connection {
    pub caller: Arc<Caller>,
    /// The server's key in the catalogue.
    pub identity: String,
    pub policy: Owner,
    /// This server's own, so that masking gives the same text whoever else is connected.
    pub secrets: Secrets,
    /// What this very process has listed, which another copy of the server need not.
    pub tools: BTreeMap<String, Arc<Tool>>,
    pub draft: Option<Draft>,
    opened: i64,
    outbox: UnboundedSender<ToShim>,
}

impl Core {
    pub(crate) fn connect(&mut self, hello: ShimHello, outbox: UnboundedSender<ToShim>) -> Result<ConnectionId, Error> {
        let (identity, secrets) = self.admit(&hello.server, &hello.target, &hello.secrets).map_err(Error::failed)?;
        let caller = Caller {
            project: as_project(hello.project.as_deref()).or_else(|| as_project(hello.directory.as_deref())),
            connection: hello.connection,
            account: hello.grant.map_or_else(|| hello.client.clone(), |grant| format!("grant:{grant}")),
            client: hello.client,
            session: hello.client_session,
            server: hello.server,
            directory: hello.directory,
        };
        // Before the server is seen, or a policy that was there all along would seem to loosen the preset.
        _ = self.policy_in_force(&Owner::Server(caller.server.clone()));
        self.resume_session(&caller.session);
        self.retiring.remove(&caller.connection);
        let connection = Connection {
            policy: hello.policy_file.map_or_else(|| Owner::Server(caller.server.clone()), Owner::File),
            caller: Arc::new(caller),
            identity,
            secrets,
            tools: BTreeMap::new(),
            draft: None,
            opened: self.now.wall,
            outbox,
        };
        self.last_connection += 1;
        self.connections.insert(self.last_connection, connection);
        self.announcer.changed(Topic::Servers);
        self.announcer.changed(Topic::Status);
        Ok(self.last_connection)
    }

    fn admit(&mut self, name: &str, target: &Target, secrets: &[Secret]) -> postern_store::Result<(String, Secrets)> {
        self.secrets.learn(name, secrets);
        let own = Secrets::new(secrets.iter().map(|secret| &secret.value));
        let masked = match target {
            Target::Command(words) => Target::Command(own.mask_command(words)),
            Target::Url(url) => Target::Url(own.mask(url).into_owned()),
        };
        let identity = self.catalogue.admit(&mut self.store, name, &masked)?;
        if let Some(server) = self.catalogue.get_mut(&identity) {
            server.secret_names = secrets.iter().map(|secret| secret.name.clone()).collect();
        }
        Ok((identity, own))
    }

    pub(crate) fn disconnect(&mut self, id: ConnectionId) {
        self.withdraw(id, None);
        self.abandon_listing(id);
        let Some(Connection { caller, policy, .. }) = self.connections.remove(&id) else { return };
        let others = || self.connections.values();
        let has_reconnected = others().any(|other| other.caller.connection == caller.connection);
        let session_goes_on = others().any(|other| other.caller.session == caller.session);
        if matches!(policy, Owner::File(_)) && !others().any(|other| other.policy == policy) {
            self.policies.release(&policy);
            self.protection = None;
        }
        if !has_reconnected {
            self.store.close_session(&caller.connection);
            self.settle_reads_of(&caller.connection);
            self.retire_counters(&caller.connection);
            self.log_changed = true;
        }
        if !session_goes_on {
            self.pause_session(&caller.session);
        }
        self.announcer.changed(Topic::Servers);
        self.announcer.changed(Topic::Status);
    }

    pub(crate) fn receive(&mut self, id: ConnectionId, message: FromShim) {
        match message {
            FromShim::Judge(call) => self.judge(id, call),
            FromShim::Outcome(outcome) => self.note_outcome(id, &outcome),
            FromShim::Withdraw { id: call } => self.withdraw(id, Some(call)),
            FromShim::Refused { name, reason } => self.note_refusal(id, &name, &reason),
            FromShim::Listing { id: page, tools, first, last } => {
                let withheld = self.list_page(id, &tools, first, last);
                self.send(id, ToShim::Listed { id: page, withheld });
            }
            FromShim::Instructions { id: page, text } => {
                let withheld = if self.check_instructions(id, &text) { vec![0] } else { Vec::new() };
                self.send(id, ToShim::Listed { id: page, withheld });
            }
            FromShim::Seen { server_info } => self.note_seen(id, server_info.as_deref()),
            FromShim::ServerExited { status, stderr } => self.note_exit(id, &status, &stderr),
            FromShim::Project { directory } => {
                if let (Some(connection), Some(project)) = (self.connections.get_mut(&id), as_project(Some(&directory)))
                {
                    Arc::make_mut(&mut connection.caller).project = Some(project);
                }
            }
        }
    }

    pub(super) fn send(&self, id: ConnectionId, message: ToShim) {
        if let Some(connection) = self.connections.get(&id) {
            _ = connection.outbox.send(message);
        }
    }

    pub(super) fn connection_and_server(&mut self, id: ConnectionId) -> Option<(&mut Connection, &mut KnownServer)> {
        let connection = self.connections.get_mut(&id)?;
        let server = self.catalogue.get_mut(&connection.identity)?;
        Some((connection, server))
    }

    fn note_seen(&mut self, id: ConnectionId, server_info: Option<&str>) {
        let Some((connection, server)) = self.connection_and_server(id) else { return };
        let info = server_info.and_then(|json| masked_value(&connection.secrets, json));
        let has_news =
            server.failure.take().is_some() || server.updated == 0 || (info.is_some() && info != server.server_info);
        server.server_info = info.or(server.server_info.take());
        let Caller { client, server: name, directory, .. } = Caller::clone(&connection.caller);
        let sighting =
            Sighting { client, server: name, target: server.target.clone(), directory, time: connection.opened };
        let identity = connection.identity.clone();
        if has_news {
            self.save_server(&identity);
        }
        if !self.catalogue.sightings.contains(&sighting) {
            self.catalogue.sight(sighting);
            self.tolerate("note that a server was seen", sightings::write(&self.home, &self.catalogue.sightings));
            self.announcer.changed(Topic::Clients);
        }
    }

    fn note_exit(&mut self, id: ConnectionId, status: &str, stderr: &str) {
        let (time, secrets) = (self.now.wall, Arc::clone(self.secrets.all()));
        let Some((connection, server)) = self.connection_and_server(id) else { return };
        let (status, stderr) = (secrets.mask(status).into_owned(), secrets.mask(stderr).into_owned());
        let (identity, name) = (connection.identity.clone(), server.name.clone());
        let is_repeat = server.failure.replace(ServerFailure { time, status: status.clone(), stderr }).is_some();
        self.save_server(&identity);
        if !is_repeat {
            self.alert(
                "server_exited",
                Some(&name),
                format!("{name} has stopped"),
                status,
                Place::Server { server: name.clone() },
            );
        }
    }

    pub(crate) fn keep_scan(&mut self, scanned: &Scanned) -> postern_store::Result<()> {
        let (identity, secrets) = self.admit(&scanned.name, &scanned.target, &scanned.secrets)?;
        if let (Some(server), Some(info)) = (self.catalogue.get_mut(&identity), &scanned.server_info) {
            server.server_info = masked_value(&secrets, &info.to_string());
        }
        let tools: Vec<String> = scanned.tools.iter().map(|json| secrets.redact_json(json).into_owned()).collect();
        let instructions = scanned.instructions.as_deref().map(|text| secrets.mask(text).into_owned());
        self.list_whole(&identity, &tools, instructions.as_deref());
        Ok(())
    }

    pub(crate) fn forget_scan(&mut self, name: &str) -> Result<(), Error> {
        let was_used = self.catalogue.sightings.iter().any(|seen| seen.server == name)
            || self.connections.values().any(|open| open.caller.server == name);
        if was_used {
            return Err(Error::conflict(format_args!("a client has used {name}, so its trusted tools are kept")));
        }
        for identity in self.identities(name)? {
            self.catalogue.remove(&mut self.store, &identity).map_err(Error::failed)?;
        }
        self.log_event("scan_forgotten", Some(name), &format!("Removed the record of {name}."));
        self.announcer.changed(Topic::Servers);
        Ok(())
    }

    pub(crate) fn list_servers(&mut self) -> Result<Vec<ServerSummary>, Error> {
        let known = self.catalogue.all(&mut self.store).map_err(Error::failed)?;
        let known: Vec<(String, String)> =
            known.into_iter().map(|(identity, server)| (server.name.clone(), identity.clone())).collect();
        let with_policies = self.home.servers_with_policies().unwrap_or_default();
        let names: BTreeSet<&String> = known.iter().map(|(name, _)| name).chain(&with_policies).collect();
        let identities_of =
            |name| known.iter().filter(move |(other, _)| other == name).map(|(_, identity)| identity.as_str());
        Ok(names.into_iter().map(|name| self.summary(name, &identities_of(name).collect::<Vec<_>>())).collect())
    }

    /// `identities` has the most recently used first.
    fn summary(&mut self, name: &str, identities: &[&str]) -> ServerSummary {
        let policy = self.policy_document(&Owner::Server(name.to_owned()));
        let mut changes = BTreeMap::new();
        for identity in identities {
            let guard = self.guard_of(identity);
            let server = self.catalogue.get(identity).filter(|_| guard != postern_policy::ChangedTools::Off);
            changes.extend(
                server
                    .into_iter()
                    .flat_map(KnownServer::changes)
                    .map(|change| (change.id(), change.is_withheld(guard))),
            );
        }
        let callers =
            self.connections.values().map(|connection| &connection.caller).filter(|caller| caller.server == name);
        let latest = identities.first().and_then(|identity| self.catalogue.get(identity));
        ServerSummary {
            name: name.to_owned(),
            target: latest.map(|server| server.target.clone()),
            connected: callers.map(|caller| caller.client.clone()).collect::<BTreeSet<_>>().into_iter().collect(),
            last_seen: latest.and_then(|server| self.catalogue.last_seen(server)),
            tools: latest.map_or(0, |server| server.tools.len()),
            policy: policy.origin,
            policy_problem: policy.problem,
            changes: changes.len(),
            withheld: changes.values().filter(|withheld| **withheld).count(),
            failure: latest.and_then(|server| server.failure.clone()),
        }
    }
}

fn masked_value(secrets: &Secrets, json: &str) -> Option<Value> {
    serde_json::from_str(&secrets.mask_json(json)).ok()
}

/// A client that has no project starts its servers in `/` or in the home directory.
fn as_project(directory: Option<&Path>) -> Option<PathBuf> {
    let directory = directory.filter(|directory| directory.is_absolute())?;
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let is_too_wide =
        real(directory).parent().is_none() || std::env::home_dir().is_some_and(|home| real(&home) == real(directory));
    (!is_too_wide).then(|| directory.to_owned())
}
