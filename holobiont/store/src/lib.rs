//! holobiont-store
