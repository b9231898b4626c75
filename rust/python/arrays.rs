//! NumPy arrays as a [`Table`], without a copy.

use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::data::{Dense, Sparse, Table};

/// A contiguous array, or the column starts, rows, values and row count of a sparse one.
#[derive(FromPyObject)]
pub enum TableArg<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
    Sparse(
        PyReadonlyArray1<'py, u64>,
        PyReadonlyArray1<'py, u32>,
        PyReadonlyArray1<'py, f64>,
        usize,
    ),
}

impl TableArg<'_> {
    pub fn borrow(&self) -> PyResult<Table<'_>> {
        Ok(match self {
            Self::Double(array) => Table::double(dense(array)?, array.shape()[0], array.shape()[1]),
            Self::Single(array) => Table::single(dense(array)?, array.shape()[0], array.shape()[1]),
            Self::Sparse(starts, rows, values, n_rows) => {
                let (starts, rows) = (starts.as_slice()?.into(), rows.as_slice()?.into());
                Table::sparse(Sparse { starts, rows, values: values.as_slice()?.into() }, *n_rows)?
            }
        })
    }
}

fn dense<'a, T: Element + Clone>(array: &'a PyReadonlyArray2<'_, T>) -> PyResult<Dense<'a, T>> {
    Ok(Dense { values: array.as_slice()?.into(), by_rows: !array.is_fortran_contiguous() })
}
