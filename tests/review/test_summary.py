"""Summaries, explanations and plots."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from prl_rs import PRLClassifier, plot
from prl_rs.generators import Polynomial
from sklearn.datasets import load_digits


def test_the_summary():
    X = pd.DataFrame({"dose": [1, 2, 8, 9]})
    model = PRLClassifier(margin="hard", bias=False).fit(X, ["no", "no", "yes", "yes"])
    assert model.summary(by="rule").splitlines()[1:] == [
        "rule       class  weight  coverage  precision",
        "---------  -----  ------  --------  ---------",
        "dose <= 5  no     +1.000     50.0%     100.0%",
        "dose > 5   yes    +1.000     50.0%     100.0%",
        "Base rates: no 50.0%, yes 50.0%.",
    ]


def test_support_and_precision_are_those_of_the_training_rows(fitted):
    model, X, y = fitted
    for rule, values in zip(model.rules_, model.transform(X).T, strict=True):
        favoured = model.classes_[rule.weights.argmax()]
        assert rule.support == pytest.approx((values != 0).mean())
        assert rule.precision == pytest.approx((y[values != 0] == favoured).mean())
    assert model.get_feature_names_out().tolist() == list(map(str, model.rules_))
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_explanations_sum_to_the_decision(fitted):
    model, X, _ = fitted
    explanation = model.explain(X)
    total = np.tile(explanation.bias, (len(X), 1))
    for added in explanation.contributions.transpose(1, 0, 2):
        total += added
    decision = total[:, 1] - total[:, 0] if len(model.classes_) == 2 else total
    assert np.array_equal(decision, model.decision_function(X))
    assert np.array_equal(explanation.predictions, model.predict(X))
    frame = explanation.to_frame()
    assert frame.filter(like="score_").groupby(frame.row).sum().to_numpy() == pytest.approx(total)
    assert explanation[7].to_frame("polars")["row"].unique().to_list() == [7]
    assert str(explanation[7]).startswith(f"Row 7: {model.predict(X)[7]}")


def test_a_mislabelled_row_is_the_hardest():
    X = np.repeat(np.arange(20), 10)[:, None]
    y = (X[:, 0] > 9) ^ (np.arange(200) == 33)
    assert PRLClassifier(random_state=0).fit(X, y).row_hardness_.argmax() == 33


def test_user_text_stays_text():
    hostile = "<script>$\\oops{$\x1b[2J"
    X = pd.DataFrame({hostile: [hostile, "b"] * 20})
    model = PRLClassifier().fit(X, ["<b>$x^$", "c"] * 20)
    for html in (
        model._repr_html_(),
        model._repr_mimebundle_()["text/html"],
        model.explain(X)._repr_html_(),
    ):
        assert "&lt;script&gt;" in html
        assert "<script" not in html
        assert "<b>" not in html
    assert "\x1b" not in model.summary()
    for ax in (plot.rule_weights(model), plot.waterfall(model.explain(X)[0])):
        ax.figure.canvas.draw()
    plt.close("all")


def test_plots_show_the_models_numbers(fitted):
    model, X, y = fitted
    weights, history, scores, waterfall = plt.subplots(4)[1]
    assert plot.rule_weights(model, top=3, ax=weights) is weights
    assert len(weights.get_yticks()) == 3
    assert np.array_equal(
        plot.history(model, ax=history).lines[0].get_ydata(), model.history_["value"]
    )
    assert plot.score_by_rules(model, X, y, ax=scores).lines[0].get_ydata()[-1] == model.score(X, y)
    explanation = model.explain(X)[0]
    *steps, total = (
        bar.get_width() for bar in plot.waterfall(explanation, top=2, ax=waterfall).patches
    )
    assert (
        sum(steps)
        == pytest.approx(total)
        == pytest.approx(np.ptp(np.sort(explanation.scores[0])[-2:]))
    )
    plt.close("all")


def test_pixel_pairs_join_the_pixels_of_a_monomial():
    X, y = load_digits(n_class=2, return_X_y=True)
    model = PRLClassifier(Polynomial(2), margin="hard", random_state=0).fit(X / 16, y)
    columns, rows = plot.pixel_pairs(model, X, (8, 8), label=0).lines[-1].get_data()
    assert (
        sorted(set(rows * 8 + columns)) == next(r for r in model.rules_ if r.weights[0] > 0).columns
    )
    plt.close("all")
