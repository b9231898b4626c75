"""Threads, interruption and progress."""

import numpy as np
import pytest
from interruption import interrupt
from prl_rs import GameSelector, PRLClassifier, PRLRanker, selection, solve_game
from prl_rs.generators import DecisionPaths, Polynomial, Rules
from prl_rs.selection import SubsetGame
from prl_rs.solvers import FictitiousPlay, IncrementalWeights, MultiplicativeWeights, RegretMatching
from sklearn.linear_model import Ridge

ENDLESS = FictitiousPlay(10**14)
pytestmark = pytest.mark.filterwarnings("ignore:the classes were not separated")


@pytest.mark.parametrize(
    "model",
    [
        PRLClassifier(),
        PRLClassifier(DecisionPaths(), max_epochs=4),
        PRLClassifier([Rules(2), Polynomial(1)], margin="soft", nu=0.6, max_epochs=4),
        PRLClassifier.paper(solver=FictitiousPlay(2000), max_epochs=3),
    ],
    ids=["smooth", "paths", "soft", "paper"],
)
def test_one_seed_gives_one_model_on_any_number_of_threads(loans, model):
    X, y = loans[0].drop(columns="opened"), np.digitize(loans[1], [0, 2])
    scores = [
        model.set_params(n_jobs=n, random_state=3).fit(X, y).decision_function(X) for n in (1, 2, 5)
    ]
    assert np.ptp(scores[0]) > 0
    assert np.array_equal(scores[0], scores[1])
    assert np.array_equal(scores[0], scores[2])


def test_max_time_ends_a_solve_and_leaves_a_usable_model(boards):
    model = PRLClassifier.paper(Polynomial(3), solver=ENDLESS, max_time=1, random_state=0).fit(
        *boards
    )
    assert model.stop_reason_ == "max_time"
    assert model.score(*boards) > 0.7


@pytest.mark.parametrize("margin", ["smooth", "hard"])
def test_no_time_at_all_still_gives_a_model(boards, margin):
    model = PRLClassifier(margin=margin, max_time=0).fit(*boards)
    assert (model.stop_reason_, len(model.predict(boards[0]))) == ("max_time", 958)


def test_ctrl_c_ends_a_fit_and_leaves_the_last_model(boards):
    model = PRLClassifier.paper(Polynomial(3), solver=ENDLESS)
    interrupt(lambda: model.fit(*boards))
    assert not hasattr(model, "rules_")
    scores = model.set_params(solver="auto", max_epochs=2).fit(*boards).decision_function(boards[0])
    interrupt(lambda: model.set_params(solver=ENDLESS).fit(boards[0].iloc[:, :9], boards[1]))
    with pytest.raises(ValueError, match="one class"):
        model.fit([[0]], [0])
    assert np.array_equal(model.decision_function(boards[0]), scores)


@pytest.mark.parametrize(
    "call",
    [
        lambda M: solve_game(M, ENDLESS),
        lambda M: solve_game(M, RegretMatching(10**14), tol=0),
        lambda M: solve_game(M, MultiplicativeWeights(10**14), tol=0),
        lambda M: PRLRanker.paper(solver=ENDLESS).fit(M, M[:, :3].argsort() + 1),
        lambda M: solve_game(M, IncrementalWeights(10**14), tol=0),
        lambda M: GameSelector(adversary=0.5, n_rounds=10**5).fit(M, M[0]),
        lambda M: GameSelector(2, Ridge(), n_rounds=10**5).fit(M[:, :5], M[0]),
        lambda M: selection.tree_search(SubsetGame.from_data(M, M[0], 5, 50), 10**7),
        lambda M: selection.projected_gradient(SubsetGame.from_data(M, M[0], 5, 50), 10**7),
        lambda M: selection.smoothing(SubsetGame(lambda *_: 1, 9, 9, 2, 2), 10**7),
    ],
    ids=[
        *("play", "regret", "weights", "ranks", "incremental"),
        *("squares", "model", "tree", "gradient", "smoothing"),
    ],
)
def test_ctrl_c_ends_every_long_call_in_silence(call, capfd):
    interrupt(lambda: call(np.random.default_rng(0).random((400, 400))))
    assert not capfd.readouterr().err


def test_the_progress_bar(boards, capsys):
    PRLClassifier.paper(solver=FictitiousPlay(100), max_epochs=3, verbose=1).fit(*boards)
    shown = capsys.readouterr()
    assert not shown.out
    assert all(part in shown.err for part in ("3/3", "value=", "columns in use="))
