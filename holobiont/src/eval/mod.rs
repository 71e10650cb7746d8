//! Measures Holobiont on recorded data, without calling a model.

pub use holobiont_files::outcomes;
pub mod replay;
