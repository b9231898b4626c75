"""One module for each of the paper's experiments."""

from experiments import breast_cancer, challenge, fictitious_play, mnist, poker, tic_tac_toe
from experiments.run import Run

PARTS = {
    module.__name__.rpartition(".")[2]: module.run
    for module in (fictitious_play, tic_tac_toe, poker, breast_cancer, mnist, challenge)
}
__all__ = ["PARTS", "Run"]
