//! The control API's methods, by area.

mod authoring;
pub(crate) mod configs;
mod core;
pub(crate) mod log;
pub(crate) mod records;
pub(crate) mod remote;
mod router;

pub use router::Router;

use crate::Gateway;

pub fn router() -> Router {
    let mut router = Router::default();
    for register in
        [core::register, authoring::register, configs::register, log::register, records::register, remote::register]
    {
        register(&mut router);
    }
    router
}

/// Starts each area's background work.
pub fn start(gateway: &Gateway) {
    for start in [configs::start, log::start, remote::start] {
        start(gateway);
    }
}
