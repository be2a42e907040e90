//! What a tool's name and description say about leaks. It is the same for every call, so callers keep it.

use postern_json::text::truncate;
use serde_json::Value;

use crate::vocabulary::VOCABULARY;
use crate::words::{identifier_words, prose_words, sentences, singulars};

#[derive(Debug, Clone)]
pub struct ToolWording {
    /// Each word of the name, and what it could be the plural of.
    forms: Vec<String>,
    /// It reaches the web, whatever it is given.
    pub(super) searches_web: bool,
    /// What it names that strangers can write, such as "issues".
    pub(super) by_strangers: Option<String>,
    pub(super) is_private: bool,
    pub(super) sends: bool,
    /// What it names that others will see.
    pub(super) published: Option<String>,
}

impl ToolWording {
    pub fn of(tool: &str, definition: Option<&Value>) -> Self {
        let (name, described) = (identifier_words(tool), opening_words(definition));
        let forms: Vec<String> = name.iter().flat_map(|word| singulars(word)).map(Into::into).collect();
        let has = |words: &[&str]| has_any(&forms, words);
        // The description speaks only for a name with no noun of its own.
        let is_vague = !VOCABULARY.private.any(&name) && !VOCABULARY.strangers.any(&name);
        let subject = if is_vague { &described[..described.len().min(5)] } else { &name };
        // In `API-post-page`, generated from an OpenAPI file, "post" is only the HTTP method.
        let is_rest_call = matches!(&name[..], [first, second, ..] if first == "api" && second == "post");
        // What a browser shows came from a URL that it was given, and was counted then.
        let is_browser = has(&["browser", "puppeteer", "playwright"]);
        let is_web = VOCABULARY.web.any(&name) || (has(&["search"]) && VOCABULARY.web.any(&described));
        let is_own = has(&["console", "log", "commit", "type", "label"]);
        Self {
            searches_web: is_web && !is_browser,
            by_strangers: VOCABULARY.strangers.find(subject).filter(|_| !is_own).map(|(_, thing)| thing),
            is_private: VOCABULARY.private.any(subject),
            sends: VOCABULARY.sends.any(&name) && !has(&["key", "input", "command", "signal"]) && !is_rest_call,
            published: VOCABULARY.published.find(&name).map(|(_, thing)| thing),
            forms,
        }
    }

    pub(super) fn has(&self, words: &[&str]) -> bool {
        has_any(&self.forms, words)
    }
}

fn has_any(forms: &[String], words: &[&str]) -> bool {
    forms.iter().any(|form| words.contains(&form.as_str()))
}

fn opening_words(definition: Option<&Value>) -> Vec<String> {
    let description = definition.and_then(|definition| definition["description"].as_str());
    let first = sentences(description.unwrap_or_default()).next();
    first.map(|first| prose_words(&truncate(first, 200))).unwrap_or_default()
}
