//! Triangular factors, which halve the cost of applying a matrix to take a norm.

use std::iter::zip;

use ndarray::{Array2, ArrayView2, aview1, s};

use super::gram;

/// One column of a triangular matrix R.
pub struct Column {
    /// The column of the original matrix that it stands for.
    pub source: usize,
    /// Its entries down to the diagonal.
    pub values: Vec<f64>,
}

/// The columns of an upper-triangular R with ‖Rx′‖ = ‖Mx‖, where x′ is x in the columns' order.
///
/// M has full row rank, and its largest rows come first. Together with pivoting on columns, that
/// keeps each row's rounding error in proportion to that row (Cox and Higham 1998), which matters
/// because the rows of a whitening matrix differ by orders of magnitude.
pub fn triangularize(matrix: ArrayView2<f64>) -> Vec<Column> {
    let dot = |a: &[f64], b: &[f64]| aview1(a).dot(&aview1(b));
    let columns = matrix.columns().into_iter().enumerate();
    let mut columns: Vec<_> = columns
        .map(|(source, values)| Column {
            source,
            values: values.to_vec(),
        })
        .collect();

    for row in 0..matrix.nrows() {
        let rest = &mut columns[row..];
        let squares = rest
            .iter()
            .map(|column| dot(&column.values[row..], &column.values[row..]));
        let (largest, square) = squares
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .expect("no more rows than columns");
        rest.swap(0, largest);

        let (pivot, others) = rest.split_first_mut().expect("no more rows than columns");
        let mut mirror = pivot.values.split_off(row);
        let diagonal = -square.sqrt().copysign(mirror[0]);
        pivot.values.push(diagonal);
        mirror[0] -= diagonal;
        for other in others {
            let below = &mut other.values[row..];
            let along = dot(&mirror, below) / (diagonal * mirror[0]);
            zip(below, &mirror).for_each(|(value, mirror)| *value += along * mirror);
        }
    }
    columns
}

/// An upper-triangular T with TGTᵀ = I, for a positive definite G.
pub fn inverse_cholesky(gram: ArrayView2<f64>) -> Array2<f64> {
    let size = gram.nrows();
    let mut matrix = gram.as_standard_layout().into_owned();
    let mut rows = matrix.as_slice_mut().expect("a new array");
    // Elimination from the last row up. T takes over each column that G is done with.
    for last in (0..size).rev() {
        let pivot = rows.split_off_mut(last * size..).expect("a square");
        let scale = pivot[last].sqrt().recip();
        pivot[last] = 1.0;
        pivot.iter_mut().for_each(|value| *value *= scale);
        for (row, along) in zip(rows.chunks_exact_mut(size), &*pivot) {
            row[last] = 0.0;
            zip(row, &*pivot).for_each(|(value, pivot)| *value -= along * pivot);
        }
        pivot[..last].fill(0.0);
    }
    matrix
}

/// [`inverse_cholesky`] by matrix products. It is faster for a large G, and loses more digits.
pub fn inverse_cholesky_by_halves(matrix: ArrayView2<f64>) -> Array2<f64> {
    if matrix.nrows() <= 48 {
        return inverse_cholesky(matrix);
    }
    let half = matrix.nrows() / 2;
    let lower = inverse_cholesky_by_halves(matrix.slice(s![half.., half..]));
    let along = matrix.slice(s![..half, half..]).dot(&lower.t());
    let rest = &matrix.slice(s![..half, ..half]) - gram(along.view());
    let upper = inverse_cholesky_by_halves(rest.view());
    let mut t = Array2::zeros(matrix.dim());
    t.slice_mut(s![..half, half..])
        .assign(&-upper.dot(&along).dot(&lower));
    t.slice_mut(s![..half, ..half]).assign(&upper);
    t.slice_mut(s![half.., half..]).assign(&lower);
    t
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, array};

    use super::*;

    #[test]
    fn inverse_factors_whiten() {
        let mut rng = fastrand::Rng::with_seed(10);
        for size in [0, 1, 48, 101] {
            let matrix = gram(Array2::from_shape_simple_fn((size, 200), || rng.f64()).view());
            for invert in [inverse_cholesky, inverse_cholesky_by_halves] {
                let t = invert(matrix.view());
                let error = t.dot(&matrix).dot(&t.t()) - Array2::<f64>::eye(size);
                assert!(error.abs().sum() < 1e-9);
            }
        }
    }

    #[test]
    fn norms_are_kept() {
        let matrix = array![
            [1.0, -90.0, 40.0, 0.0],
            [2.0, 0.0, 3.0, -1.0],
            [0.1, 0.2, 0.0, 0.3]
        ];
        let x = array![0.5, -1.0, 2.0, 7.0];
        let mut product = Array1::<f64>::zeros(3);
        for (index, column) in triangularize(matrix.view()).iter().enumerate() {
            assert_eq!(column.values.len(), 3.min(index + 1));
            zip(&mut product, &column.values)
                .for_each(|(sum, value)| *sum += value * x[column.source]);
        }
        assert!((product.pow2().sum() / matrix.dot(&x).pow2().sum() - 1.0).abs() < 1e-14);
    }
}
