//! From a shim's question to a verdict, or to a question for a person.

use std::borrow::Cow;
use std::sync::Arc;

use postern_api::log::{LoggedAnswer, LoggedApproval};
use postern_api::shim::{CallKind, Judge, ToShim};
use postern_json::Json;
use postern_policy::{Assessment, Call, Category, Context, Decision, Definition, Finding, Mode, ToolTraits, Verdict};
use postern_risk::{FlowCall, FlowRole, ToolWording};

use super::connections::Caller;
use super::inbox::Question;
use super::verdicts::Refusal;
use super::{ConnectionId, Core, DISK, LoadedPolicy};
use crate::catalogue::Tool;

/// A call that has no verdict yet.
pub struct OpenCall {
    pub connection: ConnectionId,
    pub id: u64,
    pub uid: String,
    pub caller: Arc<Caller>,
    /// The tool's name, or the method's.
    pub name: String,
    pub is_method: bool,
    pub arguments: String,
    /// The allowed call that this one carries on after `input_required`.
    pub continues: Option<u64>,
    /// When the client made it, by the steady clock.
    pub arrived: i64,
}

/// Who answered a question, and how.
#[derive(Clone)]
pub struct Consent {
    pub answer: LoggedAnswer,
    pub by: Option<String>,
    pub note: Option<String>,
}

impl Consent {
    pub fn without_a_person(answer: LoggedAnswer) -> Self {
        Self { answer, by: None, note: None }
    }

    pub fn logged(self, waited_ms: i64) -> LoggedApproval {
        LoggedApproval { answer: self.answer, by: self.by, note: self.note, waited_ms }
    }
}

/// What the policy and the guards make of a call at this moment.
pub struct Examined {
    pub policy: Arc<LoadedPolicy>,
    pub subject: Subject,
    pub assessment: Assessment,
    pub role: FlowRole,
    pub findings: Vec<Finding>,
}

/// The parsed arguments, and what is known of the tool.
pub struct Subject {
    pub arguments: Json,
    pub tool: Option<Arc<Tool>>,
    /// From the name alone, for a tool with no definition.
    guess: ToolTraits,
}

impl Subject {
    pub fn traits(&self) -> &ToolTraits {
        self.tool.as_ref().map_or(&self.guess, |tool| tool.traits())
    }

    pub fn as_call<'a>(&'a self, call: &'a OpenCall) -> Call<'a> {
        Call {
            tool: &call.name,
            is_method: call.is_method,
            arguments: &self.arguments,
            traits: self.traits(),
            definition: self.tool.as_ref().map_or(Definition::Unknown, |tool| Definition::Listed(tool.schema())),
            client: &call.caller.client,
            project: call.caller.project.as_deref(),
            directory: call.caller.directory.as_deref(),
        }
    }
}

pub fn uid(caller: &Caller, id: u64) -> String {
    format!("{}-{id}", caller.connection)
}

impl Core {
    pub(super) fn judge(&mut self, connection: ConnectionId, asked: Judge) {
        let Some(caller) = self.connections.get(&connection).map(|open| Arc::clone(&open.caller)) else { return };
        let is_method = asked.kind != CallKind::Tool;
        let call = OpenCall {
            connection,
            id: asked.id,
            uid: uid(&caller, asked.id),
            caller,
            name: if is_method { asked.kind.method().to_owned() } else { asked.name },
            is_method,
            arguments: asked.arguments,
            continues: asked.continues,
            arrived: self.now.steady.saturating_sub_unsigned(asked.waited_ms),
        };
        if asked.resubmitted {
            self.forget_hold(&call.uid);
            if self.repeat_verdict(&call) {
                return;
            }
        }
        if !asked.listed && self.lacks_definition(&call) {
            self.send(connection, ToShim::NeedTools { id: call.id });
        } else if let Some(question) = self.settle(&call, None) {
            self.hold(call, question);
        }
    }

    /// Whether the verdict depends on a definition that this connection has not listed.
    fn lacks_definition(&mut self, call: &OpenCall) -> bool {
        if call.is_method || self.tool_of(call).is_some() {
            return false;
        }
        let goes_by_category = matches!(self.settings.mode().mode, Mode::Lockdown | Mode::Watch);
        self.policy_of(call.connection)
            .is_ok_and(|loaded| goes_by_category || loaded.policy.needs_definition(&call.name))
    }

