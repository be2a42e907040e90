//! The gateway: it judges and records every call, holds those that need a person, and serves the control API.

mod announcer;
mod catalogue;
mod clock;
mod connection;
mod control;
mod core;
mod diagnostics;
mod gateway;
mod memory;
mod serve;
mod watcher;

pub use catalogue::{KnownServer, Tool};
pub use control::configs::check_starts;
pub use control::records::{ask_registry, scan_server};
pub use gateway::{Gateway, KeepAlive, Scanned};
pub use serve::serve;

pub use crate::core::LoadedPolicy;
