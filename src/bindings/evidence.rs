//! Bindings of the default method.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use ndarray::{Array2, Array3};
use numpy::{IntoPyArray, PyArray2, PyArray3, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::{PyKeyError, PyValueError};
use pyo3::prelude::*;

use crate::evidence::{
    BLOCK_ROWS, BLOCKS, CHANNELS, COLUMNS, FIELD_HEIGHT, FIELD_WIDTH, FRAMINGS, Face, HEIGHT,
    Index, Options, Person, Problem, Scale, Template, WIDTH, describe, directions, search,
};
use crate::kernel::Simd;
use crate::threads::Threads;

type Picture<'py> = PyReadonlyArray2<'py, u8>;

/// `work` on each picture at the method's size, with the GIL released. It is also given the
/// threads that it may use itself: all of them for a lone picture.
fn map_faces<T: Send>(
    py: Python<'_>,
    pictures: &[Picture<'_>],
    threads: Threads,
    work: impl Fn(&Face, Threads) -> T + Sync,
) -> PyResult<Vec<T>> {
    let views: Vec<_> = pictures.iter().map(Picture::as_array).collect();
    let inner = if views.len() == 1 {
        threads
    } else {
        Threads::ONE
    };
    let results = py.detach(|| {
        threads.map(&views, |view| {
            let pixels = view.as_standard_layout();
            Some(work(&Face::new(pixels.as_slice()?, view.ncols())?, inner))
        })
    });
    let results: Option<Vec<T>> = results.into_iter().collect();
    results.ok_or_else(|| PyValueError::new_err("A face must have at least one pixel."))
}

fn on_face<T: Send>(
    py: Python<'_>,
    picture: Picture<'_>,
    work: impl Fn(&Face) -> T + Sync,
) -> PyResult<T> {
    Ok(map_faces(py, &[picture], Threads::ONE, |face, _| work(face))?.remove(0))
}

fn to_table<T: numpy::Element + Clone>(
    py: Python<'_>,
    rows: Vec<Vec<T>>,
    width: usize,
) -> Bound<'_, PyArray2<T>> {
    let table = Array2::from_shape_vec((rows.len(), width), rows.concat());
    table.expect("the rows are of one width").into_pyarray(py)
}

fn problem_name(problem: Problem) -> &'static str {
    match problem {
        Problem::Flat => "flat",
        Problem::Blurred => "blurred",
        Problem::Noise => "noise",
        Problem::Faceless => "faceless",
    }
}

/// Each face's template, as a row of bytes.
#[pyfunction]
fn make_templates<'py>(
    py: Python<'py>,
    faces: Vec<Picture<'py>>,
    n_threads: Threads,
) -> PyResult<Bound<'py, PyArray2<u8>>> {
    let template = |face: &Face, _| Template::new(Simd::active(), face).to_bytes();
    Ok(to_table(
        py,
        map_faces(py, &faces, n_threads, template)?,
        Template::BYTES,
    ))
}

/// The name of what makes a face unfit to enrol, if anything.
#[pyfunction]
fn enrolment_problem(py: Python<'_>, face: Picture<'_>) -> PyResult<Option<&'static str>> {
    let problem = on_face(py, face, |face| Problem::of_enrolment(Simd::active(), face))?;
    Ok(problem.map(problem_name))
}

/// The eyes, as (x, y), of a face that is framed about as an aligned one.
#[pyfunction]
fn locate_eyes(py: Python<'_>, face: Picture<'_>) -> PyResult<[[f32; 2]; 2]> {
    on_face(py, face, |face| {
        crate::evidence::locate_eyes(Simd::active(), face)
    })
}

/// What the shipped statistics are made from: a face's pooled directions before whitening, and
/// its coarse template.
#[pyfunction]
fn statistics_sample<'py>(
    py: Python<'py>,
    face: Picture<'py>,
) -> PyResult<(Bound<'py, PyArray3<f32>>, Vec<u8>)> {
    let simd = Simd::active();
    let (pooled, template) = on_face(py, face, |face| {
        let coarse = Template::of_field(simd, &describe(simd, face, Scale::Coarse));
        (directions(simd, face, Scale::Fine), coarse.to_bytes())
    })?;
    let shape = (FIELD_HEIGHT, CHANNELS, FIELD_WIDTH);
    let pooled = Array3::from_shape_fn(shape, |(y, channel, x)| pooled[y][channel][x]);
    Ok((pooled.into_pyarray(py), template))
}

/// People, their scores, the best one's block shares and best image, and the probe's problem.
type Found<'py> = (
    Vec<i64>,
    Vec<f32>,
    Bound<'py, PyArray2<f32>>,
    usize,
    Option<&'static str>,
);

/// The enrolled people of the default method.
///
/// A search works on a snapshot, so it never waits for a change nor holds one up. The lock is held
/// only together with the GIL, which `fork` needs too, so no child inherits it locked.
#[pyclass(frozen, name = "Index", module = "occluface._core")]
struct PyIndex(Mutex<Arc<Index>>);

