//! The report: one page of charts on what a colony did, made from a run's folder or kept live for a server.
//!
//! Both feed the same bounded collector, and both are drawn by the script in `holobiont/web`.

mod bins;
mod collector;
mod dashboard;
pub mod files;
mod page;
mod run;
mod task;

pub use self::dashboard::Dashboard;
pub use self::page::is_report;
pub use self::run::{Written, write_report};
