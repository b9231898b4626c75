//! Models and their features, in the shape of the structs in `prl_rs._model`.

use std::sync::Arc;

use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use super::arrays::Floats;
use super::plain::Plain;
use crate::feature::{Bound as End, Condition, Curve, Feature, Ramp, Test};
use crate::model::{Model, Rule};

/// The labels of a set are the codes of its categories.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ConditionRecord {
    Interval { column: usize, low: Option<End>, high: Option<End>, or_missing: bool },
    Among { column: usize, labels: Vec<u32>, negated: bool, or_missing: bool },
    Missing { column: usize, negated: bool },
}

impl From<ConditionRecord> for Condition {
    fn from(record: ConditionRecord) -> Self {
        let set = |codes, negated| if negated { Test::NotIn(codes) } else { Test::In(codes) };
        match record {
            ConditionRecord::Interval { column, low, high, or_missing } => {
                let (low, high) = (low.unwrap_or(End::LOWEST), high.unwrap_or(End::HIGHEST));
                Self { column, test: Test::Between { low, high }, missing: or_missing }
            }
            ConditionRecord::Among { column, labels, negated, or_missing } => {
                Self { column, test: set(labels, negated), missing: or_missing }
            }
            // The core tests for a missing value with an empty set.
            ConditionRecord::Missing { column, negated } => {
                Self { column, test: set(Vec::new(), negated), missing: !negated }
            }
        }
    }
}

impl From<Condition> for ConditionRecord {
    fn from(Condition { column, test, missing: or_missing }: Condition) -> Self {
        let negated = matches!(test, Test::NotIn(_));
        let finite = |end: End| end.value.is_finite().then_some(end);
        match test {
            Test::Between { low, high } => {
                Self::Interval { column, low: finite(low), high: finite(high), or_missing }
            }
            Test::In(labels) | Test::NotIn(labels) if labels.is_empty() => {
                Self::Missing { column, negated }
            }
            Test::In(labels) | Test::NotIn(labels) => {
                Self::Among { column, labels, negated, or_missing }
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum FeatureRecord {
    Product { conditions: Vec<ConditionRecord>, factors: Vec<usize>, ramps: Vec<Ramp> },
    Wave { terms: Vec<(usize, f64)>, phase: f64 },
}

/// A feature that is written in Python, and its value on each row.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Computed<'py> {
    source: Py<PyAny>,
    values: Floats<'py>,
}

impl Computed<'_> {
    pub fn into_curve(self) -> Curve {
        Curve::Given { values: self.values.as_array().to_vec(), handle: Box::new(self.source) }
    }
}

#[derive(FromPyObject)]
pub enum FeatureArg<'py> {
    BuiltIn(Plain<FeatureRecord>),
    Computed(Computed<'py>),
}

impl FeatureArg<'_> {
    pub fn build(self) -> Feature {
        let curve = match self {
            Self::BuiltIn(Plain(FeatureRecord::Product { conditions, factors, ramps })) => {
                let conditions = conditions.into_iter().map(Condition::from).collect();
                return Feature { conditions, ramps, factors, curve: None };
            }
            Self::BuiltIn(Plain(FeatureRecord::Wave { terms, phase })) => {
                Curve::Wave { terms, phase }
            }
            Self::Computed(computed) => computed.into_curve(),
        };
        Feature { curve: Some(Arc::new(curve)), ..Feature::default() }
    }
}

/// A feature that Python drew goes back as the object that it was.
#[derive(IntoPyObject)]
pub enum FoundFeature {
    BuiltIn(Plain<FeatureRecord>),
    Custom { kind: &'static str, source: Option<Py<PyAny>> },
}

impl FoundFeature {
    fn of(py: Python<'_>, feature: &Feature) -> Self {
        let Feature { conditions, ramps, factors, curve } = feature.clone();
        match curve.as_deref() {
            None => {
                let conditions = conditions.into_iter().map(ConditionRecord::from).collect();
                Self::BuiltIn(Plain(FeatureRecord::Product { conditions, factors, ramps }))
            }
            Some(Curve::Wave { terms, phase }) => {
                Self::BuiltIn(Plain(FeatureRecord::Wave { terms: terms.clone(), phase: *phase }))
            }
            Some(Curve::Given { handle, .. }) => {
                let source = handle.downcast_ref::<Py<PyAny>>();
                Self::Custom { kind: "custom", source: source.map(|source| source.clone_ref(py)) }
            }
        }
    }
}

/// `weights` has a line for each feature.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct ModelRecord<F> {
    features: Vec<F>,
    weights: Vec<Vec<f64>>,
    intercept: Vec<f64>,
}

pub type ModelArg<'py> = ModelRecord<FeatureArg<'py>>;

impl ModelArg<'_> {
    pub fn build(self) -> Model {
        let rule = |(feature, weights): (FeatureArg, _)| Rule { feature: feature.build(), weights };
        let rules = self.features.into_iter().zip(self.weights).map(rule).collect();
        Model { rules, intercept: self.intercept }
    }
}

impl ModelRecord<FoundFeature> {
    pub fn of(py: Python<'_>, model: &Model) -> Self {
        let parts = |rule: &Rule| (FoundFeature::of(py, &rule.feature), rule.weights.clone());
        let (features, weights) = model.rules.iter().map(parts).unzip();
        Self { features, weights, intercept: model.intercept.clone() }
    }
}
