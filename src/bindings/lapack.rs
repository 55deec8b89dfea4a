//! Borrows `dsyevd` from SciPy, whose wheels carry a LAPACK.

use std::ffi::c_void;

use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::linalg::lapack::{Dsyevd, provide};

/// Called before each fit rather than at import, since the default method needs no SciPy.
pub fn link(py: Python<'_>) -> PyResult<()> {
    let routines = py
        .import("scipy.linalg.cython_lapack")?
        .getattr("__pyx_capi__")?;
    let capsule = routines.get_item("dsyevd")?.cast_into::<PyCapsule>()?;
    // SAFETY: Cython names a capsule with a static string, the routine's C signature.
    let name = capsule.name()?.map(|name| unsafe { name.as_cstr() });
    let signature = name.unwrap_or_default().to_string_lossy();
    if signature.matches(", int *").count() != 6 {
        let problem = format!(
            "occluface needs a SciPy whose LAPACK takes 32-bit integers, but its dsyevd is {signature}"
        );
        return Err(PyImportError::new_err(problem));
    }
    let routine = capsule.pointer_checked(name)?.as_ptr();
    // SAFETY: the signature is `dsyevd`'s with 32-bit integers, and Python never unloads a module.
    unsafe { provide(std::mem::transmute::<*mut c_void, Dsyevd>(routine)) };
    Ok(())
}

#[cfg(test)]
pub fn link_for_tests() {
    Python::initialize();
    Python::attach(link).expect("the first Python on PATH needs SciPy");
}
