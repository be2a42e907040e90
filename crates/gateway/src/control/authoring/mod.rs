//! What the policy editor, `replay` and `suggest` ask for.

mod history;
mod offers;

use std::path::Path;

use history::{History, Listing};
use postern_api::authoring::*;
use postern_api::log::{CUT, LogCallId, LogFilter, LogQuery};
use postern_api::{Error, ServerName};
use postern_policy::{LimitUsage, Policy, RuleProposal, Suggestion};
use postern_risk::MASK;

use super::Router;
use super::log::read;
use crate::Gateway;

pub fn register(router: &mut Router) {
    router.on_blocking::<ReviewDraft>(review);
    router.on_blocking::<EditDraft>(edit);
    router.on_blocking::<PhraseRule>(|_, rule| Ok(phrase(&rule)));
    router.on_blocking::<TryCall>(try_call);
    router.on_blocking::<ReplayDraft>(replay);
    router.on_blocking::<SuggestPolicy>(suggest);
    router.on_blocking::<ListLimitUsage>(usage);
    router.on_blocking::<ProposeRules>(proposals);
    router.on_blocking::<ListOffers>(|gateway, _| offers::list(gateway));
    router.on_blocking::<AcceptOffer>(|gateway, offer| offers::accept(gateway, &offer.id));
    router.on_blocking::<DismissOffer>(|gateway, offer| offers::dismiss(gateway, &offer.id));
}

fn load(text: &str) -> Result<Policy, Error> {
    Policy::parse(text).map_err(|invalid| Error::invalid(format_args!("the policy does not load: {invalid}")))
}

fn review(gateway: &Gateway, draft: PolicyDraft) -> Result<DraftReview, Error> {
    let Listing(tools) = Listing::of(gateway, draft.server.as_deref())?;
    Ok(match Policy::review(&draft.text, &tools) {
        Ok((policy, diagnostics)) => DraftReview { diagnostics, outline: Some(policy.outline(&tools)) },
        Err(invalid) => DraftReview { diagnostics: invalid.diagnostics, outline: None },
    })
}

fn edit(gateway: &Gateway, DraftEditing { server, text, edits }: DraftEditing) -> Result<PolicyDraft, Error> {
    let listing = Listing::of(gateway, server.as_deref())?;
    let edited =
        edits.iter().try_fold(text, |text, edit| postern_policy::edit(&text, edit, &|it| listing.category(it)));
    Ok(PolicyDraft { server, text: edited.map_err(Error::invalid)? })
}

fn phrase(unfinished: &RuleInProgress) -> RulePhrase {
    match unfinished {
        RuleInProgress::Rule { kind, rule } => {
            RulePhrase { sentence: rule.sentence(*kind), problem: rule.problem(*kind) }
        }
        RuleInProgress::Limit { limit } => RulePhrase { sentence: limit.sentence(), problem: limit.problem() },
    }
}

fn try_call(gateway: &Gateway, trial: CallTrial) -> Result<TriedCall, Error> {
    let filter = LogFilter { server: trial.server.clone(), ..LogFilter::default() };
    let latest =
        read(gateway, |log| log.page(&LogQuery { filter, limit: Some(1), ..LogQuery::default() }))?.calls.pop();
    let project = trial.project.or_else(|| latest.as_ref()?.project.clone());
    let call = Trial {
        tool: &trial.tool,
        arguments: &Trial::parse_arguments(&trial.arguments).map_err(Error::invalid)?,
        client: trial.client.as_deref().or(latest.as_ref().map(|call| call.client.as_str())).unwrap_or("cli"),
        project: project.as_deref().map(Path::new),
        tools: &Listing::of(gateway, trial.server.as_deref())?.0,
    };
    Ok(call.judge(&load(&trial.text)?))
}

fn replay(gateway: &Gateway, request: ReplayRequest) -> Result<ReplayReport, Error> {
    let filter = LogFilter { since: request.since, ..LogFilter::default() };
    let mut report = History::of(gateway, &request.server)?.replay(&load(&request.text)?, filter)?;
    if let Some(limit) = request.limit {
        report.changed.drain(..report.changed.len().saturating_sub(limit as usize));
    }
    Ok(report)
}

fn suggest(gateway: &Gateway, ServerName { server }: ServerName) -> Result<SuggestedPolicy, Error> {
    let in_force = gateway.policy(&server).map_err(Error::invalid)?;
    let history = History::of(gateway, &server)?;
    let Suggestion { text, calls } = Suggestion::learn(&in_force.policy, &history.disk, |visit| {
        history.scan(LogFilter::default(), |_, recorded| visit(recorded))
    })?;
    Ok(SuggestedPolicy { text, calls })
}

fn usage(gateway: &Gateway, ServerName { server }: ServerName) -> Result<Vec<LimitUsage>, Error> {
    let Ok(in_force) = gateway.policy(&server) else { return Ok(Vec::new()) };
    let listing = Listing::of(gateway, Some(&server))?;
    Ok(gateway.with_counters(|counters, now| in_force.policy.usage(counters, &server, now, &|it| listing.category(it))))
}

fn proposals(gateway: &Gateway, LogCallId { id }: LogCallId) -> Result<Vec<RuleProposal>, Error> {
    let row =
        read(gateway, |log| log.call(id))?.ok_or_else(|| Error::not_found("that call is no longer in the log"))?;
    let in_force = gateway.policy(&row.server).map_err(Error::invalid)?;
    let history = History::of(gateway, &row.server)?;
    let mut proposals = history.recall(&row, |it| postern_policy::proposals(&in_force.policy, &it.call, &history.disk));
    proposals.retain(|proposal| !proposal.sentence.contains(MASK) && !proposal.sentence.contains(CUT));
    Ok(proposals)
}
