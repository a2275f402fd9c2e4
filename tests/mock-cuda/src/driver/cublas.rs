//! The strided, batched products of cuBLAS. An error is a code of the driver, which is not 0 either.

use super::stream::Work;
use super::{Driver, Out, count};
use crate::fault::{Result, require};
use crate::memory::Heap;

#[derive(Default)]
pub struct Handle {
    stream: usize,
    has_workspace: bool,
    is_pedantic: bool,
}

/// A matrix by columns.
#[derive(Clone, Copy)]
struct Matrix {
    address: u64,
    is_transposed: bool,
    leading: i32,
    batch_stride: i64,
}

/// `C = αAB + βC`, on floats of `size` bytes.
#[derive(Clone)]
pub struct Product {
    size: usize,
    /// The batch, m, n and k.
    extents: [i32; 4],
    scales: [f64; 2],
    matrices: [Matrix; 3],
}

impl Matrix {
    fn entry(&self, size: usize, item: i32, row: i32, column: i32) -> u64 {
        let (fast, slow) = if self.is_transposed { (column, row) } else { (row, column) };
        let [item, fast, slow, leading] = [item, fast, slow, self.leading].map(i64::from);
        self.address
            .wrapping_add_signed((item * self.batch_stride + slow * leading + fast) * size as i64)
    }
}

impl Product {
    /// Where an input is uninitialised, so is the result: cuBLAS runs after a kernel that failed too.
    pub fn run(&self, heap: &mut Heap) -> Result {
        let Self { size, extents: [batch, m, n, k], scales: [alpha, beta], matrices: [a, b, c] } =
            *self;
        let read = |heap: &mut Heap, address: u64| -> Result<Option<f64>> {
            require!(
                address.is_multiple_of(size as u64),
                MisalignedAddress,
                "a matrix is misaligned"
            );
            heap.find(address, size)?;
            let wide = |bytes: &[u8]| bytes.try_into().map(f64::from_le_bytes);
            let narrow =
                |bytes: &[u8]| bytes.try_into().map(|bytes| f32::from_le_bytes(bytes).into());
            Ok(heap.read(address, size).ok().and_then(|bytes| wide(bytes).or(narrow(bytes)).ok()))
        };
        let pairs =
            |outer: i32, inner: i32| (0..outer).flat_map(move |i| (0..inner).map(move |j| (i, j)));
        for item in 0..batch {
            let rows: Result<Option<Vec<_>>> =
                pairs(m, k).map(|(i, at)| read(heap, a.entry(size, item, i, at))).collect();
            let columns: Result<Option<Vec<_>>> =
                pairs(n, k).map(|(j, at)| read(heap, b.entry(size, item, at, j))).collect();
            let factors = rows?.zip(columns?);
            for (i, j) in pairs(m, n) {
                let address = c.entry(size, item, i, j);
                let old = if beta == 0.0 { Some(0.0) } else { read(heap, address)? };
                let Some(((rows, columns), old)) = factors.as_ref().zip(old) else {
                    let (memory, range) = heap.find(address, size)?;
                    memory.defined[range].fill(0);
                    continue;
                };
                let line = |at: i32| at as usize * k as usize..(at as usize + 1) * k as usize;
                let sum: f64 =
                    rows[line(i)].iter().zip(&columns[line(j)]).map(|(a, b)| a * b).sum();
                match alpha * sum + beta * old {
                    new if size == 4 => heap.write(address, &(new as f32).to_le_bytes())?,
                    new => heap.write(address, &new.to_le_bytes())?,
                }
            }
        }
        Ok(())
    }
}

impl Driver {
    fn multiply(&mut self, product: Product) -> Result {
        let Product { extents: extents @ [batch, m, n, k], matrices: [a, b, c], .. } = product;
        require!(extents.iter().all(|&extent| extent >= 0), InvalidValue, "a negative extent");
        for (matrix, rows, columns) in [(a, m, k), (b, k, n), (c, m, n)] {
            let least = if matrix.is_transposed { columns } else { rows };
            require!(
                matrix.leading >= least.max(1),
                InvalidValue,
                "a leading dimension is too small"
            );
        }
        require!(batch <= 1 || c.batch_stride != 0, InvalidValue, "the results overlap");
        require!(self.cublas.is_pedantic, InvalidValue, "the default mode may round to fewer bits");
        require!(
            self.cublas.has_workspace,
            InvalidValue,
            "with no workspace, a graph would allocate"
        );
        count(|counts| &mut counts.products);
        self.submit(self.cublas.stream, Work::Product(product))
    }
}

macro_rules! products {
    ($($name:ident: $float:ty),*) => {exports! {$(
        current fn $name(
            driver, _handle: usize, a_op: u32, b_op: u32, m: i32, n: i32, k: i32, alpha: &$float,
            a: u64, lda: i32, a_stride: i64, b: u64, ldb: i32, b_stride: i64, beta: &$float,
            c: u64, ldc: i32, c_stride: i64, batch: i32,
        ) {
            let matrices = [(a, a_op, lda, a_stride), (b, b_op, ldb, b_stride), (c, 0, ldc, c_stride)]
                .map(|(address, op, leading, batch_stride)| {
                    Matrix { address, is_transposed: op != 0, leading, batch_stride }
                });
            let scales = [*alpha, *beta].map(f64::from);
            driver.multiply(Product { size: size_of::<$float>(), extents: [batch, m, n, k], scales, matrices })
        }
    )*}};
}

products!(cublasSgemmStridedBatched: f32, cublasDgemmStridedBatched: f64);

exports! {
    current fn cublasCreate_v2(driver, handle: Out<usize>) {
        driver.not_capturing()?;
        handle.set(1)
    }

    // It "unconditionally resets the cuBLAS library workspace".
    current fn cublasSetStream_v2(driver, _handle: usize, stream: usize) {
        (driver.cublas.stream, driver.cublas.has_workspace) = (stream, false);
        Ok(())
    }

    current fn cublasSetWorkspace_v2(driver, _handle: usize, address: u64, bytes: usize) {
        require!(address.is_multiple_of(256), InvalidValue, "the workspace is misaligned");
        driver.heap.find(address, bytes)?;
        driver.cublas.has_workspace = true;
        Ok(())
    }

    current fn cublasSetMathMode(driver, _handle: usize, mode: u32) {
        driver.cublas.is_pedantic = mode == 2;
        Ok(())
    }
}
