"""Table 2 and Figure 5: three kinds of hand, from three levels of features."""

import warnings
from typing import Any

from common import header, row
from prl_rs import PRLClassifier, datasets
from prl_rs.generators import DecisionPaths, Rules
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from experiments.run import Run, figure, percent, split

TASKS = ("three_of_a_kind", "straight", "flush")
EQUALITIES = Rules(1, ("==",))
#: Rows on which the SVM's grid is searched; its winner is fitted on all.
SEARCH_ROWS = 6000


def hands(run: Run, level: int, task: str, seed: int = 0) -> list[Any]:
    shape = {"level": level, "task": task, "return_X_y": True, "as_frame": True}
    X, y = (
        datasets.make_poker(2500, random_state=0, **shape)
        if run.quick
        else datasets.fetch_poker(**shape)
    )
    return split(X, y, seed)


def our_modes() -> dict[str, PRLClassifier]:
    return {
        "exact": PRLClassifier(EQUALITIES, margin="hard", random_state=0),
        "smooth": PRLClassifier(class_weight="balanced", max_rules=None, random_state=0),
    }


def svm(run: Run, X: Any, y: Any) -> SVC:
    kernels = [{"kernel": ["poly"], "degree": [1, 2, 3]}, {"kernel": ["rbf"]}]
    grid = [kernel | {"C": [1, 100, 10_000]} for kernel in kernels]
    search = GridSearchCV(
        SVC(max_iter=200_000),
        run.size(grid, {}),
        scoring="balanced_accuracy",
        cv=3,
        refit=False,
        n_jobs=run.size(-1, 1),
    )
    return clone(search.estimator).set_params(
        **search.fit(X[:SEARCH_ROWS], y[:SEARCH_ROWS]).best_params_
    )


def run(run: Run) -> None:
    # At the first two levels no rule separates the classes, which is part of the result.
    warnings.filterwarnings("ignore", "the classes were not separated|Solver terminated early")
    accuracies(run)
    exact_rules(run)


def accuracies(run: Run) -> None:
    header("level", "task", "SVM", "forest", "PRL", "PRL-RF", *our_modes(), "PRL's lower bound")
    for level in run.size((1, 2, 3), (3,)):
        for task in TASKS:
            X, X_test, y, y_test = hands(run, level, task)
            models = [
                svm(run, X, y),
                run.forest("balanced_accuracy"),
                run.paper(EQUALITIES, 1000),
                run.paper(DecisionPaths(), 20),
            ]
            fitted = run.fit_all((model, X, y) for model in models)
            scores = [percent(balanced_accuracy_score(y_test, m.predict(X_test))) for m in fitted]
            parts = [hands(run, level, task, seed) for seed in range(run.size(5, 1))]
            scores += [over_splits(run, model, parts) for model in our_modes().values()]
            row([level, task, *scores, fitted[2].bounds_[0]])


def over_splits(run: Run, model: PRLClassifier, parts: list[Any]) -> str:
    fitted = run.fit_all((clone(model), X, y) for X, _, y, _ in parts)
    scores = [
        balanced_accuracy_score(y_test, own.predict(X_test))
        for own, (_, X_test, _, y_test) in zip(fitted, parts, strict=True)
    ]
    return percent(scores)


def exact_rules(run: Run) -> None:
    picture, axes = figure(2)
    for task, ax in zip(TASKS, (None, *axes), strict=True):
        X, _, y, _ = hands(run, 3, task)
        exact = PRLClassifier(EQUALITIES, margin="hard", random_state=0).fit(X, y)
        print(
            f"\n{task}: value {exact.value_:.4f}, {exact.stop_reason_}\n{exact.summary(by='rule')}"
        )
        if ax is not None:
            for label, model in (
                (
                    "random",
                    run.paper(EQUALITIES, 20, budget=100).fit(X, y),
                ),
                ("guided", exact),
            ):
                ax.plot(model.history_["epoch"], model.history_["value"], ".-", label=label)
            ax.set(title=task, xlabel="epoch", ylabel="value of the game", ylim=(-0.05, 0.45))
            ax.legend(loc="lower right")
    run.save(picture, 5)
