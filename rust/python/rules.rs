//! Features as plain tuples, which is how they cross to Python and back.

use std::sync::Arc;

use numpy::PyReadonlyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::{FromPyObject, Py, PyAny, PyResult, Python};

use crate::feature::{Bound, Condition, Curve, Feature, Test};

/// Column, lower end, upper end, category codes, whether those are excluded, whether missing passes.
/// With codes, the ends are ignored.
type ConditionTuple = (usize, (f64, bool), (f64, bool), Option<Vec<u32>>, bool, bool);

/// Conditions, factors and a curve.
pub type FeatureTuple<C> = (Vec<ConditionTuple>, Vec<usize>, Option<C>);

/// A wave's terms and phase, or the values of a feature that Python computed.
#[derive(FromPyObject)]
pub enum CurveArg<'py> {
    Wave(Vec<(usize, f64)>, f64),
    Given(PyReadonlyArray1<'py, f64>),
}

/// A feature that Python drew goes back as the object that it was.
pub fn to_tuple(py: Python<'_>, feature: &Feature) -> PyResult<FeatureTuple<Py<PyAny>>> {
    let conditions = feature.conditions.iter().map(|&Condition { column, ref test, missing }| {
        let (low, high, codes) = match test {
            Test::Between { low, high } => (*low, *high, None),
            Test::In(codes) | Test::NotIn(codes) => {
                (Bound::LOWEST, Bound::HIGHEST, Some(codes.clone()))
            }
        };
        (
            column,
            (low.value, low.closed),
            (high.value, high.closed),
            codes,
            matches!(test, Test::NotIn(_)),
            missing,
        )
    });
    let curve = feature.curve.as_deref().map(|curve| match curve {
        Curve::Wave { terms, phase } => (terms, phase).into_py_any(py),
        Curve::Given { handle, .. } => handle.downcast_ref::<Py<PyAny>>().into_py_any(py),
    });
    Ok((conditions.collect(), feature.factors.clone(), curve.transpose()?))
}

pub fn from_tuple((conditions, factors, curve): FeatureTuple<CurveArg>) -> Feature {
    let bound = |(value, closed)| Bound { value, closed };
    let conditions = conditions.into_iter().map(|(column, low, high, codes, excluded, missing)| {
        let test = match codes {
            None => Test::Between { low: bound(low), high: bound(high) },
            Some(codes) if excluded => Test::NotIn(codes),
            Some(codes) => Test::In(codes),
        };
        Condition { column, test, missing }
    });
    let curve = curve.map(|curve| match curve {
        CurveArg::Wave(terms, phase) => Curve::Wave { terms, phase },
        CurveArg::Given(values) => {
            Curve::Given { values: values.as_array().to_vec(), handle: Box::new(()) }
        }
    });
    Feature { conditions: conditions.collect(), factors, curve: curve.map(Arc::new) }
}
