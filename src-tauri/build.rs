use std::error::Error;
use std::path::Path;

use tauri_build::{AppManifest, Attributes};

/// Naming the commands here means that a window may call only those that `capabilities/` grants it.
const COMMANDS: &[&str] = &[
    "call",
    "connection",
    "start_at_login",
    "review",
    "quit",
    "uninstall",
    "popup_queue",
    "popup_answer",
    "popup_done",
];

fn main() -> Result<(), Box<dyn Error>> {
    let pages = Path::new("../ui/dist");
    println!("cargo::rerun-if-changed={}", pages.display());
    if !pages.join("index.html").exists() {
        // The Rust code can be checked and tested without Node, but such a build must never ship.
        let level = if std::env::var("PROFILE")? == "release" { "error" } else { "warning" };
        println!("cargo::{level}=the app's windows will be empty: run `npm --prefix ui run build` first");
        std::fs::create_dir_all(pages)?;
    }
    Ok(tauri_build::try_build(Attributes::new().app_manifest(AppManifest::new().commands(COMMANDS)))?)
}
