//! Risk records, and the presets, packs and recommendations that can be applied from them.

use std::collections::BTreeMap;

use postern_policy::Category;
use postern_risk::{Grade, LaunchSecret, RegistryCheck, ServerRecord, ToolRecord};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::policies::PolicyDocument;
use crate::shim::Target;
use crate::{Empty, ServerName};

methods! {
    /// One for each server whose tools are known, by name.
    ListRecords = "records.list": Empty => Vec<RecordSummary>;
    /// From the latest listing. Answers `not_found` while the server has never listed its tools.
    GetRecord = "records.get": ServerName => StoredRecord;
    /// Every known tool of this name.
    FindTool = "records.find": ToolName => Vec<FoundTool>;
    /// Starts the server, lists its tools and stops it. This can take a minute.
    ScanServer = "records.scan": Scanning => StoredRecord;
    /// Keeps what the caller's own scan found.
    KeepScan = "records.keep": ScanReport => StoredRecord;
    /// The record of a saved `tools/list` result. Nothing is started or kept.
    ReadToolList = "records.read": SavedToolList => ServerRecord;
    /// Asks the MCP Registry about the server's package or URL, and keeps the answer.
    VerifyServer = "records.verify": Verifying => RegistryCheck;
    ListTemplates = "records.templates": Empty => Templates;
    /// The server's policy as it would be with this advice. Nothing is saved.
    DraftAdvice = "records.draft": Advising => AdviceDraft;
    ApplyAdvice = "records.apply": Advising => PolicyDocument;
    /// Stops offering the server's pack.
    DeclinePack = "records.decline_pack": ServerName => ();
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct RecordSummary {
    pub server: String,
    pub grade: Grade,
    /// How many tools are in each category that has any.
    pub counts: BTreeMap<Category, usize>,
    pub offer: Option<PolicyTemplate>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct StoredRecord {
    pub server: String,
    pub updated: i64,
    pub record: ServerRecord,
    /// The pack that fits, until it is accepted or declined.
    pub offer: Option<PolicyTemplate>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Scanning {
    pub server: String,
    /// For a server that is in no client's config. Without it, the server is started as its config says.
    #[ts(optional)]
    pub target: Option<Target>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct SavedToolList {
    pub text: String,
}

/// What a server said of itself, unmasked.
#[derive(Clone, Serialize, Deserialize, TS)]
pub struct ScanReport {
    pub server: String,
    pub target: Target,
    #[ts(type = "Array<{ name: string, value: string }>")]
    pub secrets: Vec<LaunchSecret>,
    /// As JSON, like each of the tools.
    pub server_info: Option<String>,
    pub instructions: Option<String>,
    pub tools: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Verifying {
    pub server: String,
    /// The base URL of another registry with the same API.
    #[ts(optional)]
    pub registry: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ToolName {
    pub tool: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct FoundTool {
    pub server: String,
    pub tool: ToolRecord,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Templates {
    pub presets: Vec<PolicyTemplate>,
    pub packs: Vec<PolicyTemplate>,
}

/// A preset or a pack.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct PolicyTemplate {
    pub name: String,
    pub summary: String,
    pub text: String,
}

impl From<postern_risk::Template> for PolicyTemplate {
    fn from(template: postern_risk::Template) -> Self {
        Self { name: template.name.to_owned(), summary: template.summary(), text: template.text.to_owned() }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Advising {
    pub server: String,
    pub advice: Advice,
    /// An unsaved policy to start from, in place of the saved one.
    #[ts(optional)]
    pub text: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Advice {
    /// Merges one tool's recommendation, and leaves `default` alone.
    Tool { name: String },
    /// Adds a pack's rules to the entries of the tools that it names.
    Pack { name: String },
    /// Replaces the policy by the recommended one for the whole server.
    Server,
    /// Replaces the policy by a preset.
    Preset { name: String },
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct AdviceDraft {
    pub before: String,
    pub text: String,
    /// For `policy.save`.
    pub revision: String,
}
