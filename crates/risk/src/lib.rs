//! Classifies tools, grades servers, recommends policies and finds secrets.
//!
//! There is no I/O here. The words that the classifier and the detectors know are in `data/`.

mod classify;
mod flags;
mod flow;
mod record;
mod secrets;
mod templates;
#[cfg(test)]
mod testing;
mod vocabulary;
mod words;

pub use classify::{Classification, Confidence, Evidence, EvidenceSource, Signal, classify, classify_name};
pub use flags::{TextFlag, TextFlagKind, definition_flags, text_flags};
pub use flow::{FlowCall, FlowRole, Outward, ToolWording, flow_role};
pub use record::{
    Attack, AuthKind, AuthPosture, Deduction, Grade, Grading, Launch, Level, OFFICIAL_REGISTRY, Package,
    PackageRegistry, RegistryCheck, RegistryVerdict, ServerFacts, ServerIdentity, ServerRecord, ToolRecord,
    read_tool_list,
};
pub use secrets::{LaunchSecret, MASK, REDACTION, SecretKind, Secrets, is_secret_name, launch_secrets};
pub use templates::{DEFAULT_PRESET, Template, pack, packs, preset, presets};
