"""`demo`: the paper's first experiment, then the default models on noisy data. It needs no file."""

import time
from argparse import Namespace

from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.model_selection import train_test_split
from sklearn.utils import Bunch

from prl_rs._estimators.classifier import PRLClassifier
from prl_rs._estimators.regressor import PRLRegressor
from prl_rs._jobs import threads
from prl_rs.datasets import load_tic_tac_toe
from prl_rs.generators import Polynomial


def run(_: Namespace) -> None:
    print(f"Tic-tac-toe, by the paper's algorithm for 150 epochs on {threads(None)} threads")
    paper = PRLClassifier.paper(Polynomial(3), max_epochs=150, random_state=0, verbose=1)
    _learn(paper, load_tic_tac_toe(), shown=10, by="rule")
    print(
        "\nBreast-cancer diagnosis (scikit-learn's copy), by the default model with up to 10 rules"
    )
    _learn(PRLClassifier(max_rules=10, random_state=0), load_breast_cancer(), shown=10)
    print("\nProgression of diabetes (scikit-learn's copy), by a regression with up to 10 terms")
    _learn(PRLRegressor(max_rules=10, random_state=0), load_diabetes(scaled=False), shown=10)


def _learn(
    model: PRLClassifier | PRLRegressor, data: Bunch, shown: int, by: str = "column"
) -> None:
    has_classes = isinstance(model, PRLClassifier)
    target = [str(data.target_names[code]) for code in data.target] if has_classes else data.target
    X, X_test, y, y_test = train_test_split(data.data, target, test_size=0.3, random_state=0)
    started = time.perf_counter()
    model.fit(X, y)
    seconds = time.perf_counter() - started
    if len(model.rules_) > shown:
        print(f"The strongest of {len(model.rules_)} rules:")
    print(model.truncate(shown).summary(data.feature_names, by=by))
    score = model.score(X_test, y_test)
    figure = f"accuracy {score:.1%}" if has_classes else f"R² {score:.3f}"
    print(f"Test {figure}; fitted in {seconds:.1f} s.")
