"""Classes: accuracy against length and on few rows, and steadiness, beside the peers."""

from functools import partial
from operator import sub

import leads
import peers
import results
from prl_rs import PRLClassifier
from prl_rs.generators import Ramps, Rules
from tables import MORE_CLASSES, TWO_CLASSES, Contender, movement, of_suite, trial

FIRST_ROWS = (100, 300)


def ours(caps: list[int | str | None]) -> dict[str, Contender]:
    make = partial(PRLClassifier, n_jobs=1, random_state=0)
    return {
        f"{space.__name__} {cap}": Contender(partial(make, space(), max_rules=cap))
        for space in (Rules, Ramps)
        for cap in caps
    }


if __name__ == "__main__":
    options = results.options(__doc__)
    only, two_classes = options.only, of_suite(TWO_CLASSES)
    tagged = partial(results.tagged, tag=options.tag)

    models = tagged(ours([10, "auto", None])) | peers.BOOSTED_CLASSIFIERS
    found = results.run(TWO_CLASSES, models | peers.SHORT_CLASSIFIERS, two_classes, only)
    results.report(TWO_CLASSES, found, "AUC")
    for name in ("Rules auto", "Ramps auto", "Ramps None"):
        leads.report(found, "AUC", sub, "points", name)

    models = tagged(ours(["auto"])) | peers.LOGISTIC
    for n_rows in FIRST_ROWS:
        title, measure = f"first {n_rows} rows", partial(trial, n_rows=n_rows)
        found = results.run(title, models, two_classes, only, measure)
        results.report(title, found, "AUC")
        leads.report(found, "AUC", sub, "points", "Rules auto")
    found = results.run("movement", models, two_classes, only, movement)
    results.report("movement", found, "movement")

    models = tagged(ours(["auto"])) | peers.BOOSTED_CLASSIFIERS
    found = results.run(MORE_CLASSES, models, of_suite(MORE_CLASSES), only)
    results.report(MORE_CLASSES, found, "accuracy")
    leads.report(found, "accuracy", sub, "points", "Rules auto")
