//! Child processes and stdio as streams of MCP messages.

mod memory;
mod pipe;
mod process;
mod stdio;

pub use memory::{release_memory, unmap_code};
pub use pipe::{LineReader, LineWriter, Pipe};
pub use process::{Diagnostics, Launch, Process, Server, client_process};
pub use stdio::{Interrupt, Signal, interrupts, stdio};
