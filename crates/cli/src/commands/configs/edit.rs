//! `postern protect`, `unprotect` and `uninstall`.

use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::builder::styling::{AnsiColor, Style};
use postern_api::configs::{
    ConfigAction, ConfigChange, ConfigFileName, ConfigReport, ConfigRequest, ConfigSkip, EntryState,
};
use postern_api::remote::RemoteProbe;
use postern_api::{Client, Home, launch};
use postern_json::text::{visible, visible_lines};
use postern_setup::{Plan, Setup, listed};

use super::list::report_problems;
use super::{Choice, Consent, exit_code, servers};
use crate::output;

pub async fn run(
    home: &Home,
    mut setup: Setup,
    action: ConfigAction,
    choice: Choice,
    unchecked: bool,
) -> Result<ExitCode> {
    let Choice { client, server, project, config, consent } = choice;
    if let Some(directory) = project {
        setup = setup.with_project(&directory)?;
    }
    if let Some(path) = config {
        setup = setup.with_file(&ConfigFileName { path, client: client.clone() })?;
    }
    let plan = setup.plan(&ConfigRequest { action, client, server, ids: None, unchecked: Some(unchecked) })?;
    let verb = if action == ConfigAction::Protect { "Protect" } else { "Restore" };
    let question = (!plan.report.changes.is_empty()).then(|| format!("{verb} {}?", servers(plan.report.changes.len())));
    let report = carry_out(home, &setup, plan, action, &consent, question).await?;
    Ok(exit_code(report.problems.is_empty()))
}

pub async fn uninstall(home: &Home, setup: &Setup, consent: &Consent) -> Result<ExitCode> {
    let action = ConfigAction::Unprotect;
    let plan = setup.plan(&ConfigRequest { action, ..ConfigRequest::default() })?;
    let question = format!("Restore {}, remove the login item and stop Postern?", servers(plan.report.changes.len()));
    let report = carry_out(home, setup, plan, action, consent, Some(question)).await?;
    let is_complete = report.problems.is_empty() && report.skipped.is_empty();
    if consent.dry_run {
        return Ok(exit_code(is_complete));
    }
    launch::stop_for_good(home).await?;
    say!("Postern is stopped, and no longer starts at login.");
    let root = home.root().to_string_lossy();
    if !is_complete {
        say!(
            "Keep {} until the entries above are dealt with: they may still start Postern from there.",
            visible(&root)
        );
    } else if home.root().exists() {
        say!("Your policies, log and backups are still in {}. Delete it if you no longer want them.", visible(&root));
    }
    Ok(exit_code(is_complete))
}

/// Shows the plan, asks `question` if there is one, and applies it.
async fn carry_out(
    home: &Home,
    setup: &Setup,
    mut plan: Plan,
    action: ConfigAction,
    consent: &Consent,
    question: Option<String>,
) -> Result<ConfigReport> {
    plan.report.changes.iter().for_each(show_change);
    for warning in std::mem::take(&mut plan.report.warnings) {
        eprintln!("warning: {}", visible(&warning));
    }
    if consent.dry_run {
        show_left(&plan.report);
        say!("Dry run: {} would change.", servers(plan.report.changes.len()));
        return Ok(plan.report);
    }
    if let Some(question) = question.filter(|_| !consent.yes)
        && !output::confirm(&question)?
    {
        bail!("nothing was changed; answer y, or pass --yes");
    }
    plan.check_remotes(|params| async move { Client::connect(home).await?.call::<RemoteProbe>(&params).await }).await;
    let report = setup.apply(plan)?;
    show_left(&report);
    let (count, clients) = (servers(report.changes.len()), listed(&report.restart));
    match action {
        _ if report.changes.is_empty() && !report.problems.is_empty() => say!("Nothing changed."),
        ConfigAction::Protect if report.changes.is_empty() => say!("Nothing changed: no server is left to protect."),
        ConfigAction::Unprotect if report.changes.is_empty() => say!("Nothing changed: found no server to restore."),
        ConfigAction::Protect => {
            say!("Routed {count} through Postern. Restart {clients}; `postern unprotect` undoes this.")
        }
        ConfigAction::Unprotect => say!("Restored {count}. Restart {clients}."),
    }
    Ok(report)
}

fn show_change(ConfigChange { entry, diff, needs_check }: &ConfigChange) {
    let has_colour = std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let paint = |style: Style, text: &str| if has_colour { format!("{style}{text}{style:#}") } else { text.to_owned() };
    let (place, lines) =
        diff.split_first().map_or(("", &[][..]), |(place, lines)| (place.trim_start_matches('@'), lines));
    let heading = format!("{} ({})", visible(&entry.server), entry.client_name);
    say!("{}  {}, {}", paint(Style::new().bold(), &heading), visible(&entry.config), place.to_lowercase());
    for line in lines {
        let colour =
            [('-', AnsiColor::Red), ('+', AnsiColor::Green)].into_iter().find(|(sign, _)| line.starts_with(*sign));
        say!("{}", paint(colour.map_or(Style::new(), |(_, colour)| colour.on_default()), &visible_lines(line)));
    }
    if *needs_check {
        say!("A remote server: it is rerouted only if it lets Postern in.");
    }
    say!();
}

fn show_left(report: &ConfigReport) {
    if !report.skipped.is_empty() {
        say!("Left as they are:");
        for ConfigSkip { entry, reason } in &report.skipped {
            let next = match &entry.project {
                _ if entry.needs_sign_in => {
                    format!(" Run `postern login {}`, then `postern protect` again.", entry.server)
                }
                Some(project) if entry.in_project_file && entry.state != EntryState::Unsupported => {
                    format!(" Pass --project {project}.")
                }
                _ => String::new(),
            };
            say!("  {}", visible(&format!("{} ({}): {reason}{next}", entry.server, entry.client_name)));
        }
        say!();
    }
    report.warnings.iter().for_each(|warning| eprintln!("warning: {}", visible(warning)));
    report_problems("error", &report.problems);
}
