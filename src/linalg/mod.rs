//! Eigen-decompositions of symmetric matrices, and what is made of them.

pub mod lapack;
pub mod triangular;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use ndarray_linalg::{EighInto, UPLO};

use crate::error::Result;

/// Eigenvalues, the largest first, and a unit eigenvector for each as a row.
pub struct Eigen {
    pub values: Array1<f64>,
    pub vectors: Array2<f64>,
}

impl Eigen {
    /// Decomposes a symmetric matrix. Each vector's largest entry is positive, so that the result
    /// does not depend on the LAPACK.
    pub fn new(matrix: Array2<f64>) -> Result<Self> {
        if matrix.is_empty() {
            return Ok(Self {
                values: Array1::zeros(0),
                vectors: matrix,
            });
        }
        let (values, columns) = matrix.eigh_into(UPLO::Lower)?;
        let mut vectors = columns
            .t()
            .slice(s![..;-1, ..])
            .as_standard_layout()
            .into_owned();
        for mut vector in vectors.outer_iter_mut() {
            let largest = vector.fold(
                0.0_f64,
                |most, &x| if x.abs() > most.abs() { x } else { most },
            );
            vector *= largest.signum();
        }
        Ok(Self {
            values: values.slice_move(s![..;-1]),
            vectors,
        })
    }

    /// Drops the eigenvalues that rounding error could have made of zero. `scale` is the size of
    /// the numbers that the matrix was computed from, if above its largest eigenvalue.
    pub fn above_noise(self, scale: f64) -> Self {
        let largest = self.values.first().map_or(scale, |value| value.max(scale));
        let noise = self.values.len() as f64 * f64::EPSILON * largest;
        let rank = self
            .values
            .iter()
            .take_while(|&&value| value > noise)
            .count();
        Self {
            values: self.values.slice_move(s![..rank]),
            vectors: self.vectors.slice_move(s![..rank, ..]),
        }
    }

    /// T = Λ^(−½)Vᵀ. If the matrix was WWᵀ, the rows of TW are an orthonormal basis of W's rows.
    ///
    /// Applying T and squaring keeps the accuracy that the pseudo-inverse TᵀT would lose.
    pub fn whitening(self) -> Array2<f64> {
        self.vectors / self.values.mapv(f64::sqrt).insert_axis(Axis(1))
    }
}

/// An upper-triangular T with TGTᵀ = I, if the Gram matrix G is far from singular. Every eigenvalue
/// would then be kept, and T serves as [`Eigen::whitening`] does, at a fraction of its cost.
pub fn full_rank_whitening(gram: ArrayView2<f64>) -> Option<Array2<f64>> {
    const WELL_CONDITIONED: f64 = 1e10;
    let t = triangular::inverse_cholesky_by_halves(gram);
    // This is at least the condition number, or else NaN.
    let condition = gram.diag().sum() * t.fold(0.0, |sum, value| sum + value * value);
    (condition < WELL_CONDITIONED).then_some(t)
}

/// G⁺·`right`, for a Gram matrix G.
pub fn solve(gram: Array2<f64>, right: ArrayView2<f64>) -> Result<Array2<f64>> {
    let apply = |t: &Array2<f64>, right: ArrayView2<f64>| t.t().dot(&t.dot(&right));
    if let Some(t) = full_rank_whitening(gram.view()) {
        let rough = apply(&t, right);
        let residual = &right - gram.dot(&rough);
        return Ok(rough + apply(&t, residual.view()));
    }
    Ok(apply(
        &Eigen::new(gram)?.above_noise(0.0).whitening(),
        right,
    ))
}

/// The product of `rows` with its transpose. Only one half is multiplied.
pub fn gram(rows: ArrayView2<f64>) -> Array2<f64> {
    const BAND: usize = 96;
    let mut gram = Array2::zeros((rows.nrows(), rows.nrows()));
    for (index, band) in rows.axis_chunks_iter(Axis(0), BAND).enumerate() {
        let (start, end) = (index * BAND, index * BAND + band.nrows());
        let products = band.dot(&rows.slice(s![..end, ..]).t());
        gram.slice_mut(s![..end, start..end]).assign(&products.t());
        gram.slice_mut(s![start..end, ..end]).assign(&products);
    }
    gram
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::bindings::link_lapack_for_tests;

    #[test]
    fn eigenvalues_descend_and_signs_are_fixed() {
        link_lapack_for_tests();
        let eigen = Eigen::new(array![[34.0, -12.0], [-12.0, 41.0]]).unwrap();
        assert!((eigen.values - array![50.0, 25.0]).abs().sum() < 1e-12);
        assert!(
            (eigen.vectors - array![[-0.6, 0.8], [0.8, 0.6]])
                .abs()
                .sum()
                < 1e-12
        );
    }

    #[test]
    fn a_gram_matrix_of_several_bands_is_whole() {
        let rows =
            Array2::from_shape_fn((200, 3), |(row, column)| (row * (column + 7) % 11) as f64);
        assert_eq!(gram(rows.view()), rows.dot(&rows.t()));
    }

    #[test]
    fn whitening_gives_an_orthonormal_basis_of_dependent_rows() {
        link_lapack_for_tests();
        let rows = array![
            [1.0, 2.0, 3.0],
            [2.0, 4.0, 6.0],
            [0.0, 0.0, 0.0],
            [5.0, 1.0, 0.0]
        ];
        let whitening = Eigen::new(rows.dot(&rows.t()))
            .unwrap()
            .above_noise(0.0)
            .whitening();
        let basis = whitening.dot(&rows);
        assert_eq!(basis.nrows(), 2);
        assert!((basis.dot(&basis.t()) - Array2::<f64>::eye(2)).abs().sum() < 1e-12);
    }
}
