//! A list of tools that someone saved.

use postern_json::Json;
use serde_json::Value;

/// Reads a `tools/list` result, the whole reply around it, or a bare list of tools.
pub fn read_tool_list(text: &str) -> Result<Vec<Value>, String> {
    let document = Json::parse(text).map(|exact| exact.to_value()).map_err(|error| {
        let line = text.bytes().take(error.offset).filter(|&byte| byte == b'\n').count() + 1;
        format!("{} on line {line}; it must be plain JSON, with no comments", error.kind)
    })?;
    let lists = [&document["tools"], &document["result"]["tools"], &document];
    let tools = lists
        .into_iter()
        .find_map(Value::as_array)
        .ok_or("it holds no tools; it should be a `tools/list` result, such as {\"tools\": [...]}")?;
    match tools.iter().position(|tool| !tool["name"].is_string()) {
        Some(index) => Err(format!("tool {} has no name", index + 1)),
        None => Ok(tools.clone()),
    }
}
