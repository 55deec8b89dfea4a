//! The numerical core of occluface: numbers in, numbers out. Only `bindings` knows Python.

mod bindings;
pub mod error;
pub mod evidence;
pub mod faces;
pub mod fusion;
pub mod kernel;
pub mod linalg;
pub mod resize;
pub mod selection;
pub mod subspace;
pub mod threads;
