//! The papers' subspace methods. A person is given as the list of their images' numbers.

mod common_vectors;
pub mod klt;
pub mod modular;
mod spans;
