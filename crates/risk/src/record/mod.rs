//! The risk record of a server and of each of its tools.

mod attacks;
mod grade;
mod identity;
mod package;
mod recommend;
mod registry;
#[cfg(test)]
mod tests;
mod tool;
mod tool_list;

use std::collections::BTreeMap;

pub use attacks::Attack;
pub use grade::{Deduction, Grade, Grading};
pub use identity::{AuthKind, AuthPosture, Launch, ServerIdentity};
pub use package::{Package, PackageRegistry};
use postern_policy::{Category, Policy};
pub use registry::{OFFICIAL_REGISTRY, RegistryCheck, RegistryVerdict};
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use tool::{Level, ToolRecord};
pub use tool_list::read_tool_list;
use ts_rs::TS;

use crate::templates::pack_for;
use crate::{TextFlag, text_flags};

/// What is known of a server.
#[derive(Clone, Copy)]
pub struct ServerFacts<'a> {
    pub launch: Launch<'a>,
    pub server_info: Option<&'a Value>,
    pub instructions: Option<&'a str>,
    pub tools: &'a [Value],
    /// The names of its launch secrets, and of those that a config file spells out.
    pub secrets: &'a [String],
    pub plain_text: &'a [String],
    pub signs_in: bool,
    /// For its `classify` section.
    pub policy: Option<&'a Policy>,
}

impl<'a> ServerFacts<'a> {
    /// Nothing but a list of tools.
    pub fn of_tools(tools: &'a [Value]) -> Self {
        Self {
            launch: Launch::Unknown,
            server_info: None,
            instructions: None,
            tools,
            secrets: &[],
            plain_text: &[],
            signs_in: false,
            policy: None,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ServerRecord {
    pub identity: ServerIdentity,
    pub auth: AuthPosture,
    pub grade: Grade,
    pub grading: Grading,
    /// The names of the tools in each category that has any.
    pub capabilities: BTreeMap<Category, Vec<String>>,
    /// What is suspect in the server's instructions.
    pub flags: Vec<TextFlag>,
    /// In the server's order.
    pub tools: Vec<ToolRecord>,
    pub recommended_policy: Value,
    /// The name of the pack that fits it.
    pub pack: Option<String>,
}

impl ServerRecord {
    pub fn of(facts: &ServerFacts<'_>) -> Self {
        let tools: Vec<_> = facts.tools.iter().map(|definition| ToolRecord::of(definition, facts.policy)).collect();
        let identity = ServerIdentity::of(facts.launch, facts.server_info);
        let auth = AuthPosture::of(&identity, facts.secrets, facts.plain_text, facts.signs_in);
        let flags = text_flags(facts.instructions.unwrap_or_default());
        let is_flagged = !flags.is_empty() || tools.iter().any(|tool| !tool.flags.is_empty());
        let grading = Grading::of(&tools, &identity, &auth, is_flagged);
        let mut capabilities: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for tool in &tools {
            capabilities.entry(tool.category).or_default().push(tool.name.clone());
        }
        let known_as: String = identity.command.iter().flatten().chain(&identity.claimed_name).cloned().collect();
        Self {
            identity,
            auth,
            grade: grading.grade(),
            grading,
            capabilities,
            flags,
            recommended_policy: recommend::for_server(&tools),
            pack: pack_for(facts.tools, &known_as).map(|pack| pack.name.to_owned()),
            tools,
        }
    }
}
