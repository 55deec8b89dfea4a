//! Conversions that the bindings share.

use std::num::NonZeroUsize;

use borsh::{BorshDeserialize, BorshSerialize};
use ndarray::{ArrayViewMut, Dimension, IntoDimension};
use numpy::{Element, PyArray, PyArrayMethods, PyReadonlyArray3};
use pyo3::exceptions::{PyArithmeticError, PyInterruptedError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::VERSION;
use crate::error::Error;
use crate::faces::{Block, Faces};
use crate::threads::Threads;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Cancelled => PyInterruptedError::new_err(error.to_string()),
            Error::Decomposition(_) => PyArithmeticError::new_err(error.to_string()),
        }
    }
}

/// From `n_threads`: a count, or `None` for the default.
impl FromPyObject<'_, '_> for Threads {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let count = value.extract::<Option<NonZeroUsize>>().map_err(|_| {
            PyValueError::new_err(format!(
                "n_threads must be None or a whole number, 1 or more; got {value:?}."
            ))
        });
        Ok(Self::new(count?))
    }
}

/// From `(top, left, height, width)`.
impl FromPyObject<'_, '_> for Block {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (top, left, height, width) = value.extract()?;
        Ok(Self {
            top,
            left,
            height,
            width,
        })
    }
}

pub fn faces<'a>(stack: &'a PyReadonlyArray3<u8>) -> PyResult<Faces<'a>> {
    Faces::new(stack.as_array()).ok_or_else(|| PyValueError::new_err("faces must be in C order"))
}

/// Each person's images, from the number of each image's person.
pub fn by_person(people: &[usize]) -> Vec<Vec<usize>> {
    let mut images = vec![Vec::new(); people.iter().max().map_or(0, |last| last + 1)];
    for (image, &person) in people.iter().enumerate() {
        images[person].push(image);
    }
    images
}

/// A new array of `shape`, which `fill` writes with the GIL released. NumPy allocates it, since it
/// asks for huge pages.
pub fn filled<'py, T: Element, D: Dimension>(
    py: Python<'py>,
    shape: impl IntoDimension<Dim = D>,
    fill: impl FnOnce(ArrayViewMut<T, D>) -> PyResult<()> + Send,
) -> PyResult<Bound<'py, PyArray<T, D>>> {
    let array = PyArray::zeros(py, shape, false);
    let mut borrowed = array.readwrite();
    let view = borrowed.as_array_mut();
    py.detach(|| fill(view))?;
    Ok(array)
}

/// What `__reduce__` returns: the class, and the bytes that its constructor takes.
pub type Reduced<'py> = (Bound<'py, PyAny>, (Bound<'py, PyBytes>,));

pub fn reduce<'py>(
    object: &Bound<'py, PyAny>,
    model: &(impl BorshSerialize + Sync),
) -> PyResult<Reduced<'py>> {
    let state = object.py().detach(|| borsh::to_vec(&(VERSION, model)))?;
    Ok((
        object.get_type().into_any(),
        (PyBytes::new(object.py(), &state),),
    ))
}

pub fn restore<T: BorshDeserialize + Send>(py: Python<'_>, mut state: &[u8]) -> PyResult<T> {
    let version = String::deserialize(&mut state)?;
    if version != VERSION {
        let problem = format!(
            "This model was pickled by occluface {version}, and this is {VERSION}: fit it again."
        );
        return Err(PyValueError::new_err(problem));
    }
    Ok(py.detach(|| borsh::from_slice(state))?)
}
