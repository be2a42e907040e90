//! Whether each routed server still starts. The gateway tries them for the app, and `postern doctor` for itself.

use futures_util::stream::{self, Stream, StreamExt};
use postern_api::configs::DoctorLevel::{Error, Warning};
use postern_api::configs::{ClientEntry, DoctorFinding};
use postern_api::remote::{RemoteAccess, RemoteProbeParams, RemoteState};
use postern_relay::{Upstream, list_tools};
use postern_setup::{Start, finding, passed};
use postern_transport::Server;

use crate::control::records::masked;

const SERVERS_AT_ONCE: usize = 4;

/// One finding for each entry, in their order. `probe` asks a remote server whether it lets Postern in.
pub fn check_starts<Probing: Future<Output = Result<RemoteAccess, postern_api::Error>>>(
    starts: Vec<(ClientEntry, Option<Start>)>,
    probe: impl Fn(RemoteProbeParams) -> Probing + Clone,
) -> impl Stream<Item = DoctorFinding> {
    stream::iter(starts).map(move |(entry, start)| check_start(entry, start, probe.clone())).buffered(SERVERS_AT_ONCE)
}

async fn check_start<Probing: Future<Output = Result<RemoteAccess, postern_api::Error>>>(
    entry: ClientEntry,
    start: Option<Start>,
    probe: impl Fn(RemoteProbeParams) -> Probing,
) -> DoctorFinding {
    let name = format!("{} ({})", entry.server, entry.client_name);
    match start {
        None => finding(
            Warning,
            format!("{name} was not tried: it has variables that only its client can fill in"),
            "Start it from the client.",
        ),
        Some(Start::Command(launch)) => match list_tools(|| Server::spawn(&launch).map(Upstream::from)).await {
            Ok(_) => passed(format!("{name} starts and lists its tools")),
            Err(error) => {
                let title = format!("{name} does not start: {}", masked(&Start::Command(launch), error));
                finding(
                    Error,
                    title,
                    format!("It was tried without Postern in between. Correct its entry in {}.", entry.config),
                )
            }
        },
        Some(Start::Url { url, headers }) => {
            let params = RemoteProbeParams { server: entry.server.clone(), url, headers };
            match probe(params).await {
                Ok(access) if matches!(access.state, RemoteState::Open | RemoteState::SignedIn) => {
                    passed(format!("{name} lets Postern in"))
                }
                Ok(access) if matches!(access.state, RemoteState::NeedsSignIn | RemoteState::SigningIn) => {
                    finding(Error, format!("{name} needs a sign-in"), format!("Run `postern login {}`.", entry.server))
                }
                other => {
                    let reason = other.map_or_else(|error| error.message, |access| access.reason.unwrap_or_default());
                    let fix = format!(
                        "Check its address and your network, or run `postern unprotect --server {}`.",
                        entry.server
                    );
                    finding(Error, format!("{name} does not let Postern in: {reason}"), fix)
                }
            }
        }
    }
}
