//! Client configs: the methods that list and edit them, and the watch on them.

mod starts;
mod watch;

use std::collections::BTreeSet;

use futures_util::StreamExt;
use postern_api::Error;
use postern_api::configs::{
    AddConfigFile, ApplyConfigs, ConfigAction, ConfigReport, ConfigRequest, DescribeProtection, Diagnose, EntryState,
    ForgetConfigFile, ListClients, LocateConfigs, PlanConfigs, ServerSentence, TryServers,
};
use postern_api::events::Topic;
use postern_setup::Setup;
pub use starts::check_starts;

use super::{Router, remote};
use crate::{Gateway, LoadedPolicy};

pub fn register(router: &mut Router) {
    router.on_blocking::<ListClients>(|gateway, _| Ok(setup(gateway)?.survey()));
    router.on_blocking::<PlanConfigs>(|gateway, request| Ok(setup(gateway)?.plan(&request)?.report));
    router.on_async::<ApplyConfigs, _>(apply);
    router.on_blocking::<AddConfigFile>(|gateway, name| change(gateway, |setup| setup.add_file(&name)));
    router.on_blocking::<ForgetConfigFile>(|gateway, name| change(gateway, |setup| setup.forget_file(&name)));
    router.on_blocking::<LocateConfigs>(|gateway, variables| change(gateway, |setup| setup.remember(variables)));
    router.on_blocking::<DescribeProtection>(|gateway, _| sentences(gateway));
    router.on_blocking::<Diagnose>(|gateway, _| Ok(setup(gateway)?.diagnose(&gateway.settings())));
    router.on_async::<TryServers, _>(|gateway, _| async move {
        let starts = blocking(&gateway, |gateway| Ok(setup(gateway)?.routed_starts())).await?;
        Ok(check_starts(starts, move |params| remote::probe(gateway.clone(), params)).collect().await)
    });
}

pub fn start(gateway: &Gateway) {
    tokio::spawn(watch::run(gateway.clone()));
}

pub(super) async fn note_sign_in(gateway: &Gateway, server: &str) {
    let server = server.to_owned();
    if let Err(error) = blocking(gateway, move |gateway| change(gateway, |setup| setup.note_sign_in(&server))).await {
        gateway.diagnose(&format!("cannot note a sign-in for the client configs: {error}"));
    }
}

fn setup(gateway: &Gateway) -> Result<Setup, Error> {
    Setup::for_gateway(gateway.home())
}

fn change<T>(gateway: &Gateway, work: impl FnOnce(Setup) -> Result<T, Error>) -> Result<T, Error> {
    let result = work(setup(gateway)?);
    gateway.changed(Topic::Clients);
    result
}

async fn blocking<T: Send + 'static>(
    gateway: &Gateway,
    work: impl FnOnce(&Gateway) -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let gateway = gateway.clone();
    tokio::task::spawn_blocking(move || work(&gateway)).await.map_err(Error::failed)?
}

async fn apply(gateway: Gateway, request: ConfigRequest) -> Result<ConfigReport, Error> {
    let kind = if request.action == ConfigAction::Protect { "protect" } else { "unprotect" };
    let mut plan = blocking(&gateway, move |gateway| setup(gateway)?.plan(&request)).await?;
    plan.check_remotes(|params| remote::probe(gateway.clone(), params)).await;
    let report = blocking(&gateway, |gateway| change(gateway, |setup| setup.apply(plan))).await?;
    gateway.diagnose(&format!("{kind}: {} changed, {} files failed", report.changes.len(), report.problems.len()));
    Ok(report)
}

/// A description is trusted only where Postern wrote it: in an edited policy it may no longer be true.
fn sentence(LoadedPolicy { policy, text, .. }: &LoadedPolicy) -> String {
    let is_built_in = postern_risk::presets().chain(postern_risk::packs()).any(|template| template.text == text);
    policy.description().filter(|_| is_built_in).map_or_else(|| policy.summary(), str::to_owned)
}

fn sentences(gateway: &Gateway) -> Result<Vec<ServerSentence>, Error> {
    let covered = setup(gateway)?.survey().entries.into_iter().filter(|entry| entry.state != EntryState::Unsupported);
    let servers: BTreeSet<String> = covered.map(|entry| entry.server).collect();
    let describe = |server: String| {
        let sentence = match gateway.policy(&server) {
            Ok(loaded) => sentence(&loaded),
            Err(_) => "Every call is denied until its policy is repaired.".to_owned(),
        };
        ServerSentence { server, sentence }
    };
    Ok(servers.into_iter().map(describe).collect())
}
