//! The part that one call plays in a leak: reading what strangers wrote, reading what is private, or sending outward.

mod wording;

use postern_json::Json;
use postern_json::text::truncate;
use postern_policy::{Category, ToolTraits};
use serde_json::Value;
use url::{Host, Url};
pub use wording::ToolWording;

use crate::vocabulary::VOCABULARY;
use crate::words::{identifier_words, snake_case};

const RECIPIENT_KEYS: &[&str] = &[
    "to",
    "cc",
    "bcc",
    "recipient",
    "recipients",
    "email",
    "emails",
    "to_email",
    "email_address",
    "channel",
    "channel_id",
    "channel_name",
    "chat_id",
    "phone",
    "phone_number",
];
const URL_KEYS: &[&str] = &["url", "urls", "uri", "endpoint", "webhook", "webhook_url"];

#[derive(Clone, Copy)]
pub struct FlowCall<'a> {
    pub server: &'a str,
    pub wording: &'a ToolWording,
    pub traits: &'a ToolTraits,
    pub arguments: &'a Json,
}

/// The phrases fit "read {untrusted}, then {private}, and now wants to {action}".
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FlowRole {
    /// Such as "a web page".
    pub untrusted: Option<String>,
    /// Such as "your files".
    pub private: Option<String>,
    pub outward: Option<Outward>,
}

/// Both fields hold text that the agent wrote.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outward {
    /// Every recipient, so that an answer for one does not cover another.
    pub destination: String,
    /// Such as "mail b@other.test".
    pub action: String,
}

impl FlowRole {
    /// Replaces the guess by what a result's `_meta.ifc` says: `{"integrity": …, "confidentiality": …}`.
    pub fn with_ifc(mut self, label: &Value) -> Self {
        match label["integrity"].as_str() {
            Some("trusted") => self.untrusted = None,
            Some("untrusted") => _ = self.untrusted.get_or_insert_with(|| "text that strangers can write".to_owned()),
            _ => {}
        }
        match &label["confidentiality"] {
            Value::Null => {}
            // Earlier versions list the readers.
            readers if readers == "public" || readers[0] == "public" => self.private = None,
            _ => _ = self.private.get_or_insert_with(|| "private data".to_owned()),
        }
        self
    }
}

/// Guesses the role from the tool's name and description and from the call's arguments.
pub fn flow_role(call: &FlowCall<'_>) -> FlowRole {
    if let Some(role) = sql_role(call) {
        return role;
    }
    let subject = Subject { call, hosts: hosts(call.arguments) };
    let reads = matches!(call.traits.category, Category::Read | Category::Execute);
    let outward = (call.traits.category >= Category::Write || subject.has_body()).then(|| subject.outward()).flatten();
    let untrusted =
        subject.web_page().or_else(|| (reads && outward.is_none()).then(|| subject.by_strangers()).flatten());
    let private = (reads && untrusted.is_none() && outward.is_none()).then(|| subject.private()).flatten();
    FlowRole { untrusted, private, outward }
}

struct Subject<'a> {
    call: &'a FlowCall<'a>,
    /// Of the URLs in the arguments. `None` stands for this machine.
    hosts: Vec<Option<String>>,
}

impl Subject<'_> {
    fn has(&self, words: &[&str]) -> bool {
        self.call.wording.has(words)
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.call.arguments.get(key)?.as_str()
    }

    fn remote_hosts(&self) -> Vec<&str> {
        self.hosts.iter().flatten().map(String::as_str).collect()
    }

    fn repository(&self) -> Option<String> {
        match (self.text("owner"), self.text("repo").or(self.text("repository"))) {
            (Some(owner), Some(repo)) => Some(format!("{owner}/{repo}")),
            (_, repo) => repo.filter(|repo| !repo.starts_with(['/', '.', '~'])).map(str::to_owned),
        }
    }

    /// An HTTP request that carries data.
    fn has_body(&self) -> bool {
        let posts =
            self.text("method").is_some_and(|method| ["POST", "PUT", "PATCH"].contains(&&*method.to_uppercase()));
        let carries = ["body", "data", "payload"]
            .iter()
            .any(|key| self.call.arguments.get(key).is_some_and(|body| body.strings().next().is_some()));
        !self.remote_hosts().is_empty() && (posts || carries)
    }

    fn web_page(&self) -> Option<String> {
        let opens = self.call.traits.category != Category::Write || self.has(&["page", "tab"]);
        let searches =
            self.call.wording.searches_web && self.hosts.is_empty() && self.call.traits.category == Category::Read;
        ((opens && !self.remote_hosts().is_empty()) || searches).then(|| "a web page".to_owned())
    }

    fn by_strangers(&self) -> Option<String> {
        self.call.wording.by_strangers.as_deref().filter(|_| self.call.traits.category == Category::Read).map(one)
    }

    fn private(&self) -> Option<String> {
        if self.call.traits.shell {
            return Some("your files".to_owned());
        }
        if self.call.traits.category != Category::Read {
            return None;
        }
        let is_private = self.call.wording.is_private;
        let takes_path =
            ["path", "paths", "file_path", "repo_path"].iter().any(|key| self.call.arguments.get(key).is_some());
        match self.repository() {
            Some(repository) if is_private || takes_path => {
                Some(format!("the repository {}", truncate(&repository, 80)))
            }
            _ if takes_path || self.has(&["file"]) => Some("your files".to_owned()),
            _ => is_private.then(|| format!("your data in {}", self.call.server)),
        }
    }

    fn outward(&self) -> Option<Outward> {
        let is_change = self.call.traits.category == Category::Write;
        let sends = self.call.wording.sends;
        let published = self.call.wording.published.as_deref().filter(|_| is_change);
        let to_repository = self.repository().filter(|_| is_change && self.has(&["file", "push"]));
        let stays =
            self.has(&["draft", "label", "reaction", "mark", "archive", "move", "star"]) && !self.has(&["send"]);
        let is_removal = self.call.traits.category == Category::Destructive && !self.has(&["write"]);
        if !self.has_body() && (stays || is_removal || !(sends || published.is_some() || to_repository.is_some())) {
            return None;
        }
        let recipients = recipients(self.call.arguments);
        let destination =
            [recipients.join(", "), self.repository().unwrap_or_default(), self.remote_hosts().join(", ")]
                .into_iter()
                .find(|destination| !destination.is_empty())
                .unwrap_or_else(|| self.call.server.to_owned());
        let verb = match published {
            _ if recipients.iter().any(|recipient| recipient.contains('@')) => "mail".to_owned(),
            Some(thing) if self.has(&["create", "open"]) && recipients.is_empty() => {
                format!("open {} in", one(thing))
            }
            _ if self.has_body() => "send data to".to_owned(),
            None if to_repository.is_some() => "push to".to_owned(),
            _ => "post to".to_owned(),
        };
        Some(Outward { action: format!("{verb} {}", truncate(&destination, 200)), destination })
    }
}

