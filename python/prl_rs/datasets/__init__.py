"""The data sets of the PRL paper. Loaders follow scikit-learn's habits.

Each returns a Bunch with `data`, `target` and `feature_names`, or with `return_X_y` the first two;
`as_frame` makes them pandas objects. A `fetch_` function looks for its files under `data_home`,
else under the folder in `PRL_RS_DATA`, else under `~/prl_rs_data`, and downloads what it lacks.
"""

from prl_rs.datasets._breast_cancer import fetch_breast_cancer_wisconsin
from prl_rs.datasets._challenge import fetch_dorothea, fetch_gisette, fetch_madelon
from prl_rs.datasets._mnist import fetch_mnist
from prl_rs.datasets._poker import fetch_poker, make_poker
from prl_rs.datasets._tic_tac_toe import load_tic_tac_toe

__all__ = [
    "fetch_breast_cancer_wisconsin",
    "fetch_dorothea",
    "fetch_gisette",
    "fetch_madelon",
    "fetch_mnist",
    "fetch_poker",
    "load_tic_tac_toe",
    "make_poker",
]
