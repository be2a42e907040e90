//! The methods that the judging core answers by itself.

use postern_api::approvals::{
    AnswerApproval, ListApprovals, ListRemembered, PersonSeen, RehearseApproval, RevokeRemembered,
};
use postern_api::policies::{GetPolicy, PolicyHistory, RemovePolicy, SavePolicy};
use postern_api::servers::{ClearFlows, ForgetServer, ListFlows, ListServers, ReviewTools, TrustTools};
use postern_api::status::{GetSettings, GetStatus, SaveSettings, SetMode};

use super::Router;
use crate::core::{Core, Owner};

pub fn register(router: &mut Router) {
    router.on::<GetStatus>(|gateway, _| Ok(gateway.act(|core| core.status())));
    router.on::<SetMode>(|gateway, change| gateway.act(|core| core.set_mode(change, gateway.source())));
    router.on::<GetSettings>(|gateway, _| Ok(gateway.settings()));
    router.on::<SaveSettings>(|gateway, settings| gateway.act(|core| core.save_settings(settings, gateway.source())));

    router.on::<ListApprovals>(|gateway, _| Ok(gateway.act(|core| core.inbox.list(core.now))));
    router.on::<AnswerApproval>(|gateway, given| {
        gateway.act(|core| core.answer(&given.id, given.answer, gateway.source()))
    });
    router.on::<PersonSeen>(|gateway, _| {
        gateway.act(|core| core.inbox.person_seen());
        Ok(())
    });
    router.on::<RehearseApproval>(|gateway, _| Ok(gateway.act(Core::rehearse)));
    router.on::<ListRemembered>(|gateway, _| Ok(gateway.act(|core| core.list_remembered())));
    router.on::<RevokeRemembered>(|gateway, answer| gateway.act(|core| core.revoke(&answer.id, gateway.source())));

    router.on::<GetPolicy>(|gateway, of| Ok(gateway.policy_document(of.server)));
    router.on::<SavePolicy>(|gateway, saving| {
        gateway.save_policy(saving.server, &saving.text, saving.revision.as_deref())
    });
    router.on::<RemovePolicy>(|gateway, of| {
        gateway.act(|core| core.remove_policy(&Owner::of(of.server), gateway.source()))
    });
    router.on::<PolicyHistory>(|gateway, of| gateway.act(|core| core.policy_history(&Owner::of(of.server))));

    router.on::<ListServers>(|gateway, _| gateway.act(Core::list_servers));
    router.on::<ForgetServer>(|gateway, name| gateway.act(|core| core.forget_scan(&name.server)));
    router.on::<ReviewTools>(|gateway, name| gateway.act(|core| core.review(&name.server)));
    router.on::<TrustTools>(|gateway, trusting| gateway.act(|core| core.trust(&trusting.server, &trusting.revision)));
    router.on::<ListFlows>(|gateway, _| Ok(gateway.act(|core| core.flows.list(core.now))));
    router.on::<ClearFlows>(|gateway, clearing| gateway.act(|core| core.clear_flows(clearing.session.as_deref())));
}
