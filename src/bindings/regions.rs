//! Bindings of the five-region method.

use numpy::{PyArray3, PyReadonlyArray3};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::convert::{self, Reduced, filled};
use super::{PyCancel, lapack};
use crate::faces::Block;
use crate::resize::resize;
use crate::subspace::klt::{Metric, Regions};
use crate::threads::Threads;

#[pyclass(frozen, module = "occluface._core")]
struct RegionModel(Regions);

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
    ) -> PyResult<Bound<'py, PyArray3<f32>>> {
        let (py, faces, (regions, people)) = (faces.py(), convert::faces(&faces)?, self.0.shape());
        filled(py, (faces.count, regions, people), |out| {
            self.0.distances(faces, n_threads, out);
            Ok(())
        })
    }
}

#[pyfunction]
fn resize_faces<'py>(
    faces: PyReadonlyArray3<'py, u8>,
    shape: (usize, usize),
    n_threads: Threads,
) -> PyResult<Bound<'py, PyArray3<u8>>> {
    let (py, faces, (height, width)) = (faces.py(), convert::faces(&faces)?, shape);
    filled(py, (faces.count, height, width), |out| {
        let targets = out
            .into_slice()
            .expect("a new array")
            .chunks_mut(height * width);
        let results = n_threads.map(targets.enumerate(), |(index, target)| {
            resize(faces.image(index), faces.width, target, width)
        });
        results
            .into_iter()
            .collect::<Option<_>>()
            .ok_or_else(|| PyValueError::new_err("the faces cannot be resized"))
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<RegionModel>()?;
    module.add_function(wrap_pyfunction!(resize_faces, module)?)
}
