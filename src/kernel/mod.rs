//! All `unsafe` and SIMD code, behind safe functions that pick their instructions at run time.

pub mod lanes;
mod level;

pub use level::{Level, Simd};
