//! The module `occluface._core`. Each binding converts its arguments, releases the GIL and calls.

mod convert;
mod evidence;
mod lapack;
mod modular;
mod regions;

use pyo3::prelude::*;

use crate::kernel::Simd;
use crate::threads::{Cancel, Threads};
#[cfg(test)]
pub use lapack::link_for_tests as link_lapack_for_tests;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Ends a fit that another thread is running.
#[pyclass(frozen, name = "Cancel", module = "occluface._core")]
struct PyCancel(Cancel);

#[pymethods]
impl PyCancel {
    #[new]
    fn new() -> Self {
        Self(Cancel::default())
    }

    fn set(&self) {
        self.0.set();
    }
}

/// The name of the instruction set that the kernels use.
#[pyfunction]
fn simd_level() -> &'static str {
    Simd::active().level().name()
}

/// How many threads `n_threads` stands for.
#[pyfunction]
fn thread_count(n_threads: Threads) -> usize {
    n_threads.count()
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", VERSION)?;
    module.add_function(wrap_pyfunction!(simd_level, module)?)?;
    module.add_function(wrap_pyfunction!(thread_count, module)?)?;
    module.add_class::<PyCancel>()?;
    regions::register(module)?;
    modular::register(module)?;
    evidence::register(module)?;
    // The module is private, and its stub would have to repeat this list of every name.
    module.delattr("__all__")
}
