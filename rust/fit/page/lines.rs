//! The lines that a page may have, and which two of them can become one.

use std::sync::Arc;

use crate::feature::{Condition, Feature, Signs, Test};
use crate::fit::full::Full;
use crate::glm::{Predictor, Price};

#[derive(Clone)]
pub struct Line {
    pub feature: Feature,
    /// Those of a found term, whose weight is on their scale.
    pub values: Option<Arc<Predictor>>,
    pub signs: Signs,
    pub required_at: Option<Price>,
    /// The factor on what its removal costs.
    pub credit: f64,
    /// What there is to read in it.
    pub length: f64,
    /// Its weight for each unit of its variable. A ramp that takes in a neighbour keeps its slope.
    pub stretch: f64,
}

/// One output's variables, other than the intercept.
pub struct Variables {
    /// The line of each.
    pub lines: Vec<usize>,
    /// The found terms among them, which follow the curves' pieces.
    pub terms: Vec<Arc<Predictor>>,
    /// With the intercept first.
    pub weights: Vec<f64>,
}

/// The curves' pieces in their order, and then the distinct found terms of all outputs.
pub fn of(full: &Full) -> (Vec<Line>, Vec<Variables>) {
    let piece = |feature: &Feature| Line {
        signs: full.fit.context.constraints.signs(feature),
        feature: feature.clone(),
        values: None,
        required_at: None,
        credit: 1.0,
        length: 1.0,
        stretch: 1.0,
    };
    let mut lines: Vec<Line> = full.curves.pieces().map(piece).collect();
    let n_pieces = lines.len();
    let mut outputs = Vec::new();
    for output in &full.outputs {
        let weights = output.weights[..=n_pieces].to_vec();
        let mut own = Variables { lines: (0..n_pieces).collect(), terms: Vec::new(), weights };
        for (term, &weight) in output.terms.iter().zip(output.term_weights()) {
            let feature = &term.predictor.feature;
            if let (Some(pieces), None) = (as_pieces(feature, &lines[..n_pieces]), term.required_at)
            {
                pieces.into_iter().for_each(|piece| own.weights[1 + piece] += weight);
                continue;
            }
            let is_same = |at: &usize| lines[*at].feature == *feature && !own.lines.contains(at);
            let line = (n_pieces..lines.len()).find(is_same).unwrap_or(lines.len());
            if line == lines.len() {
                let values = Some(Arc::clone(&term.predictor));
                let (required_at, credit) = (term.required_at, term.credit);
                lines.push(Line {
                    values,
                    required_at,
                    credit,
                    length: full.length_of(feature),
                    ..piece(feature)
                });
            }
            own.lines.push(line);
            own.terms.push(Arc::clone(&term.predictor));
            own.weights.push(weight);
        }
        outputs.push(own);
    }
    (lines, outputs)
}

/// The pieces whose sum is `feature`, if it is a set of their levels.
fn as_pieces(feature: &Feature, pieces: &[Line]) -> Option<Vec<usize>> {
    let (column, codes) = levels(feature)?;
    let find =
        |&code: &u32| pieces.iter().position(|own| levels(&own.feature) == Some((column, &[code])));
    codes.iter().map(find).collect()
}

/// The column and the levels of a feature that only lists some.
fn levels(feature: &Feature) -> Option<(usize, &[u32])> {
    match &feature.conditions[..] {
        [Condition { column, test: Test::In(codes), missing: false }] if feature.degree() == 1 => {
            Some((*column, &codes[..]))
        }
        _ => None,
    }
}

impl Line {
    /// The column of a piece that lists levels.
    pub fn column_of_levels(&self) -> Option<usize> {
        levels(&self.feature).filter(|_| self.values.is_none()).map(|(column, _)| column)
    }

    /// If both can be one line, what each one's variable is multiplied by for them to be equal then.
    pub fn merging_factors(&self, other: &Self) -> Option<[f64; 2]> {
        if self.values.is_some() || other.values.is_some() {
            return None;
        }
        if let ([one], [next]) = (&self.feature.ramps[..], &other.feature.ramps[..]) {
            let are_adjacent =
                one.column == next.column && (one.one == next.zero || one.zero == next.one);
            let (width, next_width) = (one.one - one.zero, next.one - next.zero);
            return are_adjacent.then(|| [self.stretch, other.stretch * width / next_width]);
        }
        let ((column, codes), (other_column, more)) =
            (levels(&self.feature)?, levels(&other.feature)?);
        (column == other_column && codes.len() + more.len() <= Condition::MAX_LISTED)
            .then_some([1.0; 2])
    }

    /// Takes in a line for which it has [`Self::merging_factors`].
    pub fn absorb(&mut self, other: &Feature) {
        if let ([own], [next]) = (&mut self.feature.ramps[..], &other.ramps[..]) {
            let old_width = own.one - own.zero;
            (own.zero, own.one) =
                if own.one == next.zero { (own.zero, next.one) } else { (next.zero, own.one) };
            self.stretch *= (own.one - own.zero) / old_width;
        } else if let (Test::In(codes), Some((_, more))) =
            (&mut self.feature.conditions[0].test, levels(other))
        {
            codes.extend(more);
            codes.sort_unstable();
        }
    }
}
