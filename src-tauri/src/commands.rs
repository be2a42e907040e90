//! What the pages may ask for. `build.rs` lists these, and `capabilities/` says which window gets which.

use std::path::Path;

use postern_api::approvals::{AnswerApproval, Answered, Answering};
use postern_api::{Error, Home, launch, login_item};
use serde_json::Value;
use serde_json::value::to_raw_value;
use tauri::ipc::{Invoke, Response};
use tauri::{AppHandle, Manager, State};

use crate::gateway::{Connection, Gateway};
use crate::{popup, warn};

pub fn handler() -> impl Fn(Invoke) -> bool {
    tauri::generate_handler![
        call,
        connection,
        start_at_login,
        review,
        quit,
        uninstall,
        popup_queue,
        popup_answer,
        popup_done
    ]
}

#[tauri::command]
async fn call(gateway: State<'_, Gateway>, method: String, params: Value) -> Result<Response, Error> {
    let params = to_raw_value(&params).map_err(Error::invalid)?;
    let result = gateway.client().await?.call_raw(&method, params).await?;
    Ok(Response::new(result.get().to_owned()))
}

#[tauri::command]
fn connection(gateway: State<'_, Gateway>) -> Connection {
    gateway.snapshot.borrow().connection.clone()
}

/// Whether the app starts at login, after changing that if `enabled` is given.
#[tauri::command]
async fn start_at_login(gateway: State<'_, Gateway>, enabled: Option<bool>) -> Result<bool, Error> {
    let changed = match enabled {
        Some(true) => enable_login_item(&gateway.home),
        Some(false) => login_item::disable(),
        None => Ok(()),
    };
    let state = changed.and_then(|()| login_item::is_enabled());
    state.map_err(|error| Error::failed(format_args!("cannot set up starting at login: {error}")))
}

fn enable_login_item(home: &Home) -> std::io::Result<()> {
    fn text(path: &Path) -> std::io::Result<&str> {
        path.to_str().ok_or_else(|| std::io::Error::other(format!("{} is not valid Unicode", path.display())))
    }
    login_item::enable(&[text(&std::env::current_exe()?)?, "--background", "--home", text(home.root())?])
}

#[tauri::command]
async fn review(app: AppHandle, id: String) -> Result<(), Error> {
    app.state::<Gateway>().read_requests().await?;
    if popup::review(&app, &id) { Ok(()) } else { Err(Error::not_found("that request is no longer waiting")) }
}

#[tauri::command]
fn quit(app: AppHandle) {
    app.exit(0);
}

/// The last step of uninstalling, after the configs have been restored.
#[tauri::command]
async fn uninstall(app: AppHandle) -> Result<(), Error> {
    launch::stop_for_good(&app.state::<Gateway>().home).await?;
    app.exit(0);
    Ok(())
}

#[tauri::command]
fn popup_queue(app: AppHandle) -> popup::Queue {
    popup::queue(&app)
}

#[tauri::command]
async fn popup_answer(gateway: State<'_, Gateway>, answering: Answering) -> Result<Answered, Error> {
    let answered = gateway.call::<AnswerApproval>(&answering).await;
    // The page asks for the queue next, and must not be shown the request that it has just answered.
    warn("read the requests", gateway.read_requests().await);
    answered
}

#[tauri::command]
async fn popup_done(app: AppHandle) -> Result<(), Error> {
    popup::close_if_idle(&app).map_err(Error::failed)
}
