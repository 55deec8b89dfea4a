//! Bindings of the five-region method.

use numpy::{PyArray3, PyReadonlyArray3};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::convert::{self, Reduced, filled};
use super::{PyCancel, lapack};
use crate::faces::Block;
use crate::subspace::klt::{Metric, Regions};
use crate::threads::Threads;

#[pyclass(frozen, module = "occluface._core")]
pub struct RegionModel(Regions);

#[pymethods]
impl RegionModel {
    #[new]
    fn new(py: Python<'_>, state: &[u8]) -> PyResult<Self> {
        convert::restore(py, state).map(Self)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Reduced<'py>> {
        convert::reduce(this, &this.get().0)
    }

    #[staticmethod]
    fn fit(
        metric: &str,
        components: usize,
        faces: PyReadonlyArray3<u8>,
        people: Vec<usize>,
        blocks: Vec<Block>,
        n_threads: Threads,
        cancel: &PyCancel,
    ) -> PyResult<Self> {
        let metric = match metric {
            "chebyshev" => Metric::Chebyshev,
            "euclidean" => Metric::Euclidean,
            "seuclidean" => Metric::StandardEuclidean,
            _ => return Err(PyValueError::new_err(format!("unknown metric {metric}"))),
        };
        let (py, faces, people) = (
            faces.py(),
            convert::faces(&faces)?,
            convert::by_person(&people),
        );
        lapack::link(py)?;
        let fit = || {
            Regions::fit(
                faces, &people, &blocks, components, metric, n_threads, &cancel.0,
            )
        };
        Ok(Self(py.detach(fit)?))
    }

    fn distances<'py>(
        &self,
        faces: PyReadonlyArray3<'py, u8>,
        n_threads: Threads,
    ) -> PyResult<Bound<'py, PyArray3<f64>>> {
        let (py, faces, (regions, people)) = (faces.py(), convert::faces(&faces)?, self.0.shape());
        filled(py, (faces.count, regions, people), |out| {
            self.0.distances(faces, n_threads, out);
            Ok(())
        })
    }
}
