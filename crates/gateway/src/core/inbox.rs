//! The requests that wait for a person, whether or not a call is still held behind them.

use std::sync::Arc;

use postern_api::approvals::{ApprovalRequest, WhyAsked};
use postern_json::Json;
use postern_json::text::truncate;
use postern_policy::{Context, Counters, Decision, Policy, ReasonSource, Similar, Verdict};
use postern_risk::Secrets;
use serde::{Deserialize, Serialize};

use super::guards::DATA_FLOW;
use super::judge::{Examined, OpenCall};
use super::remembered::Scope;
use super::{Core, DISK, Owner};
use crate::clock::Moment;

pub const MOST_REQUESTS: usize = 256;
/// How much of the arguments a held call shows, and how much the database keeps of them.
const SHOWN_BYTES: usize = 1 << 20;
const STORED_BYTES: usize = 64 << 10;
const UNANSWERED_WHEN_AWAY: u32 = 2;

/// What a person is asked, and all that an answer needs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Question {
    /// The same for identical calls.
    pub key: String,
    pub shown: ApprovalRequest,
    pub scope: Scope,
    pub session: String,
    pub policy: Owner,
    pub policy_version: String,
    pub similar: Option<Similar>,
    /// Where the `data_flow` guard fears a leak.
    pub destination: Option<String>,
}

impl Question {
    pub fn rule(&self) -> &str {
        self.shown.reasons.first().map_or("", |reason| &reason.rule)
    }

    /// A person is shown a password that may be the point of the call. The database is not.
    pub fn for_storing(&self, secrets: &Secrets) -> Self {
        let mut stored = self.clone();
        let (arguments, cut_bytes) = cut(secrets.mask_json(&self.shown.arguments).into_owned(), STORED_BYTES);
        stored.shown.arguments = arguments;
        stored.shown.cut_bytes += cut_bytes;
        stored
    }
}

/// Times are by the steady clock.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub id: String,
    pub question: Question,
    pub created: i64,
    /// Set once an agent has been told to try again later. Until then the request goes when its calls do.
    pub kept_until: Option<i64>,
    #[serde(skip)]
    pub held: Vec<Hold>,
}

pub struct Hold {
    pub call: OpenCall,
    pub until: i64,
}

#[derive(Default)]
pub struct Inbox {
    /// Oldest first.
    pub requests: Vec<Request>,
    /// How many holds in a row have run out.
    unanswered: u32,
}

impl Inbox {
    pub fn len(&self) -> usize {
        self.requests.len()
    }

    pub fn holds_any(&self) -> bool {
        self.requests.iter().any(|request| !request.held.is_empty())
    }

    pub fn person_seen(&mut self) {
        self.unanswered = 0;
    }

    pub fn note_unanswered(&mut self) {
        self.unanswered = self.unanswered.saturating_add(1);
    }

    pub fn seems_away(&self) -> bool {
        self.unanswered >= UNANSWERED_WHEN_AWAY
    }

    pub fn list(&self, now: Moment) -> Vec<ApprovalRequest> {
        let show = |request: &Request| ApprovalRequest {
            id: request.id.clone(),
            created: now.wall_at(request.created),
            // A rehearsal brings its own.
            held_until: request
                .held
                .iter()
                .map(|hold| now.wall_at(hold.until))
                .max()
                .or(request.question.shown.held_until),
            held_calls: request.held.len().max(request.question.shown.held_calls),
            ..request.question.shown.clone()
        };
        self.requests.iter().map(show).collect()
    }
}

impl Core {
    pub(super) fn scope_of(&self, call: &OpenCall, examined: &Examined) -> Scope {
        Scope {
            account: call.caller.account.clone(),
            identity: self.connections.get(&call.connection).map(|open| open.identity.clone()).unwrap_or_default(),
            project: call.caller.project.as_ref().map(|path| path.to_string_lossy().into_owned()),
            tool: self.secrets.all().mask(&call.name).into_owned(),
            is_method: call.is_method,
            definition: examined.subject.tool.as_ref().map(|tool| tool.digest.clone()),
        }
    }

    /// What an approval is bound to.
    pub(super) fn request_key(&self, call: &OpenCall, examined: &Examined) -> String {
        let scope = format!("{:?}", self.scope_of(call, examined));
        // A relative path means another file in another directory.
        let directory = format!("{:?}", call.caller.directory);
        postern_api::digest(&[&scope, &directory, &call.name, &examined.subject.arguments.sorted().to_string()])
    }

