//! NumPy arrays as a [`Table`], without a copy.

use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::data::{Dense, Sparse, Table};

pub type Floats<'py> = PyReadonlyArray1<'py, f64>;
pub type Codes<'py> = PyReadonlyArray1<'py, u32>;

/// A contiguous array, or the compressed columns of a sparse one.
#[derive(FromPyObject)]
pub enum TableArg<'py> {
    #[pyo3(from_item_all)]
    Double { values: PyReadonlyArray2<'py, f64> },
    #[pyo3(from_item_all)]
    Single { values: PyReadonlyArray2<'py, f32> },
    #[pyo3(from_item_all)]
    Sparse {
        starts: PyReadonlyArray1<'py, u64>,
        rows: Codes<'py>,
        values: Floats<'py>,
        n_rows: usize,
    },
}

impl TableArg<'_> {
    pub fn borrow(&self) -> PyResult<Table<'_>> {
        Ok(match self {
            Self::Double { values } => {
                Table::double(dense(values)?, values.shape()[0], values.shape()[1])
            }
            Self::Single { values } => {
                Table::single(dense(values)?, values.shape()[0], values.shape()[1])
            }
            Self::Sparse { starts, rows, values, n_rows } => {
                let columns = Sparse {
                    starts: starts.as_slice()?.into(),
                    rows: rows.as_slice()?.into(),
                    values: values.as_slice()?.into(),
                };
                Table::sparse(columns, *n_rows)?
            }
        })
    }
}

fn dense<'a, T: Element + Clone>(array: &'a PyReadonlyArray2<'_, T>) -> PyResult<Dense<'a, T>> {
    Ok(Dense { values: array.as_slice()?.into(), by_rows: !array.is_fortran_contiguous() })
}
