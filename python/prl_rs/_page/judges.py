"""How well a model does on some rows, in the terms of each kind of target."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn import metrics

from prl_rs import _checks
from prl_rs._data import anonymity
from prl_rs._data.numbers import Numbers
from prl_rs._data.rankings import Rankings
from prl_rs._data.targets import Answers, Targets, position_of
from prl_rs._data.units import weighted_quantile
from prl_rs._model import figures, tally
from prl_rs._model.model import Model
from prl_rs._model.profile import even_edges
from prl_rs._model.quantity import Quantity
from prl_rs._model.tally import mean_of
from prl_rs._model.wording import percent
from prl_rs._page.blocks import Section, decimal, picture, table
from prl_rs._report import reasons
from prl_rs._report.drawing import BLUE, GREY, colour_of, literal
from prl_rs._types import Array, Floats

_BANDS = 10
_CUTOFFS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
#: Above two classes, the commonest so many get curves and tables of their own.
_MOST_CLASSES = 10
#: A deviance needs a mean above 0.
_LEAST_MEAN = 1e-150


@dataclass(frozen=True)
class Scored:
    model: Model
    #: With any offset.
    scores: Floats
    offsets: Floats | None
    answers: Answers
    toward: Any
    cutoff: float | None

    @property
    def masses(self) -> Floats:
        return tally.masses_of(self.answers)


class Judge(ABC):
    #: What the figures of a subgroup mean.
    legend: str

    @abstractmethod
    def figures(self, masses: Floats) -> dict[str, str]:
        """Of the rows that have these masses, as one line of a table."""

    @abstractmethod
    def sections(self) -> list[Section]: ...


def of(scored: Scored) -> Judge:
    answers = scored.answers
    if scored.cutoff is not None:
        reasons.are_past(scored.model, scored.scores, scored.toward, scored.cutoff)
    if isinstance(answers, Targets):
        return _Classes(scored, answers)
    if isinstance(answers, Numbers):
        return _Numbers(scored, answers)
    assert isinstance(answers, Rankings)  # there is no other kind
    return _Ranks(scored, answers)


class _Classes(Judge):
    """One class is watched: the one asked for, or the second of two."""

    def __init__(self, scored: Scored, targets: Targets) -> None:
        output = scored.model.output
        self._names, self._codes, self._masses = output.names, targets.codes, scored.masses
        self._has_chances = output.has_probabilities
        self._chances: Floats = softmax(scored.scores, axis=1)
        self._predicted = scored.scores.argmax(axis=1)
        shares = np.array(tally.base_rates(targets))
        self._shown = sorted(np.argsort(-shares, kind="stable")[:_MOST_CLASSES].tolist())
        self._watched = None
        if scored.toward is not None:
            self._watched = position_of(scored.toward, output.labels, "toward")
            self._shown = [self._watched]
        # Without probabilities, a class's lead over its best rival orders the rows.
        best, second = np.sort(scored.scores, axis=1)[:, :-3:-1].T[:, :, None]
        leads = scored.scores - np.where(scored.scores == best, second, best)
        self._grades = self._chances if self._has_chances else leads
        self._cutoff = scored.cutoff
        self.legend = "AUC is left out where only one class occurs."
        if self._watched is not None:
            name = self._names[self._watched]
            rule = f"is predicted as {name}"
            if self._cutoff is not None:
                rule = f"has a probability of {name} of at least {100 * self._cutoff:g}%"
            self.legend = (
                f"A row is flagged if it {rule}. Caught is the flagged share of the rows that are "
                f"{name}, and false alarms that of the others. {self.legend}"
            )

    def figures(self, masses: Floats) -> dict[str, str]:
        if self._watched is None:
            right = self._predicted == self._codes
            return {"accuracy": percent(mean_of(right, masses)), "AUC": decimal(self._auc(masses))}
        watched = self._watched
        line = {
            f"observed {self._names[watched]}": percent(mean_of(self._codes == watched, masses))
        }
        flagged = self._predicted == watched
        if self._has_chances:
            line["predicted"] = percent(mean_of(self._chances[:, watched], masses))
        if self._cutoff is not None:
            flagged = self._chances[:, watched] >= self._cutoff
        line["AUC"] = decimal(self._auc_of(watched, masses))
        return line | self._rates(flagged, watched, masses)

    def sections(self) -> list[Section]:
        calibration = [self._calibration()] if self._has_chances else []
        return [self._discrimination(), *calibration, self._cutoffs()]

    def _rates(self, flagged: Array, label: int, masses: Floats) -> dict[str, str]:
        is_label = self._codes == label
        return {
            "flagged": percent(mean_of(flagged, masses)),
            "caught": percent(mean_of(flagged, masses * is_label)),
            "false alarms": percent(mean_of(flagged, masses * ~is_label)),
        }

    def _auc_of(self, label: int, masses: Floats) -> float:
        kept = masses > 0
        is_label, grades = self._codes[kept] == label, self._grades[kept, label]
        if is_label.all() or not is_label.any():
            return math.nan
        return float(metrics.roc_auc_score(is_label, grades, sample_weight=masses[kept]))

    def _auc(self, masses: Floats) -> float:
        present = np.unique(self._codes[masses > 0])
        return float(np.mean([self._auc_of(label, masses) for label in present]))

    def _roc(self, label: int) -> tuple[Floats, Floats]:
        is_label, grades = self._codes == label, self._grades[:, label]
        alarms, caught, _ = metrics.roc_curve(is_label, grades, sample_weight=self._masses)
        return alarms, caught

    def _discrimination(self) -> Section:
        masses, shares = self._masses, np.bincount(self._codes, self._masses, len(self._names))
        auc = self._auc(masses)
        ranked = [own for own in self._shown if not math.isnan(self._auc_of(own, masses))]
        lines = [("AUC", decimal(auc), "0.500")]
        if len(self._names) == 2 and ranked:
            alarms, caught = self._roc(ranked[0])
            lines.append(("Gini", decimal(2 * auc - 1), "0.000"))
            lines.append(("Kolmogorov-Smirnov", decimal(np.abs(caught - alarms).max()), "0.000"))
        accuracy = mean_of(self._predicted == self._codes, masses)
        lines.append(("accuracy", percent(accuracy), percent(shares.max())))
        if self._has_chances:
            own = self._chances[np.arange(len(masses)), self._codes].clip(np.finfo(float).eps)
            entropy = abs(float(shares[shares > 0] @ np.log(shares[shares > 0])))
            lines.append(("log loss", decimal(float(-masses @ np.log(own))), decimal(entropy)))
        headings = "measure", "model", "a constant"
        tables = [table("", [dict(zip(headings, line, strict=True)) for line in lines])]
        if len(self._names) > 2:
            by_class = [
                {
                    "class": name,
                    "share": percent(shares[at]),
                    "AUC": decimal(self._auc_of(at, masses)),
                }
                | self._rates(self._predicted == at, at, masses)
                for at, name in enumerate(self._names)
            ]
            tables.append(table("Each class against the rest, flagged where predicted", by_class))

        def draw(ax: Any) -> None:
            self._draw_curves(ax, {label: self._roc(label) for label in ranked}, "-")
            ax.set(xlabel="false alarms", ylabel="caught")

        opening = "How well the scores tell the classes apart on these rows."
        return Section(
            "Discrimination", opening, tables, [picture("ROC curve", draw)] if ranked else []
        )

    def _calibration(self) -> Section:
        tables, curves = [], {}
        for label in self._shown:
            bands = _Bands.of(self._chances[:, label], self._codes == label, self._masses)
            curves[label] = bands.predicted, bands.observed
            title = f"Probability of {self._names[label]}, in bands from the lowest"
            tables.append(table(title, bands.lines(partial(map, percent))))

        def draw(ax: Any) -> None:
            self._draw_curves(ax, curves, "o-")
            ax.set(xlabel="predicted probability", ylabel="observed share")

        opening = "Whether the probabilities are met. A calibrated model lies on the diagonal."
        return Section("Calibration", opening, tables, [picture("Calibration curve", draw)])

    def _draw_curves(self, ax: Any, curves: dict[int, tuple[Floats, Floats]], style: str) -> None:
        top = max(float(np.max(curve)) for curve in curves.values())
        ax.plot([0, top], [0, top], ":", color=GREY)
        lines = [
            ax.plot(*curve, style, color=colour_of(label, len(self._names)), markersize=4)[0]
            for label, curve in curves.items()
        ]
        ax.legend(lines, [literal(self._names[label]) for label in curves], loc="lower right")

    def _cutoffs(self) -> Section:
        tables = []
        for label in self._shown:
            name, grades, lines = self._names[label], self._grades[:, label], []
            cutoffs = sorted({*_CUTOFFS, *([] if self._cutoff is None else [self._cutoff])})
            if not self._has_chances:
                kept = self._masses > 0
                cutoffs = even_edges(grades[kept], self._masses[kept], _BANDS).tolist()
            for cutoff in cutoffs:
                flagged, is_label = grades >= cutoff, self._codes == label
                text = f"{100 * cutoff:g}%" if self._has_chances else figures.level(cutoff)
                line = {"cut-off": f"{text} (chosen)" if cutoff == self._cutoff else text}
                line |= self._rates(flagged, label, self._masses)
                among = _means_apart(is_label, self._masses, flagged)
                line[f"{name} among the flagged"] = percent(among[0])
                line[f"{name} among the rest"] = percent(among[1])
                lines.append(line)
            grade = "probability" if self._has_chances else "lead in score"
            tables.append(
                table(f"Flagging each row whose {grade} of {name} reaches a cut-off", lines)
            )
        opening = "Caught is the flagged share of the class, and false alarms that of the others."
        return Section("Cut-offs", opening, tables)


class _Numbers(Judge):
    """Under an offset it judges what the terms add, which for an exposure is the rate."""

    def __init__(self, scored: Scored, numbers: Numbers) -> None:
        output = scored.model.output
        assert isinstance(output, Quantity)  # numbers have no other
        self._scored, self._numbers, self._loss = scored, numbers, numbers.chosen_loss
        self._toward = _checks.choice("toward", scored.toward, ("higher", "lower"))
        offsets = np.zeros_like(scored.scores) if scored.offsets is None else scored.offsets
        self._offsets, self._predicted = offsets[:, 0], output.predict(scored.scores - offsets)
        self._y, self._masses = output.net_of(self._offsets, numbers.values, scored.masses)
        self._masses = self._masses / self._masses.sum()
        self._name, self._plain = "y", "a constant"
        self.legend = "Observed and predicted are means."
        if scored.offsets is not None and output.link == "log":
            self._name, self._plain = "rate", "a flat rate"
            self.legend = "Observed and predicted are rates, and rows count by their exposure."
        elif scored.offsets is not None:
            self._name = "y less the offset"
            self.legend = "Observed and predicted are means, less the offset."

    def figures(self, masses: Floats) -> dict[str, str]:
        return self._figures(self._predicted, self._masses * (masses > 0))

    def _figures(self, predictions: Floats, masses: Floats) -> dict[str, str]:
        errors = self._y - predictions
        observed, predicted = figures.levels([mean_of(v, masses) for v in (self._y, predictions)])
        line = {"observed": observed, "predicted": predicted}
        line["RMSE"] = figures.level(math.sqrt(mean_of(errors**2, masses)))
        line["mean absolute error"] = figures.level(mean_of(np.abs(errors), masses))
        if self._loss.quantile is not None:
            line["at or below the prediction"] = percent(mean_of(errors <= 0, masses))
        return line

    def sections(self) -> list[Section]:
        return [self._discrimination(), self._calibration(), self._cutoffs()]

    def _discrimination(self) -> Section:
        level = self._loss.quantile
        constant = mean_of(self._y, self._masses)
        if level is not None:
            constant = weighted_quantile(self._y, self._masses, level)
            constant = float(np.clip(constant, *anonymity.inner_range(self._y[self._masses > 0])))
        own, plain = map(self._measures, (self._predicted, np.full(len(self._y), constant)))
        lines = [{"measure": name, "model": own[name], self._plain: plain[name]} for name in own]
        opening = f"How near the predictions come on these rows. {self.legend}"
        return Section("Discrimination", opening, [table("", lines)])

    def _measures(self, predictions: Floats) -> dict[str, str]:
        kept = self._masses > 0
        y, predicted, masses = self._y[kept], predictions[kept], self._masses[kept]
        spread = mean_of((y - mean_of(y, masses)) ** 2, masses)
        r2 = 1 - mean_of((y - predicted) ** 2, masses) / spread if spread else math.nan
        measures = {"R²": decimal(r2), **self._figures(predictions, self._masses)}
        if self._loss.power is not None:
            # For each row, as the fit's own loss is.
            expected = np.maximum(predicted * np.exp(self._offsets[kept]), _LEAST_MEAN)
            loss = metrics.mean_tweedie_deviance(
                self._numbers.values[kept],
                expected,
                sample_weight=self._scored.masses[kept],
                power=self._loss.power,
            )
            measures[self._scored.model.output.loss_name] = figures.level(loss)
        if self._loss.quantile is not None:
            level = self._loss.quantile
            loss = metrics.mean_pinball_loss(y, predicted, sample_weight=masses, alpha=level)
            measures["pinball loss"] = figures.level(loss)
        return measures

    def _calibration(self) -> Section:
        bands = _Bands.of(self._predicted, self._y, self._masses, self._loss.quantile)
        what = "mean" if self._loss.quantile is None else f"{self._loss.quantile:g} quantile"

        def draw(ax: Any) -> None:
            ax.plot(*[bands.predicted[[0, -1]]] * 2, ":", color=GREY)
            ax.plot(bands.predicted, bands.observed, "o-", color=BLUE, markersize=4)
            ax.set(xlabel="mean prediction", ylabel=f"observed {what}")

        opening = f"The observed {what} beside the prediction. It should lie on the diagonal."
        if self._scored.offsets is not None:
            opening += f" {self.legend}"
        tables = [table("In bands from the lowest prediction", bands.lines(figures.levels))]
        return Section("Calibration", opening, tables, [picture("Calibration curve", draw)])

    def _cutoffs(self) -> Section:
        scored, way = self._scored, 1 if self._toward == "higher" else -1
        kept = self._masses > 0
        edges = even_edges(self._predicted[kept], self._masses[kept], _BANDS).tolist()
        cutoffs = sorted({*edges, *([] if scored.cutoff is None else [scored.cutoff])})
        lines = []
        for cutoff, text in zip(cutoffs, figures.levels(cutoffs), strict=True):
            flagged = way * (self._predicted - cutoff) >= 0
            if cutoff == scored.cutoff:
                flagged = reasons.are_past(scored.model, scored.scores, self._toward, cutoff)
                text += " (chosen)" if scored.offsets is None else " (chosen, with the offset)"
            means = _means_apart(self._y, self._masses, flagged)
            line = {"cut-off": text, "flagged": percent(mean_of(flagged, self._masses))}
            line[f"mean {self._name} of the flagged"], line["of the rest"] = figures.levels(means)
            lines.append(line)
        opening = (
            f"A row is flagged if its predicted {self._name} is at a cut-off or {self._toward}."
        )
        return Section("Cut-offs", opening, [table("", lines)])


def _means_apart(values: Array, masses: Floats, flagged: Array) -> list[float]:
    """Of the flagged rows and of the rest. If one side has few rows, either gives them away."""
    sides = [masses * flagged, masses * ~flagged]
    least = anonymity.least_rows(int(np.count_nonzero(masses)))
    are_safe = not any(0 < np.count_nonzero(side) < least for side in sides)
    return [mean_of(values, side) if are_safe else math.nan for side in sides]


class _Ranks(Judge):
    legend = "A pair is two labels that a row ranks differently."

    def __init__(self, scored: Scored, rankings: Rankings) -> None:
        self._rankings, self._masses = rankings, scored.masses
        ranks = scored.model.output.predict(scored.scores)
        self._are_right = (
            ranks[rankings.rows, rankings.better] < ranks[rankings.rows, rankings.worse]
        )

    def figures(self, masses: Floats) -> dict[str, str]:
        counted = self._rankings.masses * (masses[self._rankings.rows] > 0)
        return {"pairs in the right order": percent(mean_of(self._are_right, counted))}

    def sections(self) -> list[Section]:
        lines = [{"measure": k, "model": v} for k, v in self.figures(self._masses).items()]
        return [Section("Discrimination", self.legend, [table("", lines)])]


@dataclass(frozen=True)
class _Bands:
    """Rows of similar predictions, from the lowest."""

    shares: Floats
    predicted: Floats
    observed: Floats

    @classmethod
    def of(
        cls, predicted: Floats, y: Array, masses: Floats, level: float | None = None
    ) -> "_Bands":
        """What is observed is the mean, or the quantile at `level`."""
        predicted, y, masses = (own[masses > 0] for own in (predicted, y, masses))
        count = _BANDS
        if level is not None:
            # Each band's quantile needs enough rows beyond it.
            n_beyond = len(y) * min(level, 1 - level)
            count = min(_BANDS, max(1, int(n_beyond / anonymity.least_rows(len(y)) / 2)))
        bands = np.searchsorted(even_edges(predicted, masses, count), predicted)
        shares = np.bincount(bands, masses).astype(float)
        observed = np.bincount(bands, masses * y) / shares
        if level is not None:
            for band in range(len(shares)):
                own = weighted_quantile(y[bands == band], masses[bands == band], level)
                low, high = anonymity.inner_range(y[bands == band])
                observed[band] = own if low <= own <= high else math.nan
        return cls(shares, np.bincount(bands, masses * predicted) / shares, observed)

    def lines(self, write: Any) -> list[dict[str, str]]:
        columns = map(percent, self.shares), write(list(self.predicted)), write(list(self.observed))
        return [
            {
                "band": str(band),
                "share of rows": share,
                "predicted": predicted,
                "observed": observed,
            }
            for band, (share, predicted, observed) in enumerate(zip(*columns, strict=True), start=1)
        ]
