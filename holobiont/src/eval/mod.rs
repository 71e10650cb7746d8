//! Measures Holobiont on recorded data, without calling a model.

pub mod outcomes;
pub mod replay;
