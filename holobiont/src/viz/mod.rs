//! The report: a page of charts on what a colony did.

pub mod files;
