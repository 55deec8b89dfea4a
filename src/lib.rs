//! The numerical core of occluface: numbers in, numbers out. Only `bindings` knows Python.

mod bindings;
pub mod evidence;
pub mod kernel;
pub mod threads;
