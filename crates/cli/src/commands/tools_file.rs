//! The file behind `--tools-file`.

use std::path::Path;

use anyhow::{Context, Error, Result};
use serde_json::Value;

pub fn read(file: &Path) -> Result<Vec<Value>> {
    let tools = || {
        let (text, _) = postern_json::text::decode(&std::fs::read(file)?)?;
        postern_risk::read_tool_list(&text).map_err(Error::msg)
    };
    tools().with_context(|| format!("cannot read {}", file.display()))
}
