//! One app for each home. A second launch opens the first one's window, since some desktops have no tray.

use std::fs::{File, TryLockError};
use std::time::Duration;

use postern_api::socket::{self, Listener};
use postern_api::{Error, Home};
use tauri::AppHandle;
use tauri::async_runtime::{block_on, spawn};
use tokio::time::sleep;

use crate::window;

const SOCKET: &str = "app";
const PAUSE: Duration = Duration::from_millis(100);

pub struct Instance {
    // Dropped in this order: the socket goes before another app may take the lock.
    listener: Listener,
    _lock: File,
}

impl Instance {
    /// `None` when another app already has this home.
    pub fn claim(home: &Home) -> Result<Option<Self>, Error> {
        home.create()?;
        let path = home.app_lock();
        let lock = File::options().create(true).truncate(false).write(true).open(&path);
        let lock = lock.map_err(|error| Error::file("open", &path, &error))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(Error::file("lock", &path, &error)),
        }
        let listener = block_on(async { Listener::bind(home, SOCKET) });
        Ok(Some(Self {
            listener: listener.map_err(|error| Error::file("listen in", home.root(), &error))?,
            _lock: lock,
        }))
    }

    /// Nothing is read from a connection, so all that one can do is open the window.
    pub fn serve(self, app: &AppHandle) {
        spawn(self.accept_launches(app.clone()));
    }

    async fn accept_launches(mut self, app: AppHandle) {
        loop {
            match self.listener.accept().await {
                Ok(_) => window::open(&app, None),
                Err(_) => sleep(PAUSE).await,
            }
        }
    }
}

/// Asks the app that holds the lock to open its window. It may have only just started.
pub fn open_the_first(home: &Home) -> Result<(), Error> {
    block_on(async {
        for _ in 0..100 {
            if socket::connect(home, SOCKET).await.is_ok() {
                return Ok(());
            }
            sleep(PAUSE).await;
        }
        Err(Error::unavailable("Postern is already running but does not answer; end postern-app and start it again"))
    })
}

/// Whether the home was removed or uninstalled under the running app, which must then not bring it back.
pub fn is_evicted(home: &Home) -> bool {
    !home.app_lock().exists()
}
