//! The module `occluface._core`. Each binding converts its arguments, releases the GIL and calls.

mod evidence;

use pyo3::prelude::*;

use crate::kernel::Simd;

/// The name of the instruction set that the kernels use.
#[pyfunction]
fn simd_level() -> &'static str {
    Simd::active().level().name()
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(simd_level, module)?)?;
    evidence::register(module)
}
