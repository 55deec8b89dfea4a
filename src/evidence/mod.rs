//! The default method: block evidence.