impl PyIndex {
    fn with<T>(&self, work: impl FnOnce(&mut Arc<Index>) -> T) -> T {
        work(&mut self.0.lock().expect("nothing panics under the lock"))
    }

    fn snapshot(&self) -> Arc<Index> {
        self.with(|index| index.clone())
    }
}

#[pymethods]
impl PyIndex {
    #[new]
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn __len__(&self) -> usize {
        self.with(|index| index.count())
    }

    /// Adds or replaces the people named, one for each row of `templates`.
    fn put(
        &self,
        py: Python<'_>,
        people: Vec<i64>,
        templates: PyReadonlyArray2<'_, u8>,
        n_threads: Threads,
    ) -> PyResult<()> {
        if templates.shape() != [people.len(), Template::BYTES] {
            return Err(PyValueError::new_err(format!(
                "Got templates of shape {:?}, where {} rows of {} bytes were needed.",
                templates.shape(),
                people.len(),
                Template::BYTES
            )));
        }
        let mut rows_of: BTreeMap<i64, Vec<_>> = BTreeMap::new();
        for (&number, row) in people.iter().zip(templates.as_slice()?.as_chunks().0) {
            rows_of.entry(number).or_default().push(row);
        }
        let simd = Simd::active();
        let people = py.detach(|| {
            n_threads.map(rows_of, |(number, rows)| {
                let templates = rows.into_iter().map(|row| Template::from_bytes(simd, row));
                (number, Person::new(simd, templates))
            })
        });
        self.with(|index| {
            for (number, person) in people {
                Arc::make_mut(index).put(simd, number, person);
            }
        });
        Ok(())
    }

    /// The arguments of the `put` that would make this index again.
    fn contents<'py>(&self, py: Python<'py>) -> (Vec<i64>, Bound<'py, PyArray2<u8>>) {
        let index = self.snapshot();
        let rows = index
            .templates()
            .map(|(number, template)| (number, template.to_bytes()));
        let (people, rows) = rows.unzip();
        (people, to_table(py, rows, Template::BYTES))
    }

    fn remove(&self, person: i64) -> PyResult<()> {
        let was_there = self.with(|index| Arc::make_mut(index).remove(person));
        was_there
            .then_some(())
            .ok_or_else(|| PyKeyError::new_err(person))
    }

    /// The `top` people most like each face, among all but `exclude`, or else `only` that one.
    #[expect(clippy::too_many_arguments)]
    fn search<'py>(
        &self,
        py: Python<'py>,
        faces: Vec<Picture<'py>>,
        register: bool,
        exhaustive: bool,
        top: usize,
        exclude: Option<i64>,
        only: Option<i64>,
        n_threads: Threads,
    ) -> PyResult<Vec<Found<'py>>> {
        let index = self.snapshot();
        let crowd = match only {
            Some(only) => index.only(only).ok_or_else(|| PyKeyError::new_err(only))?,
            None => index.all_but(exclude),
        };
        let found = map_faces(py, &faces, n_threads, |face, threads| {
            let options = Options {
                register,
                exhaustive,
                threads,
            };
            let ranking = search(Simd::active(), &crowd, face, options);
            let top = ranking.top(top).into_iter();
            let top = top
                .map(|place| (crowd.numbers[place], ranking.scores[place]))
                .unzip();
            (top, ranking.best, ranking.problem)
        })?;
        let found = found.into_iter().map(|((people, scores), best, problem)| {
            let (shares, image) = best.map_or(([0.0; BLOCKS], 0), |best| {
                (best.agreement.shares(), best.image)
            });
            let shares =
                Array2::from_shape_fn((BLOCK_ROWS, COLUMNS), |(y, x)| shares[y * COLUMNS + x]);
            (
                people,
                scores,
                shares.into_pyarray(py),
                image,
                problem.map(problem_name),
            )
        });
        Ok(found.collect())
    }

    /// Everyone's score for each face, in the order of their numbers.
    fn scores<'py>(
        &self,
        py: Python<'py>,
        faces: Vec<Picture<'py>>,
        register: bool,
        exhaustive: bool,
        n_threads: Threads,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let index = self.snapshot();
        let crowd = index.all_but(None);
        let rows = map_faces(py, &faces, n_threads, |face, threads| {
            let options = Options {
                register,
                exhaustive,
                threads,
            };
            let scores = search(Simd::active(), &crowd, face, options).scores;
            scores.into_iter().map(f64::from).collect()
        })?;
        Ok(to_table(py, rows, crowd.numbers.len()))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("FACE_SHAPE", (HEIGHT, WIDTH))?;
    module.add("TEMPLATE_BYTES", Template::BYTES)?;
    let framings = FRAMINGS.map(|it| (it.eye_distance, it.eye_row, it.stretch));
    module.add("FRAMINGS", framings)?;
    module.add_class::<PyIndex>()?;
    module.add_function(wrap_pyfunction!(make_templates, module)?)?;
    module.add_function(wrap_pyfunction!(enrolment_problem, module)?)?;
    module.add_function(wrap_pyfunction!(locate_eyes, module)?)?;
    module.add_function(wrap_pyfunction!(statistics_sample, module)?)
}
