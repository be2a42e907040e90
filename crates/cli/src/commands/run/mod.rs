//! `postern run`: the shim that a client starts in place of its server.

mod hello;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{ExitCode, ExitStatus};

use clap::builder::NonEmptyStringValueParser;
use postern_api::Home;
use postern_relay::{Relay, Upstream, dial, report_failed_start};
use postern_transport::{Launch, Server, interrupts, stdio, unmap_code};

use super::remote::BridgeOptions;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run an MCP server behind Postern. `protect` writes this into client configs
    #[command(override_usage = "postern run --server <NAME> [OPTIONS] -- <COMMAND>...\n       \
        postern run --server <NAME> [OPTIONS] --url <URL>")]
    Run(Box<Options>),
}

#[derive(clap::Args)]
pub struct Options {
    /// The name that the server's policy, limits and log rows go by
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    server: String,

    /// The client that makes the calls
    #[arg(long, value_name = "ID", default_value = "cli", value_parser = NonEmptyStringValueParser::new())]
    client: String,

    /// A policy for this connection alone, in place of the server's
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,

    #[command(flatten)]
    remote: BridgeOptions,

    /// The server's program and its arguments
    #[arg(last = true, required_unless_present = "url", conflicts_with = "url")]
    command: Vec<OsString>,
}

pub async fn run(Command::Run(options): Command, home: &Home) -> anyhow::Result<ExitCode> {
    let interrupts = interrupts()?;
    // Before anything else, since clients give a server as little as a second to start.
    let server = start(&options, home);
    let (hello, gateway) = (hello::introduce(&options)?, dial(home.clone()));
    if let Some(file) = hello.policy_file.as_ref().filter(|file| !file.exists()) {
        _ = writeln!(
            io::stderr(),
            "postern: the policy {file:?} does not exist, so every call is denied until it does"
        );
    }
    let server = match server {
        Ok(server) => server,
        Err(error) => {
            report_failed_start(&gateway, hello, error.to_string()).await;
            return Err(error.into());
        }
    };
    let relay = Relay { hello, client: stdio()?, server, gateway };
    unmap_code();
    let status = relay.run_until(interrupts).await;
    Ok(status.map_or(ExitCode::SUCCESS, exit_code))
}

fn start(options: &Options, home: &Home) -> io::Result<Upstream> {
    if options.remote.url.is_some() {
        return options.remote.start(&options.server, home);
    }
    Server::spawn(&Launch { show_stderr: true, ..Launch::new(&options.command) }).map(Upstream::from)
}

/// The server's own status, with a signal told as shells tell it.
fn exit_code(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return ExitCode::from(128 + signal as u8);
    }
    status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}
