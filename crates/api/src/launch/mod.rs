//! Reaching the gateway, and starting one when there is none.

mod detach;
mod install;

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

pub use install::install;
use tokio::time::{Instant, sleep, timeout_at};

use crate::wire::{Link, Role, Welcome};
use crate::{Client, Empty, Error, ErrorKind, Home, VERSION, login_item, socket};

/// The file name of the command-line program.
pub const PROGRAM: &str = if cfg!(windows) { "postern.exe" } else { "postern" };

/// How long [`connect`] and [`stop`] keep trying. A shim gives up on a call sooner than this.
const PATIENCE: Duration = Duration::from_secs(30);
/// A gateway that was started, and holds no lock after this long, has died.
const RESTART_AFTER: Duration = Duration::from_millis(500);

/// Connects to the gateway that is running, if one is.
pub async fn attach(home: &Home, role: Role) -> Result<Option<(Link, Welcome)>, Error> {
    let mut link = match socket::connect(home, socket::GATEWAY).await {
        Ok(stream) => Link::new(stream),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            return Err(Error::file("reach the gateway of", home.root(), &error));
        }
        Err(_) => return Ok(None),
    };
    match timeout_at(Instant::now() + PATIENCE, link.greet(role)).await.map_err(|_| no_answer(home))? {
        Ok(welcome) => Ok(Some((link, welcome))),
        Err(error) if error.kind == ErrorKind::Unavailable => Ok(None),
        Err(error) => Err(error),
    }
}

/// Connects to the gateway, starting one if there is none and replacing one that is older than this program.
pub async fn connect(home: &Home, role: Role) -> Result<Link, Error> {
    let deadline = Instant::now() + PATIENCE;
    let mut started: Option<Instant> = None;
    let mut may_replace = true;
    let mut pause = Duration::from_millis(2);
    while Instant::now() < deadline {
        match attach(home, role.clone()).await? {
            Some((link, welcome)) if may_replace && is_newer(VERSION, &welcome.version) => {
                drop(link);
                may_replace = false;
                install(home)?;
                stop(home).await?;
            }
            Some((link, _)) => return Ok(link),
            None if is_running(home) => {}
            None => {
                if let Some(reason) = started.and_then(|_| fs::read_to_string(home.start_error()).ok()) {
                    return Err(Error::failed(format_args!("the gateway cannot start: {reason}")));
                }
                if started.is_none_or(|at| at.elapsed() > RESTART_AFTER) {
                    start(home)?;
                    started = Some(Instant::now());
                }
            }
        }
        sleep(pause).await;
        pause = (pause + pause / 8).min(Duration::from_millis(50));
    }
    Err(no_answer(home))
}

/// Stops the gateway and waits until it has gone. Returns its process id, if one was running.
pub async fn stop(home: &Home) -> Result<Option<u32>, Error> {
    let Some((link, welcome)) = attach(home, Role::Control).await? else { return Ok(None) };
    let mut client = Client::over(link);
    // The gateway keeps this connection open until its process ends, and the reply may be lost with it.
    _ = client.call::<crate::status::Stop>(&Empty {}).await;
    timeout_at(Instant::now() + PATIENCE, client.closed()).await.map_err(|_| no_answer(home))?;
    Ok(Some(welcome.pid))
}

/// Leaves nothing that runs, or that starts by itself.
pub async fn stop_for_good(home: &Home) -> Result<(), Error> {
    login_item::disable().map_err(|error| Error::failed(format_args!("cannot remove the login item: {error}")))?;
    // First, or the app would start another gateway.
    _ = fs::remove_file(home.app_lock());
    stop(home).await.map(drop)
}

fn no_answer(home: &Home) -> Error {
    Error::unavailable(format_args!("the gateway does not answer; its diagnostics are in {}", home.logs().display()))
}

fn is_running(home: &Home) -> bool {
    File::open(home.gateway_lock()).is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

fn start(home: &Home) -> Result<(), Error> {
    home.create()?;
    _ = fs::remove_file(home.start_error());
    let program = install::newest(home)?;
    detach::serve(&program, home).map_err(|error| Error::file("start", &program, &error))
}

/// The `postern` program that came with this process: itself, or the one beside the app.
pub fn own_program() -> Result<PathBuf, Error> {
    let running =
        std::env::current_exe().map_err(|error| Error::failed(format_args!("cannot find postern: {error}")))?;
    let is_app = running.file_stem().is_some_and(|name| name.to_string_lossy().starts_with("postern-app"));
    // Linux renames a program that was replaced while it ran; its successor has the old name.
    Ok(if is_app || !running.exists() { running.with_file_name(PROGRAM) } else { running })
}

fn is_newer(version: &str, than: &str) -> bool {
    let numbers = |text: &str| text.split(['.', '-', '+']).take(3).map(|part| part.parse().ok()).collect();
    let (ours, theirs): (Option<Vec<u64>>, Option<Vec<u64>>) = (numbers(version), numbers(than));
    ours.zip(theirs).is_some_and(|(ours, theirs)| ours > theirs)
}

#[cfg(test)]
mod tests {
    use super::is_newer;

    #[test]
    fn versions_compare_by_number() {
        assert!(is_newer("0.10.0", "0.9.9"));
        assert!(!is_newer("0.1.0", "0.1.0"));
        assert!(!is_newer("0.1.0", "1.0.0-rc.1"));
        assert!(!is_newer("0.1.0", "unknown"));
    }
}
