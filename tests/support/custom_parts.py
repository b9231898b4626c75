"""A generator written in Python. Stored pickles name it, so it keeps its names."""

from functools import partial

from prl_rs.generators import CustomFeature


def exceeds(X, first, second):
    return X[:, first] > X[:, second]


class Comparisons:
    def draw(self, X, names, rng):
        first, second = (int(column) for column in rng.choice(X.shape[1], 2, replace=False))
        function = partial(exceeds, first=first, second=second)
        return CustomFeature(f"{names[first]} > {names[second]}", function, (first, second))

    def __repr__(self):
        return "Comparisons()"
