//! holobiont