/// "an issue" for "issues".
fn one(thing: &str) -> String {
    let thing =
        thing.strip_suffix("ies").map_or_else(|| thing.trim_end_matches('s').to_owned(), |stem| format!("{stem}y"));
    match thing.as_str() {
        "mail" | "gmail" | "inbox" | "email" => "mail".to_owned(),
        "feedback" | "channel history" => thing,
        _ => format!("{} {thing}", if thing.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" }),
    }
}

/// The values under any of `keys`, at any depth and in any naming convention.
fn values_under<'a>(arguments: &'a Json, keys: &[&str]) -> Vec<&'a Json> {
    let mut found = Vec::new();
    let mut pending = vec![arguments];
    while let Some(value) = pending.pop() {
        pending.extend(value.as_array().unwrap_or_default());
        for (key, member) in value.as_object().unwrap_or_default() {
            if keys.contains(&&*snake_case(key)) { found.push(member) } else { pending.push(member) }
        }
    }
    found
}

fn recipients(arguments: &Json) -> Vec<String> {
    let spell = |value: &Json| match value.to_value() {
        Value::Number(id) => vec![id.to_string()],
        _ => value.strings().map(|recipient| recipient.trim().to_owned()).collect(),
    };
    let mut recipients: Vec<_> = values_under(arguments, RECIPIENT_KEYS).into_iter().flat_map(spell).collect();
    recipients.retain(|recipient| !recipient.is_empty());
    recipients.sort_unstable();
    recipients.dedup();
    recipients
}

fn hosts(arguments: &Json) -> Vec<Option<String>> {
    let host = |text: &str| {
        let url =
            Url::parse(text).ok().filter(|url| url.has_host() || ["file", "about", "data"].contains(&url.scheme()));
        let url = url.or_else(|| Url::parse(&format!("https://{text}")).ok())?;
        Some(url.host().filter(|host| url.scheme().starts_with("http") && !is_local(host)).map(|host| host.to_string()))
    };
    let urls = values_under(arguments, URL_KEYS).into_iter().flat_map(Json::strings);
    urls.filter(|text| !text.starts_with('/')).filter_map(host).collect()
}

pub(crate) fn is_local(host: &Host<&str>) -> bool {
    match host {
        Host::Domain(name) => *name == "localhost" || name.ends_with(".localhost"),
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    }
}

/// One SQL tool can play all three parts, so its tables decide: strangers write to `support_tickets` and read it.
fn sql_role(call: &FlowCall<'_>) -> Option<FlowRole> {
    let key = |path: &String| snake_case(path.rsplit('.').next().unwrap_or_default()).into_owned();
    let keys: Vec<String> = call.traits.sql.iter().map(key).collect();
    if keys.is_empty() {
        return None;
    }
    let statements = values_under(call.arguments, &keys.iter().map(String::as_str).collect::<Vec<_>>());
    let mut role = FlowRole::default();
    let mut written = Vec::new();
    for statement in statements.iter().flat_map(|value| value.strings()) {
        // Text in single quotes is data, not names.
        let code = statement.split('\'').step_by(2);
        let words = code.flat_map(|code| {
            code.split(|character: char| !character.is_alphanumeric() && !"_.\"`".contains(character))
        });
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        for pair in words.windows(2) {
            let table = || truncate(&pair[1].replace(['"', '`'], ""), 80).into_owned();
            let is_shared = || VOCABULARY.strangers.any(&identifier_words(pair[1]));
            match pair[0].to_ascii_lowercase().as_str() {
                "from" | "join" => {
                    role.private = Some("your database".to_owned());
                    role.untrusted = role.untrusted.or_else(|| is_shared().then(|| format!("the table {}", table())));
                }
                "into" | "update" if is_shared() => written.push(table()),
                _ => {}
            }
        }
    }
    if !written.is_empty() {
        let destination = written.join(", ");
        role.outward =
            Some(Outward { action: format!("write to the table {}", truncate(&destination, 200)), destination });
    }
    (!statements.is_empty()).then_some(role)
}

#[cfg(test)]
mod tests;