    pub(super) fn reasons_of(&self, decision: &Decision) -> Vec<WhyAsked> {
        let why = |reason: &postern_policy::Reason| WhyAsked {
            rule: reason.rule.clone(),
            text: self.secrets.all().mask(&reason.text).into_owned(),
        };
        decision.reasons.iter().map(why).collect()
    }

    pub(super) fn question(
        &mut self,
        call: &OpenCall,
        examined: &Examined,
        decision: &Decision,
        key: String,
    ) -> Question {
        let secrets = Arc::clone(self.secrets.all());
        let policy = self.connections.get(&call.connection).map_or(Owner::Default, |open| open.policy.clone());
        let similar = similar_calls(call, examined, decision, &secrets);
        let offers_always = decision.can_be_always_allowed()
            && self.policy_document(&policy).problem.is_none()
            && similar.as_ref().is_some_and(|similar| always_silences(call, examined, similar));
        let definition = examined.subject.tool.as_ref().map(|tool| tool.definition());
        let description = definition.as_ref().and_then(|definition| definition["description"].as_str());
        let (arguments, cut_bytes) = cut(readable(&call.arguments, &secrets), SHOWN_BYTES);
        let scope = self.scope_of(call, examined);
        let category = examined.assessment.category();
        let shown = ApprovalRequest {
            id: String::new(),
            client: call.caller.client.clone(),
            client_name: postern_clients::display_name(&call.caller.client).to_owned(),
            project: scope.project.clone(),
            server: call.caller.server.clone(),
            tool: truncate(&scope.tool, 512).into_owned(),
            description: description.map(|text| truncate(text, 2000).into_owned()),
            category,
            risk: postern_risk::Level::of(category).as_str().to_owned(),
            arguments,
            cut_bytes,
            reasons: self.reasons_of(decision),
            created: 0,
            held_until: None,
            held_calls: 0,
            similar: similar.as_ref().map(|similar| similar.sentence.clone()),
            offers_always,
        };
        let fears_a_leak = decision.reasons.iter().any(|reason| reason.rule == DATA_FLOW);
        let outward = examined.role.outward.as_ref().filter(|_| fears_a_leak);
        Question {
            key,
            shown,
            scope,
            session: call.caller.session.clone(),
            policy,
            policy_version: examined.policy.version.clone(),
            similar,
            destination: outward.map(|outward| secrets.mask(&outward.destination).into_owned()),
        }
    }
}

/// A guard's question is about this very call, so no wider answer is offered for it.
fn similar_calls(call: &OpenCall, examined: &Examined, decision: &Decision, secrets: &Secrets) -> Option<Similar> {
    let is_guard = |reason: &postern_policy::Reason| reason.source == ReasonSource::Guard;
    let reasons = || decision.reasons.iter();
    if reasons().all(is_guard) || reasons().any(|reason| is_guard(reason) && reason.rule != DATA_FLOW) {
        return None;
    }
    let similar = Similar::as_category(&examined.subject.as_call(call), examined.assessment.category(), &*DISK)?;
    // It is stored, and may become a rule in a file.
    let stored = serde_json::to_string(&similar).ok()?;
    (secrets.mask_json(&stored) == stored).then_some(similar)
}

fn always_silences(call: &OpenCall, examined: &Examined, similar: &Similar) -> bool {
    let edited = postern_policy::always(&examined.policy.text, similar).ok().and_then(|text| Policy::parse(&text).ok());
    edited.is_some_and(|policy| {
        let assessment = policy.assess(&examined.subject.as_call(call), &*DISK);
        assessment.decide(&Counters::default(), &Context::default()).verdict == Verdict::Allow
    })
}

/// Only certain secrets are hidden: an agent must not be able to hide a command by calling it a password.
fn readable(arguments: &str, secrets: &Secrets) -> String {
    let hidden = secrets.redact_json(arguments);
    Json::parse(hidden.as_bytes()).map_or_else(|_| hidden.to_string(), |json| format!("{json:#}"))
}

fn cut(mut text: String, bytes: usize) -> (String, usize) {
    let whole = text.len();
    text.truncate(text.floor_char_boundary(bytes));
    text.shrink_to_fit();
    let missing = whole - text.len();
    (text, missing)
}
