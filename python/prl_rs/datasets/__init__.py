"""The data sets of the PRL paper. Loaders follow scikit-learn's habits."""

from prl_rs.datasets._breast_cancer import fetch_breast_cancer_wisconsin
from prl_rs.datasets._tic_tac_toe import load_tic_tac_toe

__all__ = ["fetch_breast_cancer_wisconsin", "load_tic_tac_toe"]
