"""Finds the header of a file by the names that a command needs."""

from collections.abc import Mapping, Sequence
from statistics import median_low

from prl_rs._cli.reading import DataFile
from prl_rs._data.spelling import name_likeness

ROWS_SEARCHED = 100
_NAMES_SHOWN = 12


def find(
    file: DataFile, names: Sequence[str], tops: Mapping[str, Sequence[list[str]]]
) -> tuple[str, int, list[str]]:
    """The key in `tops`, the position of the first row of data there, and the header.

    `tops` has the first rows of each sheet, or of a text as each delimiter splits it. A title or
    a list of the columns may hold a name too, but is narrower than the table, or mostly empty.
    """
    wanted, found = set(map(name_likeness, names)), []
    for key, rows in tops.items():
        filled = {position: row for position, row in enumerate(rows) if any(row)}
        candidates = [] if file.flags.no_header else [(at + 1, row) for at, row in filled.items()]
        if file.flags.no_header or file.remembered.no_header:
            n_above = 0 if file.flags.no_header else file.remembered.skip_rows or 0
            for at in [at for at in filled if at >= n_above][:1]:
                candidates.append((at, [f"x{position}" for position in range(len(rows[at]))]))
        width = median_low([_width(row) for row in filled.values()] or [0])
        n_filled = median_low([sum(map(bool, row)) for row in filled.values()] or [0])
        for start, row in candidates:
            n_held = len(wanted.intersection(map(name_likeness, row)))
            # A header may lack a name or two, and must still win over a row that holds one.
            merits = n_held, min(_width(row), width - 1), 2 * sum(map(bool, row)) > n_filled
            found.append((merits, key, start, row))
    if not found:
        raise ValueError(f"{file} is empty" + " below --skip-rows" * bool(file.flags.skip_rows))
    merits, key, start, header = max(found, key=lambda entry: entry[0])
    if _is_like_data(header, tops[key]):
        # The name is only a value, if a row above it could head the table as well.
        above = (own for own in found if own[1] == key and own[0][1:] >= merits[1:])
        _, _, start, header = next(above)
    require(file, names, header)
    return key, start, header


def require(file: DataFile, names: Sequence[str], header: list[str]) -> None:
    present = set(spelled_as(names, header))
    if absent := [name for name in names if name not in present]:
        shown = [repr(name[:40]) for name in header[:_NAMES_SHOWN]]
        message = f"{file} has no column {absent[0]!r}, only {', '.join(shown)}"
        message += ", ..." * (len(header) > _NAMES_SHOWN)
        if absent == list(names) and file.format != "parquet":
            message += "; check --skip-rows, --no-header, --sheet, --delimiter and --encoding"
        raise ValueError(message)


def spelled_as(names: Sequence[str], header: Sequence[str]) -> list[str]:
    """A name that the header lacks may be there in another letter case or spacing."""
    wanted = set(names)
    absent = {name_likeness(name): name for name in sorted(wanted.difference(header))}
    return [name if name in wanted else absent.get(name_likeness(name), name) for name in header]


def _is_like_data(row: list[str], rows: Sequence[list[str]]) -> bool:
    pairs = (pair for other in rows if other is not row for pair in zip(row, other, strict=False))
    return any(cell[:1].isdigit() for cell in row) or any(a and a == b for a, b in pairs)


def _width(row: list[str]) -> int:
    return max(position + 1 for position, cell in enumerate(row) if cell)
