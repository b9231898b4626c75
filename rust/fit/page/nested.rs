//! Two joint rules that differ in one threshold and pull opposite ways mostly cancel. The same
//! scores are easier to read as the narrower rule, and the band that only the wider one covers.

use crate::feature::{Bound, Condition, Feature, Test};
use crate::fit::Fit;
use crate::glm::Predictor;
use crate::kernels::dense;
use crate::model::Rule;
use crate::runtime::error::Result;

/// No row's score changes.
pub fn separate(fit: Fit, rules: &mut [Rule]) -> Result<()> {
    // The sum of two weights could be more points than a line may have.
    if fit.settings.max_points.is_some() {
        return Ok(());
    }
    let is_found_joint = |at: &usize| {
        let feature = &rules[*at].feature;
        feature.is_rule()
            && feature.conditions.len() > 1
            && !fit.settings.required.contains(feature)
    };
    let joint: Vec<usize> = (0..rules.len()).filter(is_found_joint).collect();
    for &wide in &joint {
        for &narrow in &joint {
            if dense::dot(&rules[wide].weights, &rules[narrow].weights) >= 0.0 {
                continue;
            }
            let Some(band) = band(fit, &rules[wide].feature, &rules[narrow].feature) else {
                continue;
            };
            let (table, masses) = (&fit.context.data.table, fit.noise.masses());
            let values = Predictor::new(band.clone(), table, masses, fit.context.bias)?;
            if values.is_some_and(|values| fit.has_enough_cases(&values)) {
                let shared = rules[wide].weights.clone();
                dense::add_scaled(&mut rules[narrow].weights, 1.0, &shared);
                rules[wide].feature = band;
            }
        }
    }
    Ok(())
}

/// `wide` without `narrow`, if they differ in one end of one interval of a column that may go any way.
fn band(fit: Fit, wide: &Feature, narrow: &Feature) -> Option<Feature> {
    if wide.conditions.len() != narrow.conditions.len() {
        return None;
    }
    let differs = |at: &usize| wide.conditions[*at] != narrow.conditions[*at];
    let [at] = (0..wide.conditions.len()).filter(differs).collect::<Vec<_>>()[..] else {
        return None;
    };
    let constraints = fit.context.constraints;
    if wide.conditions.iter().any(|condition| constraints.direction(condition.column) != 0) {
        return None;
    }
    let mut band = wide.clone();
    band.conditions[at] = difference(&wide.conditions[at], &narrow.conditions[at])?;
    Some(band)
}

fn difference(wide: &Condition, narrow: &Condition) -> Option<Condition> {
    let (&Test::Between { low, high }, &Test::Between { low: inner_low, high: inner_high }) =
        (&wide.test, &narrow.test)
    else {
        return None;
    };
    if wide.column != narrow.column || (narrow.missing && !wide.missing) {
        return None;
    }
    let other_side = |end: Bound| Bound { closed: !end.closed, ..end };
    let test = if high == inner_high && low.value < inner_low.value {
        Test::Between { low, high: other_side(inner_low) }
    } else if low == inner_low && inner_high.value < high.value {
        Test::Between { low: other_side(inner_high), high }
    } else {
        return None;
    };
    Some(Condition { column: wide.column, test, missing: wide.missing && !narrow.missing })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_band_and_the_narrow_interval_add_up_to_the_wide_one() {
        let mut conditions = Vec::new();
        for bits in 0..32 {
            let is_set = |bit: u32| bits >> bit & 1 == 1;
            let low = Bound { value: if is_set(0) { 1.0 } else { 2.0 }, closed: is_set(1) };
            let high = Bound { value: if is_set(2) { 3.0 } else { 4.0 }, closed: is_set(3) };
            let test = Test::Between { low, high };
            conditions.push(Condition { column: 0, test, missing: is_set(4) });
        }
        let mut n_bands = 0;
        for wide in &conditions {
            for narrow in &conditions {
                let Some(band) = difference(wide, narrow) else { continue };
                n_bands += 1;
                for x in (0..10).map(|half| f64::from(half) / 2.0).chain([f64::NAN, f64::INFINITY])
                {
                    let parts = u8::from(band.holds(x)) + u8::from(narrow.holds(x));
                    assert_eq!(parts, u8::from(wide.holds(x)));
                }
            }
        }
        assert_eq!(n_bands, 96);
    }
}
