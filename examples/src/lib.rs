//! What the example programs in `src/bin` are built from.

pub mod drive;
