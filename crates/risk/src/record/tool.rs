//! What one tool can do, why that matters and which rule suits it.

use postern_json::Json;
use postern_json::text::truncate;
use postern_policy::{Category, Policy};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::attacks::{self, Attack};
use super::recommend;
use crate::vocabulary::VOCABULARY;
use crate::words::{identifier_words, sentences};
use crate::{
    Classification, Confidence, Evidence, EvidenceSource, FlowCall, FlowRole, Signal, TextFlag, ToolWording, classify,
    definition_flags, flow_role,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(rename = "RiskLevel")]
pub enum Level {
    Low,
    Medium,
    High,
    Critical,
}

impl Level {
    /// The risk of a category.
    pub fn of(category: Category) -> Self {
        match category {
            Category::Read | Category::Other => Self::Low,
            Category::Write => Self::Medium,
            Category::Execute => Self::High,
            Category::Destructive | Category::Financial => Self::Critical,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ToolRecord {
    pub name: String,
    pub category: Category,
    /// Follows from the category.
    pub risk: Level,
    /// How far this one tool reaches.
    pub severity: Level,
    pub confidence: Confidence,
    /// What it does: the first sentence of the server's own description, if there is one.
    pub summary: String,
    /// Why it needs a policy.
    pub why: String,
    pub evidence: Vec<Evidence>,
    pub signals: Vec<Signal>,
    /// Text in its definition that addresses the model behind the person's back.
    pub flags: Vec<TextFlag>,
    pub attacks: Vec<Attack>,
    /// The recommended rule in words.
    pub recommendation: String,
    /// A whole policy that admits this tool alone.
    pub recommended_policy: Value,
}

impl ToolRecord {
    /// The record of one element of a `tools/list` result, with any correction from the `policy`'s `classify`.
    pub fn of(definition: &Value, policy: Option<&Policy>) -> Self {
        let name = definition["name"].as_str().unwrap_or_default();
        let mut found = classify(definition);
        if let Some(policy) = policy {
            correct(&mut found, name, policy);
        }
        let call = FlowCall {
            server: "",
            wording: &ToolWording::of(name, Some(definition)),
            traits: &found.traits,
            arguments: &Json::Null,
        };
        let role = flow_role(&call);
        let flags = definition_flags(definition);
        let summary = sentences(definition["description"].as_str().unwrap_or_default()).next().unwrap_or_default();
        Self {
            name: name.to_owned(),
            category: found.category,
            risk: Level::of(found.category),
            severity: severity(name, &found, &role),
            confidence: found.confidence,
            summary: truncate(summary, 300).into_owned(),
            why: why(&found, &role),
            attacks: attacks::against(&found, &role, !flags.is_empty()),
            recommendation: recommend::in_words(found.category),
            recommended_policy: recommend::for_tool(name, found.category),
            evidence: found.evidence,
            signals: found.signals,
            flags,
        }
    }

    pub(super) fn has(&self, signal: Signal) -> bool {
        self.signals.contains(&signal)
    }
}

fn correct(found: &mut Classification, name: &str, policy: &Policy) {
    let category = policy.category(name, found.category);
    if category != found.category {
        let note = format!("your policy corrects “{}”", found.category);
        found
            .evidence
            .insert(0, Evidence { source: EvidenceSource::Policy, quote: format!("{name}: {category}"), note });
        (found.category, found.traits.category, found.confidence) = (category, category, Confidence::High);
    }
}

fn severity(name: &str, found: &Classification, role: &FlowRole) -> Level {
    let words = identifier_words(name);
    let has = |signal| found.signals.contains(&signal);
    // The last word is the object: `delete_project` reaches far, `delete_project_label` does not.
    let reaches_far = words.iter().rev().take(1).chain(words.first()).any(|word| VOCABULARY.far_reaching.has(word));
    match found.category {
        Category::Other => Level::Low,
        Category::Read if VOCABULARY.credential.any(&words) => Level::High,
        Category::Read if has(Signal::Path) || has(Signal::Sql) || has(Signal::Url) => Level::Medium,
        Category::Read => Level::Low,
        Category::Write if reaches_far || has(Signal::Credential) || has(Signal::Bulk) => Level::High,
        Category::Write if has(Signal::Path) || role.outward.is_some() => Level::Medium,
        Category::Write if VOCABULARY.short_lived.any(&words) => Level::Low,
        Category::Write => Level::Medium,
        Category::Execute if has(Signal::Shell) || has(Signal::Code) || has(Signal::Sql) => Level::Critical,
        Category::Execute if reaches_far || has(Signal::Url) || has(Signal::Path) => Level::High,
        Category::Execute => Level::Medium,
        Category::Destructive if VOCABULARY.short_lived.any(&words) => Level::Medium,
        Category::Destructive if reaches_far || has(Signal::Bulk) => Level::Critical,
        Category::Destructive => Level::High,
        Category::Financial => Level::Critical,
    }
}

fn why(found: &Classification, role: &FlowRole) -> String {
    let has = |signal| found.signals.contains(&signal);
    let by_category = match found.category {
        _ if found.confidence == Confidence::Unsure => {
            "Its definition does not say what it does, so it may change things."
        }
        Category::Read => "It changes nothing, but whatever it returns reaches the model.",
        Category::Other => "It only computes, so the one risk is a loop that never ends.",
        Category::Write => "It changes things in your name. One mistake can be put right; hundreds in a loop cannot.",
        Category::Execute => "What it does depends on its arguments, and the agent chooses those.",
        Category::Destructive => "What it does cannot be undone, so one wrong call is enough.",
        Category::Financial => "It moves or commits money, and one wrong call is enough to lose it.",
    };
    let particulars = [
        (has(Signal::Shell), "A shell command can do anything that you can."),
        (has(Signal::Code), "It runs code that the agent writes."),
        (has(Signal::Sql), "Free SQL reaches every table that the database account does."),
        (has(Signal::Credential), "It handles credentials."),
        (has(Signal::Path), "A path can name any file that the server may open."),
        (has(Signal::Url), "A URL can carry data out, and bring a stranger's text in."),
        (role.untrusted.is_some() && !has(Signal::Url), "It returns text that strangers can write."),
        (role.outward.is_some(), "What it sends is seen by other people."),
        (has(Signal::Bulk) && found.category >= Category::Write, "One call acts on many things at once."),
    ];
    let particulars = particulars.into_iter().filter_map(|(applies, sentence)| applies.then_some(sentence));
    std::iter::once(by_category).chain(particulars).collect::<Vec<_>>().join(" ")
}
