//! Features as plain tuples, which is how they cross to Python and back.

use crate::feature::{Bound, Condition, Feature, Test};

/// Column, lower end, upper end, category codes, whether those are excluded, whether missing passes.
/// With codes, the ends are ignored.
type ConditionTuple = (usize, (f64, bool), (f64, bool), Option<Vec<u32>>, bool, bool);

/// Conditions and factors.
pub type FeatureTuple = (Vec<ConditionTuple>, Vec<usize>);

pub fn to_tuple(feature: &Feature) -> FeatureTuple {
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
    (conditions.collect(), feature.factors.clone())
}

pub fn from_tuple((conditions, factors): FeatureTuple) -> Feature {
    let bound = |(value, closed)| Bound { value, closed };
    let conditions = conditions.into_iter().map(|(column, low, high, codes, excluded, missing)| {
        let test = match codes {
            None => Test::Between { low: bound(low), high: bound(high) },
            Some(codes) if excluded => Test::NotIn(codes),
            Some(codes) => Test::In(codes),
        };
        Condition { column, test, missing }
    });
    Feature { conditions: conditions.collect(), factors }
}
