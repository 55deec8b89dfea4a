//! Why fitting a model can end without one.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the work was cancelled")]
    Cancelled,
    #[error("an eigen-decomposition failed: {0}")]
    Decomposition(#[from] ndarray_linalg::error::LinalgError),
}

pub type Result<T> = std::result::Result<T, Error>;
