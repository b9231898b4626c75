"""Rules of your own, for `required_rules` and for `edit`.

Examples
--------
>>> from prl_rs.rules import column
>>> rule = (column("age") > 30) & column("job").isin(["clerk", "nurse"])
"""

from prl_rs._model.written import WrittenRule, column, from_state

__all__ = ["WrittenRule", "column"]

# Pickles then name this path, and the private module is free to move. `from_state` is here only
# for them.
for _named in (WrittenRule, column, from_state):
    _named.__module__ = __name__
