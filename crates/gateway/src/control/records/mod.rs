//! Risk records. They are worked out from the catalogue when asked for, so each follows its server's latest listing.

mod advice;
mod book;
mod scan;

use std::time::Duration;

use book::Book;
use postern_api::Error;
use postern_api::events::Topic;
use postern_api::records::{
    ApplyAdvice, DeclinePack, DraftAdvice, FindTool, GetRecord, KeepScan, ListRecords, ListTemplates, ReadToolList,
    ScanReport, ScanServer, Scanning, StoredRecord, Templates, VerifyServer, Verifying,
};
use postern_api::shim::{Secret, Target};
use postern_risk::{
    LaunchSecret, OFFICIAL_REGISTRY, RegistryCheck, ServerFacts, ServerIdentity, ServerRecord, packs, presets,
    read_tool_list,
};
use postern_setup::{Setup, Start};
use postern_transport::Launch;
pub(super) use scan::masked;
pub use scan::scan_server;
use tokio::task::spawn_blocking;

use super::{Router, remote};
use crate::{Gateway, Scanned};

/// Long enough for a package runner to download the server first.
const PATIENCE: Duration = Duration::from_secs(60);

pub fn register(router: &mut Router) {
    router.on_blocking::<ListRecords>(|gateway, _| Book::open(gateway)?.summaries());
    router.on_blocking::<GetRecord>(|gateway, params| Book::open(gateway)?.record(&params.server));
    router.on_blocking::<FindTool>(|gateway, params| book::find(gateway, &params.tool));
    router.on_async::<ScanServer, _>(scan_and_keep);
    router.on_blocking::<KeepScan>(keep);
    router.on_blocking::<ReadToolList>(|_, saved| {
        let tools = read_tool_list(&saved.text).map_err(Error::invalid)?;
        Ok(ServerRecord::of(&ServerFacts::of_tools(&tools)))
    });
    router.on_async::<VerifyServer, _>(verify);
    router.on::<ListTemplates>(|_, _| {
        Ok(Templates { presets: presets().map(Into::into).collect(), packs: packs().map(Into::into).collect() })
    });
    router.on_blocking::<DraftAdvice>(|gateway, params| advice::draft(gateway, &params));
    router.on_blocking::<ApplyAdvice>(|gateway, params| {
        let draft = advice::draft(gateway, &params)?;
        gateway.save_policy(Some(params.server), &draft.text, Some(&draft.revision))
    });
    router.on::<DeclinePack>(|gateway, params| book::decline_pack(gateway, &params.server));
}

async fn scan_and_keep(gateway: Gateway, Scanning { server, target }: Scanning) -> Result<StoredRecord, Error> {
    let (setup, name) = (Setup::for_gateway(gateway.home())?, server.clone());
    let configured = spawn_blocking(move || setup.start_of(&name)).await.map_err(Error::failed)??;
    let start = match (configured, target) {
        _ if server.is_empty() => Err(Error::invalid("give the server a name")),
        (Some(start), None) => Ok(start),
        (Some(_), Some(_)) => Err(Error::conflict(format_args!(
            "a client's config already has a server named {server}; pick another name"
        ))),
        (None, Some(Target::Command(words))) if words.is_empty() => Err(Error::invalid("give the server's command")),
        (None, Some(Target::Command(words))) => Ok(Start::Command(Launch::new(words))),
        (None, Some(Target::Url(url))) => Ok(Start::Url { url, headers: Vec::new() }),
        (None, None) => Err(Error::not_found(format_args!(
            "no client's config has a server named {server}, so it cannot be started from here"
        ))),
    }?;
    let bridge = |url: &str, headers: &[(String, String)]| remote::upstream(&gateway, &server, url, headers);
    let report = scan_server(&server, &start, PATIENCE, bridge).await?;
    spawn_blocking(move || keep(&gateway, report)).await.map_err(Error::failed)?
}

fn keep(gateway: &Gateway, report: ScanReport) -> Result<StoredRecord, Error> {
    let ScanReport { server, target, secrets, server_info, instructions, tools } = report;
    let secrets = secrets.into_iter().map(|LaunchSecret { name, value }| Secret { name, value }).collect();
    let server_info = server_info.and_then(|info| serde_json::from_str(&info).ok());
    gateway.keep_scan(&Scanned { name: server.clone(), target, secrets, server_info, instructions, tools })?;
    Book::open(gateway)?.record(&server)
}

async fn verify(gateway: Gateway, Verifying { server, registry }: Verifying) -> Result<RegistryCheck, Error> {
    let known = book::listed(&gateway, &server)?;
    let identity = ServerIdentity::of(book::launch(&known.target), None);
    let check = ask_registry(&identity, registry.as_deref()).await?;
    book::keep_check(&gateway, &known, &check)?;
    gateway.changed(Topic::Servers);
    Ok(check)
}

/// Asks the official MCP Registry, or else the one at `registry`.
pub async fn ask_registry(identity: &ServerIdentity, registry: Option<&str>) -> Result<RegistryCheck, Error> {
    const LARGEST_PAGE: usize = 8 << 20;
    let get = |url: String| async move { postern_remote::get(&url, LARGEST_PAGE).await };
    RegistryCheck::of(identity, registry.unwrap_or(OFFICIAL_REGISTRY), postern_api::now(), get)
        .await
        .map_err(Error::failed)
}
