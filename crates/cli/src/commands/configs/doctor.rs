//! `postern doctor`.

use std::process::ExitCode;

use anyhow::Result;
use futures_util::StreamExt;
use postern_api::configs::DoctorFinding;
use postern_api::configs::DoctorLevel::{self, Error, Warning};
use postern_api::events::Place;
use postern_api::remote::RemoteProbe;
use postern_api::status::{GetSettings, GetStatus, Settings};
use postern_api::{Client, Empty, Home};
use postern_gateway::check_starts;
use postern_json::text::visible_lines;
use postern_setup::{Setup, finding, passed};

use super::exit_code;
use crate::output;

pub async fn run(home: &Home, setup: &Setup, quick: bool, as_json: bool) -> Result<ExitCode> {
    let mut all = Vec::new();
    let mut note = |finding: DoctorFinding| {
        if !as_json {
            show(&finding);
        }
        all.push(finding);
    };
    let (gateway, settings) = check_gateway(home).await.unwrap_or_else(|error| {
        let fix = "Run `postern serve` to watch it start. Until it does, every call is refused.";
        (vec![finding(Error, error.message, fix)], Settings::default())
    });
    gateway.into_iter().chain(setup.diagnose(&settings)).for_each(&mut note);
    let starts = if quick { Vec::new() } else { setup.routed_starts() };
    let probe = |params| async move { Client::connect(home).await?.call::<RemoteProbe>(&params).await };
    let mut checks = check_starts(starts, probe);
    while let Some(finding) = checks.next().await {
        note(finding);
    }
    if as_json {
        output::json(&all)?;
    }
    Ok(exit_code(all.iter().all(|finding| finding.level != Error)))
}

fn show(DoctorFinding { level, title, fix }: &DoctorFinding) {
    let label = match level {
        DoctorLevel::Ok => "ok",
        Warning => "warning",
        Error => "error",
    };
    let text = [title].into_iter().chain(fix).map(|text| visible_lines(text)).collect::<Vec<_>>().join("\n");
    say!("{label:9}{}", text.replace('\n', "\n         "));
}

async fn check_gateway(home: &Home) -> Result<(Vec<DoctorFinding>, Settings), postern_api::Error> {
    let mut client = Client::connect(home).await?;
    let status = client.call::<GetStatus>(&Empty {}).await?;
    // Policies have a check of their own, which covers those that no server has used yet.
    let troubles = status.problems.into_iter().filter(|trouble| !matches!(trouble.place, Place::Policy { .. }));
    let running = passed(format!("The gateway is running, version {}, in {} mode", status.version, status.mode.mode));
    let findings = [running].into_iter().chain(troubles.map(|trouble| finding(Error, trouble.title, trouble.detail)));
    Ok((findings.collect(), client.call::<GetSettings>(&Empty {}).await?))
}
