//! Servers that the gateway has seen, their changed tools, and what each client session has read.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::policies::PolicyOrigin;
use crate::shim::Target;
use crate::{Empty, ServerName};

methods! {
    /// Every server that has connected, been scanned or has a policy, by name.
    ListServers = "servers.list": Empty => Vec<ServerSummary>;
    /// Drops the record of a server that was only ever scanned. One that a client has used keeps its pins.
    ForgetServer = "servers.forget": ServerName => ();
    ReviewTools = "servers.review": ServerName => ToolReview;
    /// Answers `conflict` if the server has changed again since `revision`.
    TrustTools = "servers.trust": Trusting => ();
    ListFlows = "flows.list": Empty => Vec<Flow>;
    ClearFlows = "flows.clear": FlowClearing => ();
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ServerSummary {
    pub name: String,
    /// Masked. The latest, when one name covers several.
    pub target: Option<Target>,
    /// The clients that are connected now.
    pub connected: Vec<String>,
    pub last_seen: Option<i64>,
    pub tools: usize,
    pub policy: PolicyOrigin,
    pub policy_problem: Option<String>,
    /// Changes that await review, and how many of them are withheld.
    pub changes: usize,
    pub withheld: usize,
    /// Set until the server is next seen working.
    pub failure: Option<ServerFailure>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ServerFailure {
    pub time: i64,
    pub status: String,
    /// Its last lines, masked.
    pub stderr: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ToolReview {
    pub server: String,
    pub revision: String,
    pub changes: Vec<ToolChange>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ToolChange {
    /// `None` for the server's instructions.
    pub tool: Option<String>,
    pub kind: ToolChangeKind,
    /// Hidden from the model and denied until it is trusted.
    pub withheld: bool,
    /// What is worrying about it, as sentences.
    pub concerns: Vec<String>,
    /// Word by word, with invisible characters spelled out.
    pub diff: Vec<DiffPiece>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ToolChangeKind {
    Added,
    Changed,
    Removed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", content = "text", rename_all = "snake_case")]
pub enum DiffPiece {
    Same(String),
    Added(String),
    Removed(String),
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Trusting {
    pub server: String,
    pub revision: String,
}

/// What the `data_flow` guard remembers of one client session.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Flow {
    pub session: String,
    pub client: String,
    /// The latest read of text that strangers can write.
    pub untrusted: Option<FlowStep>,
    /// The latest read of private data.
    pub private: Option<FlowStep>,
    /// Destinations that the person has allowed for this session.
    pub allowed: Vec<String>,
    /// And those that they have denied.
    pub denied: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct FlowStep {
    /// In words: "a web page".
    pub what: String,
    pub server: String,
    pub tool: String,
    pub time: i64,
    pub expires: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct FlowClearing {
    /// `None` clears every session.
    pub session: Option<String>,
}
