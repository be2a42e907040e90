//! The facts that a policy judges.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use postern_json::Json;
use postern_json::text::truncate;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::Category;

/// The methods other than `tools/call` that a policy judges.
pub const METHODS: [&str; 2] = ["resources/read", "prompts/get"];

/// One call of a tool, or one request to one of the [`METHODS`].
#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    /// The tool's name, or the method's.
    pub tool: &'a str,
    pub is_method: bool,
    pub arguments: &'a Json,
    /// What the classifier found. The policy's `classify` is applied on top.
    pub traits: &'a ToolTraits,
    pub definition: Definition<'a>,
    pub client: &'a str,
    pub project: Option<&'a Path>,
    /// The shim's working directory.
    pub directory: Option<&'a Path>,
}

/// What the classifier tells the policy about a tool.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ToolTraits {
    pub category: Category,
    /// It runs a shell command of the caller's choice: the path `tool.shell`.
    pub shell: bool,
    /// The arguments that hold free SQL, such as `args.query`: the path `tool.sql`.
    pub sql: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
pub enum Definition<'a> {
    /// The server listed the tool.
    Listed(&'a InputSchema),
    /// Nobody asked the server, as in `postern check`: the name is trusted and `validate` is skipped.
    NameOnly,
    /// The server was asked and did not list the tool.
    Unknown,
}

/// A tool's `inputSchema`, compiled when it is first needed. Keep it for as long as the definition stands.
#[derive(Debug)]
pub struct InputSchema {
    schema: Value,
    validator: OnceLock<Option<jsonschema::Validator>>,
}

impl InputSchema {
    /// From a whole tool definition, as listed.
    pub fn of(tool: &Value) -> Self {
        Self { schema: tool.get("inputSchema").cloned().unwrap_or_default(), validator: OnceLock::new() }
    }

    pub fn as_value(&self) -> &Value {
        &self.schema
    }

    /// Why the arguments do not fit, without quoting their values.
    pub(crate) fn violation(&self, arguments: &Json) -> Option<String> {
        let Some(validator) = self.validator.get_or_init(|| jsonschema::options().offline().build(&self.schema).ok())
        else {
            return Some("The tool's input schema is missing or unusable, so the arguments cannot be checked.".into());
        };
        let instance = if *arguments == Json::Null { serde_json::json!({}) } else { arguments.to_value() };
        let error = validator.validate(&instance).err()?;
        let detail = format!("args{}: {}", error.instance_path(), error.masked());
        Some(format!("The arguments do not fit the tool's input schema ({}).", truncate(&detail, 300)))
    }
}

/// The file system, as far as file operators need it. Paths are absolute, and no link stands above their last part.
pub trait Disk {
    fn home(&self) -> Option<&Path>;

    /// What is at this very path, without following it.
    fn look(&self, path: &Path) -> Found;

    /// Whether it is certain that no part of this whole path is a link or another alias, which saves a look at each.
    fn has_no_links(&self, _path: &Path) -> bool {
        false
    }

    /// Whether names in this directory, which exists, are matched without regard to letter case.
    fn ignores_case(&self, directory: &Path) -> bool;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Found {
    Nothing,
    File,
    Directory,
    /// A symbolic link or another alias, and what it points to.
    Link(PathBuf),
    /// Something that may lead elsewhere for a server.
    Unknowable,
}

/// A disk with nothing on it: paths are judged by their spelling.
#[derive(Debug, Clone, Copy)]
pub struct NoDisk;

impl Disk for NoDisk {
    fn home(&self) -> Option<&Path> {
        None
    }

    fn look(&self, _: &Path) -> Found {
        Found::Nothing
    }

    fn ignores_case(&self, _: &Path) -> bool {
        false
    }
}
