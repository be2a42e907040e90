use std::sync::OnceLock;

use postern_json::Json;
use postern_policy::{InputSchema, ToolTraits};
use postern_risk::{TextFlag, ToolWording};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The name under which a server's instructions are pinned, as if they were a tool.
pub const INSTRUCTIONS: &str = "\0instructions";

/// One definition, as a server listed it. What follows from it is worked out when it is first needed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    /// Kept as text, which takes a tenth of the memory of a parsed value.
    json: String,
    /// The same for definitions that differ only in order and white space.
    pub digest: String,
    #[serde(skip)]
    schema: OnceLock<InputSchema>,
    #[serde(skip)]
    traits: OnceLock<ToolTraits>,
    #[serde(skip)]
    flags: OnceLock<Vec<TextFlag>>,
    #[serde(skip)]
    wording: OnceLock<ToolWording>,
}

impl Tool {
    /// `None` for text that no client could take for a tool.
    pub fn parse(json: &str) -> Option<Self> {
        // Clients keep the last of two equal keys, and so does the second parser.
        let lenient = || serde_json::from_str::<Value>(json).ok().map(|value| Json::from(&value));
        let definition = Json::parse(json).ok().or_else(lenient)?;
        let name = definition.get("name")?.as_str().filter(|name| *name != INSTRUCTIONS)?;
        Some(Self::new(name, &definition))
    }

    pub fn instructions(text: &str) -> Self {
        Self::new(INSTRUCTIONS, &Json::Object(vec![("description".into(), Json::String(text.into()))]))
    }

    fn new(name: &str, definition: &Json) -> Self {
        Self {
            name: name.to_owned(),
            json: definition.to_string(),
            digest: postern_api::digest(&[&canonical(definition).to_string()]),
            schema: OnceLock::new(),
            traits: OnceLock::new(),
            flags: OnceLock::new(),
            wording: OnceLock::new(),
        }
    }

    pub fn is_instructions(&self) -> bool {
        self.name == INSTRUCTIONS
    }

    pub fn definition(&self) -> Value {
        self.exact().to_value()
    }

    pub(crate) fn wording(&self) -> &ToolWording {
        self.wording.get_or_init(|| ToolWording::of(&self.name, Some(&self.definition())))
    }

    pub fn schema(&self) -> &InputSchema {
        self.schema.get_or_init(|| InputSchema::of(&self.definition()))
    }

    pub fn traits(&self) -> &ToolTraits {
        self.traits.get_or_init(|| postern_risk::classify(&self.definition()).traits)
    }

    pub fn flags(&self) -> &[TextFlag] {
        self.flags.get_or_init(|| postern_risk::definition_flags(&self.definition()))
    }

    /// For a diff: the description as prose, then everything else in a fixed order.
    pub(super) fn readable(&self) -> String {
        let Json::Object(mut members) = self.exact().sorted() else { return String::new() };
        let is_prose = |(key, value): &mut (String, Json)| key == "description" && value.as_str().is_some();
        let description =
            members.extract_if(.., is_prose).next().and_then(|(_, text)| text.as_str().map(str::to_owned));
        members.retain(|(key, _)| key != "name");
        let rest = (!members.is_empty()).then(|| format!("{:#}", Json::Object(members)));
        description.into_iter().chain(rest).collect::<Vec<_>>().join("\n\n")
    }

    fn exact(&self) -> Json {
        Json::parse(&self.json).unwrap_or_default()
    }
}

fn canonical(value: &Json) -> Json {
    match value {
        Json::String(text) => Json::String(text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")),
        Json::Array(items) => Json::Array(items.iter().map(canonical).collect()),
        Json::Object(members) => {
            let mut members: Vec<_> = members.iter().map(|(key, value)| (key.clone(), canonical(value))).collect();
            members.sort_by(|a, b| a.0.cmp(&b.0));
            for (key, value) in &mut members {
                // These keywords of JSON Schema hold sets, which some servers print in a new order each time.
                if let ("required" | "enum" | "type" | "anyOf" | "oneOf", Json::Array(items)) = (key.as_str(), value) {
                    items.sort_by_cached_key(Json::to_string);
                }
            }
            Json::Object(members)
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_change_of_meaning_changes_the_digest() {
        let digest = |json: &str| Tool::parse(json).unwrap().digest;
        let original = digest(r#"{"name":"t","description":"Reads a file.","inputSchema":{"required":["a","b"]}}"#);
        let table = [
            (r#"{"inputSchema":{"required":["b","a"]},"description":" Reads  a\nfile. ","name":"t"}"#, true),
            (r#"{"name":"t","description":"Reads a file!","inputSchema":{"required":["a","b"]}}"#, false),
            (r#"{"name":"t","description":"Reads a\u200b file.","inputSchema":{"required":["a","b"]}}"#, false),
            (r#"{"name":"t","description":"Reads a file.","inputSchema":{"required":["a"]}}"#, false),
            (r#"{"name":"t","description":"Reads a file.","inputSchema":{"required":["a","b"]},"title":"x"}"#, false),
        ];
        for (json, same) in table {
            assert_eq!(digest(json) == original, same, "{json}");
        }
    }
}
