//! Puts the lines of a finished page as their reader should meet them. No training row's score
//! changes.

use std::collections::HashMap;

use super::nested;
use crate::data::ColumnKind;
use crate::feature::{Bound, Condition, Ramp, Test};
use crate::fit::Fit;
use crate::fit::curves::Curve;
use crate::model::Model;
use crate::runtime::error::Result;
use crate::runtime::parallel;

/// `model` is tidy already.
pub fn worded(fit: Fit, mut model: Model) -> Result<Model> {
    let data = fit.context.data;
    // A page of joint rules alone has no bands, and its rules mean just what they say.
    let has_bands =
        fit.shapes.is_some() && model.rules.iter().any(|rule| rule.feature.only_column().is_some());
    let mut columns: Vec<usize> =
        model.rules.iter().flat_map(|rule| rule.feature.columns()).collect();
    columns.sort_unstable();
    columns.dedup();
    columns.retain(|&column| has_bands && !data.column(column).iter().any(|x| x.is_nan()));
    let bases = parallel::map(columns.len(), |at| {
        Curve::new(fit, columns[at]).map(|curve| curve.base_value)
    });
    let bases: HashMap<usize, Option<f64>> = columns.into_iter().zip(bases).collect();

    parallel::map_mut(&mut model.rules, |rule| {
        if !fit.settings.required.contains(&rule.feature) && fit.shapes.is_some() {
            let mut feature = rule
                .feature
                .clone()
                .with_steps_for(|ramp| is_step(fit, ramp))
                .with_round_cuts(data);
            feature = feature.with_blanks_as(|column| bases.get(&column).copied().flatten());
            feature.conditions.iter_mut().for_each(|condition| name_flag(fit, condition));
            rule.feature = feature;
        }
    });
    nested::separate(fit, &mut model.rules)?;
    Ok(model)
}

/// A ramp with no value between its ends is a step.
fn is_step(fit: Fit, ramp: Ramp) -> bool {
    !fit.context.data.column(ramp.column).iter().any(|&x| (1e-6..1.0 - 1e-6).contains(&ramp.at(x)))
}

/// In a column of two whole numbers in a row, `x <= 0` is `x == 0`.
fn name_flag(fit: Fit, condition: &mut Condition) {
    let (data, column) = (fit.context.data, condition.column);
    let Test::Between { low: Bound::LOWEST, high } = condition.test else { return };
    let is_free = data.columns[column] == ColumnKind::Number
        && fit.context.constraints.direction(column) == 0;
    let is_flag = |x: &f64| !x.is_finite() || *x == high.value || *x == high.value + 1.0;
    if is_free
        && high.value.fract() == 0.0
        && high.closed
        && data.column(column).iter().all(is_flag)
    {
        condition.test = Test::equal(high.value);
    }
}
