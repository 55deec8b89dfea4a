//! Bindings of Koc's method.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray3, PyReadonlyArray2, PyReadonlyArray3};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::convert::{self, Reduced, filled};
use super::{PyCancel, lapack};
use crate::faces::Block;
use crate::fusion::{self, Total};
use crate::selection;
use crate::subspace::modular::{Method, Modular};
use crate::subspace::search::Rule;
use crate::threads::Threads;

#[pyclass(frozen, module = "occluface._core")]
struct ModularModel(Modular);

#[pymethods]
impl ModularModel {
    #[new]
    fn new(py: Python<'_>, state: &[u8]) -> PyResult<Self> {
        convert::restore(py, state).map(Self)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Reduced<'py>> {
        convert::reduce(this, &this.get().0)
    }

    #[staticmethod]
    fn fit(
        method: &str,
        faces: PyReadonlyArray3<u8>,
        people: Vec<usize>,
        blocks: Vec<Block>,
        n_threads: Threads,
        cancel: &PyCancel,
    ) -> PyResult<Self> {
        let method = match method {
            "lrc" => Method::Lrc,
            "cva" => Method::Cva,
            "dcva" => Method::Dcva,
            _ => return Err(PyValueError::new_err(format!("unknown method {method}"))),
        };
        let (py, faces, people) = (
            faces.py(),
            convert::faces(&faces)?,
            convert::by_person(&people),
        );
        lapack::link(py)?;
        Ok(Self(py.detach(|| {
            Modular::fit(method, faces, &people, blocks, n_threads, &cancel.0)
        })?))
    }

    fn distances<'py>(
        &self,
        faces: PyReadonlyArray3<'py, u8>,
        wanted: PyReadonlyArray2<bool>,
        n_threads: Threads,
    ) -> PyResult<Bound<'py, PyArray3<f64>>> {
        let (py, faces, wanted) = (faces.py(), convert::faces(&faces)?, wanted.as_array());
        filled(py, (faces.count, wanted.ncols(), self.0.people()), |out| {
            self.0.distances(faces, wanted, n_threads, out);
            Ok(())
        })
    }

    /// −1 stands for a probe that is left undecided.
    fn winners<'py>(
        &self,
        faces: PyReadonlyArray3<'py, u8>,
        kept: PyReadonlyArray2<bool>,
        rule: &str,
        floor: f64,
        n_threads: Threads,
    ) -> PyResult<Option<Bound<'py, PyArray1<isize>>>> {
        let rule = match rule {
            "sum" => Rule::Sum,
            "product" => Rule::Product,
            _ => return Ok(None),
        };
        let (py, faces, kept) = (faces.py(), convert::faces(&faces)?, kept.as_array());
        let winners = py.detach(|| self.0.winners(faces, kept, rule, floor, n_threads));
        let number = |winner: Option<usize>| winner.map_or(-1, usize::cast_signed);
        Ok(winners.map(|winners| PyArray1::from_iter(py, winners.into_iter().map(number))))
    }
}

#[pyfunction]
fn mean_face<'py>(
    faces: PyReadonlyArray3<'py, u8>,
    images: Vec<usize>,
    n_threads: Threads,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (py, faces) = (faces.py(), convert::faces(&faces)?);
    Ok(py
        .detach(|| faces.mean(&images, n_threads))
        .into_pyarray(py))
}

#[pyfunction]
fn block_statistics<'py>(
    faces: PyReadonlyArray3<'py, u8>,
    blocks: Vec<Block>,
    reference: PyReadonlyArray2<f32>,
    n_threads: Threads,
) -> PyResult<Bound<'py, PyArray3<f64>>> {
    let (py, faces, reference) = (faces.py(), convert::faces(&faces)?, reference.as_array());
    filled(py, (faces.count, blocks.len(), 3), |out| {
        selection::block_statistics(faces, &blocks, reference, n_threads, out);
        Ok(())
    })
}

#[pyfunction]
fn block_totals<'py>(
    total: &str,
    distances: PyReadonlyArray3<'py, f64>,
    kept: PyReadonlyArray2<bool>,
    floor: f64,
    n_threads: Threads,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let total = match total {
        "min" => Total::Min,
        "sum" => Total::Sum,
        "log_sum" => Total::LogSum,
        "votes" => Total::Votes,
        "points" => Total::Points,
        _ => return Err(PyValueError::new_err(format!("unknown total {total}"))),
    };
    let (py, distances, kept) = (distances.py(), distances.as_array(), kept.as_array());
    let (probes, _, people) = distances.dim();
    filled(py, (probes, people), |out| {
        fusion::total(total, distances, kept, floor, n_threads, out)
            .map_err(|error| PyValueError::new_err(error.to_string()))
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<ModularModel>()?;
    module.add_function(wrap_pyfunction!(mean_face, module)?)?;
    module.add_function(wrap_pyfunction!(block_statistics, module)?)?;
    module.add_function(wrap_pyfunction!(block_totals, module)?)
}
