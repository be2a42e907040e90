//! The configs of MCP clients: which servers they hold, and putting those behind Postern.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Empty;
use crate::shim::Target;

methods! {
    /// Changes nothing and starts no server.
    ListClients = "clients.list": Empty => ClientSurvey;
    /// What `clients.apply` would do. Contacts no remote server, so a change that `needs_check` may yet be skipped.
    PlanConfigs = "clients.plan": ConfigRequest => ConfigReport;
    /// Pass the ids of the plan that was shown, so that nothing else changes.
    ApplyConfigs = "clients.apply": ConfigRequest => ConfigReport;
    AddConfigFile = "clients.add_file": ConfigFileName => ();
    /// Takes a file that was added off the list again. Refused while it has routed entries.
    ForgetConfigFile = "clients.forget_file": ConfigFileName => ();
    /// Remembers the configs that the caller's environment leads to.
    LocateConfigs = "clients.locate": ConfigVariables => ();
    /// One plain sentence for each server in a config, on what its policy lets an agent do.
    DescribeProtection = "clients.sentences": Empty => Vec<ServerSentence>;
    /// What is wrong with this installation. It starts no server.
    Diagnose = "doctor": Empty => Vec<DoctorFinding>;
    /// Starts each routed server, or asks a remote one whether it lets Postern in. No tool is called.
    TryServers = "doctor.servers": Empty => Vec<DoctorFinding>;
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ClientSurvey {
    /// Every client that Postern knows, found or not.
    pub clients: Vec<ClientInfo>,
    pub entries: Vec<ClientEntry>,
    pub problems: Vec<ConfigProblem>,
    /// The files that were added by path.
    pub added: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ClientInfo {
    pub id: String,
    pub name: String,
    /// It has a config on this machine.
    pub found: bool,
    /// It has a routed entry that it has not started yet.
    pub needs_restart: bool,
    /// What it can reach without any entry in a file, as sentences.
    pub not_covered: Vec<String>,
}

/// One server in one config.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ClientEntry {
    pub id: String,
    pub client: String,
    pub client_name: String,
    /// The path of the file.
    pub config: String,
    pub server: String,
    pub state: EntryState,
    /// Why it is not protected, where there is more to say than that nobody has asked.
    pub reason: Option<String>,
    /// Masked, and without the shim.
    pub target: Option<Target>,
    /// The directory that the entry applies to.
    pub project: Option<String>,
    /// Its file is part of a project and probably committed, so it is edited only when asked for.
    pub in_project_file: bool,
    /// Switched off in the client.
    pub disabled: bool,
    /// After `remote.login`, protect it again.
    pub needs_sign_in: bool,
    /// It was routed, and something other than Postern has undone that.
    pub undone: bool,
    /// When it last connected through Postern.
    pub last_seen: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum EntryState {
    Unprotected,
    /// It points at Postern, and has not been seen to connect.
    Routed,
    Protected,
    Unsupported,
}

/// A file that could not be read or written, and is as it was.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ConfigProblem {
    pub client: String,
    pub config: String,
    pub line: Option<usize>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ConfigAction {
    #[default]
    Protect,
    Unprotect,
}

/// Each filter that is given narrows the choice. With none, it is every entry outside project files.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct ConfigRequest {
    pub action: ConfigAction,
    pub client: Option<String>,
    pub server: Option<String>,
    /// Naming an entry of a project file counts as asking for it.
    pub ids: Option<Vec<String>>,
    /// Route remote entries without checking that their servers let Postern in.
    pub unchecked: Option<bool>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct ConfigReport {
    pub changes: Vec<ConfigChange>,
    pub skipped: Vec<ConfigSkip>,
    pub problems: Vec<ConfigProblem>,
    /// Sentences about what the changes will not achieve.
    pub warnings: Vec<String>,
    /// The names of the clients that take up the changes when they next start.
    pub restart: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ConfigChange {
    /// The entry as it was.
    pub entry: ClientEntry,
    /// Masked. Each line begins with a space, `-` or `+`; the first is `@Line N`.
    pub diff: Vec<String>,
    /// A remote entry, which is routed only if its server lets Postern in.
    pub needs_check: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ConfigSkip {
    pub entry: ClientEntry,
    pub reason: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct ConfigFileName {
    /// Absolute, or beginning with `~/`.
    pub path: String,
    /// The client whose format the file has. Without it, the common formats are tried.
    pub client: Option<String>,
}

/// The variables that move a client's config, such as `CODEX_HOME`.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ConfigVariables {
    pub variables: BTreeMap<String, String>,
}

impl ConfigVariables {
    /// As this process has them.
    pub fn current() -> Self {
        let with_value = |name: &str| Some((name.to_owned(), std::env::var(name).ok()?));
        Self { variables: postern_clients::location_variables().filter_map(with_value).collect() }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ServerSentence {
    pub server: String,
    pub sentence: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct DoctorFinding {
    pub level: DoctorLevel,
    pub title: String,
    /// What to do about it.
    pub fix: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum DoctorLevel {
    Ok,
    Warning,
    Error,
}
