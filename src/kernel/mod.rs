//! All `unsafe` and SIMD code, behind safe functions that pick their instructions at run time.

pub mod floats;
pub mod lanes;
mod level;
pub mod lookups;
pub mod products;
pub mod projection;
pub mod statistics;

pub use level::{Level, Simd};