    fn tool_of(&self, call: &OpenCall) -> Option<Arc<Tool>> {
        let connection = self.connections.get(&call.connection).filter(|_| !call.is_method)?;
        // A shim that has outlived a gateway, or whose client keeps tools between runs, has not listed to this one.
        let remembered =
            || self.catalogue.get(&connection.identity).filter(|_| connection.tools.is_empty())?.tool(&call.name);
        connection.tools.get(&call.name).or_else(remembered).cloned()
    }

    /// Gives the call its verdict, unless a person has to. `approved` is the key of the request that one has allowed.
    pub(super) fn settle(&mut self, call: &OpenCall, approved: Option<(&str, Consent)>) -> Option<Question> {
        let examined = match self.examine(call) {
            Ok(examined) => examined,
            Err(refusal) => {
                self.refuse(call, refusal);
                return None;
            }
        };
        let decision = self.decide(call, &examined, call.continues.is_some());
        // Watch mode waives the question, and not an answer that has been given.
        if decision.verdict == Verdict::Allow
            && !decision.waived.is_empty()
            && let Some((rule, denial)) = self.remembered.denial_of(&self.request_key(call, &examined))
        {
            self.refuse(call, Refusal::declined(&rule, denial).judged(&examined));
            return None;
        }
        let consent = if decision.verdict == Verdict::Ask {
            // The tool's definition is part of the key, and may have changed while the person was reading.
            let key = self.request_key(call, &examined);
            let given = approved.filter(|(allowed, _)| *allowed == key).map(|(_, consent)| consent);
            match given.or_else(|| self.recall(call, &examined, &decision, &key)) {
                None => return Some(self.question(call, &examined, &decision, key)),
                Some(consent) if consent.answer == LoggedAnswer::Denied => {
                    self.refuse(call, Refusal::declined(&decision.rule, consent).judged(&examined));
                    return None;
                }
                consent => consent,
            }
        } else {
            approved.map(|(_, consent)| consent)
        };
        let decision = if decision.verdict == Verdict::Ask { self.decide(call, &examined, true) } else { decision };
        match decision.verdict {
            Verdict::Allow => self.allow(call, examined, decision, consent),
            _ => self.refuse(call, Refusal::decided(&call.name, decision, consent).judged(&examined)),
        }
        None
    }

    pub(super) fn examine(&mut self, call: &OpenCall) -> Result<Examined, Refusal> {
        let arguments = Json::parse(&call.arguments)
            .map_err(|error| Refusal::failure("/unreadable", format!("Its arguments cannot be read: {error}.")))?;
        let policy = self.policy_of(call.connection).map_err(|problem| {
            Refusal::failure("/policy", format!("The policy of this server does not load: {problem}"))
        })?;
        let tool = self.tool_of(call);
        let guess = match tool {
            None if !call.is_method => postern_risk::classify_name(&call.name).traits,
            _ => ToolTraits { category: Category::Read, ..ToolTraits::default() },
        };
        let subject = Subject { arguments, tool, guess };
        let assessment = policy.policy.assess(&subject.as_call(call), &*DISK);
        let mut traits = Cow::Borrowed(subject.traits());
        if traits.category != assessment.category() {
            traits.to_mut().category = assessment.category();
        }
        let by_name = || Cow::Owned(ToolWording::of(&call.name, None));
        let wording = subject.tool.as_ref().map_or_else(by_name, |tool| Cow::Borrowed(tool.wording()));
        let role = postern_risk::flow_role(&FlowCall {
            server: &call.caller.server,
            wording: &wording,
            traits: &traits,
            arguments: &subject.arguments,
        });
        let mut examined = Examined { policy, subject, assessment, role, findings: Vec::new() };
        examined.findings = self.run_guards(call, &examined, &*DISK);
        Ok(examined)
    }

    fn decide(&mut self, call: &OpenCall, examined: &Examined, approved: bool) -> Decision {
        self.counters.observe(self.now.steady);
        let context = Context {
            server: &call.caller.server,
            client: &call.caller.account,
            connection: &call.caller.connection,
            now: self.now.steady,
            mode: self.settings.mode().mode,
            findings: &examined.findings,
            approved,
            waived: &[],
        };
        if call.continues.is_none() {
            return examined.assessment.decide(&self.counters, &context);
        }
        // Its first round was charged, perhaps with the last of a limit.
        Decision { charges: Vec::new(), ..examined.assessment.decide(&Default::default(), &context) }
    }
}
