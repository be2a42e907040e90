//! What GTK and WebKit must be told directly.

use std::env;

use gtk::prelude::{GtkWindowExt, WidgetExt};
use tauri::WebviewWindow;

use crate::warn;

/// Each yields to a value that the user has set.
const DEFAULTS: [(&str, &str); 2] = [
    // A Wayland window can neither stay above the others nor decline the keyboard, and the popup must do both.
    ("GDK_BACKEND", "x11,wayland"),
    // These pages need no GPU. Without it they open sooner, and are not left blank by some NVIDIA drivers.
    ("WEBKIT_DISABLE_DMABUF_RENDERER", "1"),
];

/// Starts GTK, because Tauri would panic where that fails.
///
/// # Safety
/// This changes the environment, so the process must have no other thread.
pub unsafe fn prepare() -> Result<(), &'static str> {
    for (name, value) in DEFAULTS.into_iter().filter(|(name, _)| !is_set(name)) {
        // SAFETY: the caller has no other thread.
        unsafe { env::set_var(name, value) };
    }
    gtk::init().map_err(|_| "there is no display to open; without one, use `postern approvals` and `postern log`")
}

/// Shows a window that was built hidden, and asks the window manager not to give it the keyboard.
///
/// Tauri's `focused(false)` declines it only until the first draw, and a slow window manager decides later than that.
pub fn show_unfocused(window: WebviewWindow) -> tauri::Result<()> {
    window.clone().run_on_main_thread(move || {
        let Some(native) = warn("show the popup", window.gtk_window()) else { return };
        native.set_focus_on_map(false);
        // Tauri's `show` only queues this, and a request for the keyboard that came first would be dropped.
        native.show_all();
    })
}

/// Gives a window the keyboard, also one from [`show_unfocused`] that declines it because it has not been drawn yet.
pub fn raise(window: &WebviewWindow) -> tauri::Result<()> {
    let owned = window.clone();
    window.run_on_main_thread(move || {
        let Some(native) = warn("raise a window", owned.gtk_window()) else { return };
        native.set_accept_focus(true);
        native.present();
    })
}

fn is_set(name: &str) -> bool {
    env::var_os(name).is_some_and(|value| !value.is_empty())
}
