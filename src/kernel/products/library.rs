//! Products with the 8-bit dot-product instructions of VNNI and Arm, through `rten-gemm`.

use std::iter::zip;
use std::sync::LazyLock;

use ndarray::Array2;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};

use rten_tensor::{Matrix, MatrixLayout, NdTensorView};

use crate::threads::Threads;

fn executor() -> GemmExecutor<u8, i8, i32> {
    GemmExecutor::new()
}

/// Rows in the layout of the library's kernel for this CPU.
pub struct Packed(PackedBMatrix<i8>);

impl Packed {
    /// `rows` lie end to end, each `width` pixels long.
    pub fn new(rows: &[u8], width: usize) -> Self {
        // The instructions take one side signed. A zero point of −128 undoes the shift.
        let signed: Vec<i8> = rows.iter().map(|&pixel| (pixel ^ 0x80) as i8).collect();
        let zero_point = &vec![i8::MIN; rows.len() / width];
        let matrix = NdTensorView::from_data([zero_point.len(), width], signed.as_slice());
        let packed =
            executor().prepack_b_quantized(matrix.transposed(), QuantParams { zero_point });
        Self(packed.expect("one zero point a row"))
    }

    /// The products of the rows of `probes` with the stored rows, probe by probe.
    fn multiply(&self, probes: Matrix<u8>) -> Vec<i32> {
        let mut products = vec![0; probes.rows() * self.0.cols()];
        let (probes, stored) = (GemmInputA::Unpacked(probes), GemmInputB::Packed(&self.0));
        Threads::ONE
            .confine(|| executor().gemm(&mut products, probes, stored, GemmOptions::default()))
            .expect("rows of one length");
        products
    }

    /// Adds the products of the stored rows and the probes to `tiles`, each of shape (the first rows,
    /// some probes). The probes start `stride` apart in `probes`.
    pub fn add_products(&self, probes: &[u8], stride: usize, tiles: &mut [Array2<f64>]) {
        let count = tiles.iter().map(|tile| tile.ncols()).sum();
        let probes = Matrix::from_slice_with_strides([count, self.0.rows()], probes, [stride, 1]);
        let products = self.multiply(probes.expect("rows of one length"));
        let columns = tiles.iter_mut().flat_map(|tile| tile.columns_mut());
        for (column, products) in zip(columns, products.chunks_exact(self.0.cols())) {
            zip(column, products).for_each(|(sum, &product)| *sum += f64::from(product));
        }
    }

    /// The rows again. The layout is the library's secret, so this multiplies by the identity.
    pub fn unpack(&self) -> Vec<u8> {
        let (width, count) = (self.0.rows(), self.0.cols());
        let mut identity = vec![0; width * width];
        identity
            .iter_mut()
            .step_by(width + 1)
            .for_each(|one| *one = 1);
        let columns = self.multiply(Matrix::from_data([width, width], identity.as_slice()));
        let row = |row: usize| {
            columns[row..]
                .iter()
                .step_by(count)
                .map(|&pixel| pixel as u8)
        };
        (0..count).flat_map(row).collect()
    }
}

/// Whether the library is exact on this CPU: without dot-product instructions it saturates
/// silently. Its own word is checked once, on extreme pixels and with partial tiles.
pub fn is_exact() -> bool {
    static EXACT: LazyLock<bool> = LazyLock::new(|| !executor().may_saturate() && passes_check());
    *EXACT
}

fn passes_check() -> bool {
    const COUNT: usize = 35;
    const WIDTH: usize = 96;
    let pixel = |index: usize| match index / WIDTH % 3 {
        0 => u8::MAX,
        1 => u8::MIN,
        _ => (index * index % 251) as u8,
    };
    let rows: Vec<u8> = (0..COUNT * WIDTH).map(pixel).collect();
    let views: Vec<&[u8]> = rows.chunks(WIDTH).collect();
    let (mut found, mut expected) = ([Array2::zeros((COUNT, COUNT))], vec![0.0; COUNT * COUNT]);
    Packed::new(&rows, WIDTH).add_products(&rows, WIDTH, &mut found);
    super::portable::add_products(&rows, &views, &mut expected);
    found[0].iter().eq(&expected)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_check_passes_exactly_where_the_library_does_not_saturate() {
        assert_eq!(passes_check(), !executor().may_saturate());
    }
}
