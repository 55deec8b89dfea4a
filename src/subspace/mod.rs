//! The papers' subspace methods. A person is given as the list of their images' numbers.

mod bounds;
mod common_vectors;
pub mod klt;
pub mod modular;
pub mod search;
mod span;
mod spans;
