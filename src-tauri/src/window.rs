//! The main window, which exists only while it is open, and what it shares with the popup.

use parking_lot::Mutex;
use tauri::async_runtime::spawn_blocking;
use tauri::webview::NewWindowResponse;
use tauri::{AppHandle, Emitter, Manager, Url, WebviewUrl, WebviewWindowBuilder, WindowEvent, Wry};

use crate::gateway::{Gateway, person_seen};
#[cfg(target_os = "linux")]
pub use crate::linux::raise;
use crate::warn;

pub const LABEL: &str = "main";

/// Brings the window to the front, at `route` if one is given.
pub fn open(app: &AppHandle, route: Option<String>) {
    static OPENING: Mutex<()> = Mutex::new(());
    let app = app.clone();
    // Building a window inside an event handler deadlocks on Windows.
    spawn_blocking(move || {
        let _turn = OPENING.lock();
        warn("open the window", show(&app, route));
    });
}

fn show(app: &AppHandle, route: Option<String>) -> tauri::Result<()> {
    show_in_dock(app, true);
    if let Some(window) = app.get_webview_window(LABEL) {
        if let Some(route) = route {
            app.emit_to(LABEL, "navigate", route)?;
        }
        return raise(&window);
    }
    let window = builder(app, LABEL, format!("index.html#{}", route.as_deref().unwrap_or("/")))
        .title("Postern")
        .inner_size(1120.0, 740.0)
        .min_inner_size(760.0, 520.0)
        .prevent_overflow()
        .center()
        .zoom_hotkeys_enabled(true)
        .build()?;
    let app = app.clone();
    window.on_window_event(move |event| match event {
        WindowEvent::Focused(true) => person_seen(&app),
        WindowEvent::Destroyed => show_in_dock(&app, false),
        _ => {}
    });
    window.set_focus()
}

#[cfg(not(target_os = "linux"))]
pub fn raise(window: &tauri::WebviewWindow) -> tauri::Result<()> {
    window.unminimize()?;
    window.set_focus()
}

/// A window that can show the app's own pages and nothing else.
pub fn builder<'a>(app: &'a AppHandle, label: &str, page: String) -> WebviewWindowBuilder<'a, Wry, AppHandle> {
    WebviewWindowBuilder::new(app, label, WebviewUrl::App(page.into()))
        .data_directory(app.state::<Gateway>().home.root().join("webview"))
        .disable_drag_drop_handler()
        .on_navigation(is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny)
}

fn is_own_page(url: &Url) -> bool {
    let own = if cfg!(windows) { ("http", "tauri.localhost") } else { ("tauri", "localhost") };
    (url.scheme(), url.host_str().unwrap_or_default()) == own && url.port().is_none()
}

#[cfg(target_os = "macos")]
fn show_in_dock(app: &AppHandle, shown: bool) {
    use tauri::ActivationPolicy::{Accessory, Regular};
    warn("change the Dock icon", app.set_activation_policy(if shown { Regular } else { Accessory }));
}

#[cfg(not(target_os = "macos"))]
fn show_in_dock(_: &AppHandle, _: bool) {}
