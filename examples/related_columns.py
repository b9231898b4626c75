"""How do features relate? Make one column the target, and read the rules over the others.

A rule describes the data, and shows no cause.
"""

import numpy as np
from prl_rs import PRLClassifier
from prl_rs.generators import Rules
from sklearn.datasets import load_wine
from sklearn.model_selection import StratifiedKFold, cross_val_score

if __name__ == "__main__":
    wines = load_wine(as_frame=True).data
    model = PRLClassifier(Rules(2), max_rules=3, random_state=0)
    tasks = {
        name: (wines.drop(columns=name), np.where(column > column.median(), "high", "low"))
        for name, column in wines.items()
    }
    # The wines are sorted by cultivar, so the folds must be shuffled.
    folds = StratifiedKFold(shuffle=True, random_state=0)
    scores = {name: cross_val_score(model, *task, cv=folds).mean() for name, task in tasks.items()}
    for name in sorted(scores, key=scores.get, reverse=True)[:2]:
        print(f"Is {name} above its median? Held-out accuracy {scores[name]:.0%}")
        print(model.fit(*tasks[name]).summary(), end="\n\n")
