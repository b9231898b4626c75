//! Values that cross as plain dicts, lists and numbers, in the shape that serde derives for them.

use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Arrays and Python objects cannot be plain, so a record that holds one derives `FromPyObject`.
pub struct Plain<T>(pub T);

impl<'py, T: DeserializeOwned> FromPyObject<'_, 'py> for Plain<T> {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(pythonize::depythonize(&value)?))
    }
}

impl<'py, T: Serialize> IntoPyObject<'py> for Plain<T> {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        Ok(pythonize::pythonize(py, &self.0)?)
    }
}
