//! Starts a server only to list its tools. The gateway does this for the app, and the command line for itself.

use std::ffi::OsString;
use std::io;
use std::time::Duration;

use postern_api::Error;
use postern_api::records::ScanReport;
use postern_api::shim::Target;
use postern_relay::{Upstream, list_tools_within};
use postern_risk::{LaunchSecret, Secrets, launch_secrets};
use postern_setup::Start;
use postern_transport::Server;

/// `bridge` connects to a URL with its headers. The error is masked.
pub async fn scan_server(
    server: &str,
    start: &Start,
    patience: Duration,
    bridge: impl Fn(&str, &[(String, String)]) -> io::Result<Upstream>,
) -> Result<ScanReport, Error> {
    let connect = || match start {
        Start::Command(launch) => Server::spawn(launch).map(Upstream::from),
        Start::Url { url, headers } => bridge(url, headers),
    };
    let listing = list_tools_within(patience, connect).await.map_err(|error| Error::failed(masked(start, error)))?;
    let (target, secrets) = describe(start);
    Ok(ScanReport {
        server: server.to_owned(),
        target,
        secrets,
        server_info: listing.server_info,
        instructions: listing.instructions,
        tools: listing.tools,
    })
}

/// Why a server did not start, without the secrets that it was given.
pub fn masked(start: &Start, error: impl ToString) -> String {
    let (_, secrets) = describe(start);
    Secrets::new(secrets.iter().map(|secret| &secret.value)).mask(&error.to_string()).into_owned()
}

fn describe(start: &Start) -> (Target, Vec<LaunchSecret>) {
    let text = |word: &OsString| word.to_string_lossy().into_owned();
    match start {
        Start::Command(launch) => {
            let words: Vec<_> = [&launch.command].into_iter().chain(&launch.args).map(text).collect();
            let env = launch.env.clone().unwrap_or_else(|| std::env::vars_os().collect());
            let env: Vec<_> = env.iter().map(|(name, value)| (text(name), text(value))).collect();
            let secrets = launch_secrets(&env, &words, &[], None);
            (Target::Command(words), secrets)
        }
        Start::Url { url, headers } => (Target::Url(url.clone()), launch_secrets(&[], &[], headers, Some(url))),
    }
}
