"""Tables for a terminal and for a notebook."""

import html
import re
import textwrap
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

_WIDTH = 100
#: No column of text is made narrower than this. A table of many columns is then too wide.
_LEAST_WIDTH = 20
_GAP = _INDENT = "  "
#: Where a cell may break, from the best place: before a condition, after a comma, at a space.
_BREAKS = (r"(?= and | \* )", r"(?<=,)(?= )", r"(?= )", r"(?<=.)")


@dataclass(frozen=True)
class Heading:
    """The head of a table's column. Numbers are aligned to the right."""

    text: str
    numeric: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[Heading]
    rows: Sequence[Sequence[str]]
    #: Sentences under the table.
    notes: Sequence[str] = ()


def table_of(
    title: str, lines: Sequence[Mapping[str, str]], names: Sequence[str], texts: Collection[str]
) -> Table:
    """With the columns `names`, of which all but the `texts` hold numbers. A line may lack some."""
    headings = [Heading(name, numeric=name not in texts) for name in names]
    return Table(title, headings, [[line.get(name, "") for name in names] for line in lines])


def as_text(table: Table) -> str:
    """Within 100 characters: long text goes on over further lines, broken between conditions."""
    header = [heading.text for heading in table.headings]
    limits = _limits(table)
    rows: list[Sequence[str]] = []
    for cells in table.rows:
        rows += zip_longest(*map(_wrapped, cells, limits), fillvalue="")
    widths = [max(map(_width, cells)) for cells in zip(header, *rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        padded = []
        for cell, heading, width in zip(cells, table.headings, widths, strict=True):
            gap = " " * (width - _width(cell))
            padded.append(gap + cell if heading.numeric else cell + gap)
        return _GAP.join(padded).rstrip()

    underline = ["-" * width for width in widths]
    title, notes = map(filled, table.title.splitlines()), map(filled, table.notes)
    body = [line(header), line(underline), *map(line, rows)] if header else []
    return "\n".join([*title, *body, *notes])


def fits(table: Table) -> bool:
    """Whether its text is no wider than a page."""
    widths = _limits(table)
    return sum(widths) + len(_GAP) * (len(widths) - 1) <= _WIDTH


def filled(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_on_hyphens=False)


def as_html(table: Table) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        parts = []
        for cell, heading in zip(cells, table.headings, strict=True):
            side = "right" if heading.numeric else "left"
            side += "; padding-left: 2em" if cell.startswith(_INDENT) else ""
            parts.append(f'<{tag} style="text-align: {side}">{_escape(cell)}</{tag}>')
        return f"<tr>{''.join(parts)}</tr>"

    header = line([heading.text for heading in table.headings], "th")
    body = "".join(line(row, "td") for row in table.rows)
    notes = "".join(f"<p>{_escape(note)}</p>" for note in table.notes)
    return (
        f'<table><caption style="caption-side: top; text-align: left">{_escape(table.title)}'
        f"</caption><thead>{header}</thead><tbody>{body}</tbody></table>{notes}"
    )


def as_paragraph(text: str) -> str:
    return f"<p>{_escape(text)}</p>"


def _limits(table: Table) -> list[int]:
    """The width of each column, once the widest columns of text have given way."""
    header = [heading.text for heading in table.headings]
    widths = [max(map(_width, cells)) for cells in zip(header, *table.rows, strict=True)]
    widths = [min(width, _WIDTH) for width in widths]
    texts = [at for at, heading in enumerate(table.headings) if not heading.numeric]
    while texts and sum(widths) + len(_GAP) * (len(widths) - 1) > _WIDTH:
        widest = max(texts, key=lambda at: widths[at])
        if widths[widest] <= _LEAST_WIDTH:
            break
        widths[widest] -= 1
    return widths


def _wrapped(text: str, limit: int) -> list[str]:
    if _width(text) <= limit:
        return [text]
    if text.startswith(_INDENT):
        return [
            _INDENT + line for line in _wrapped(text.removeprefix(_INDENT), limit - len(_INDENT))
        ]
    first, *pieces = _pieces(text, limit - len(_INDENT), _BREAKS)
    lines = [first]
    for piece in pieces:
        if _width(lines[-1] + piece) <= limit:
            lines[-1] += piece
        else:
            lines.append(_INDENT + piece.removeprefix(" "))
    return lines


def _pieces(text: str, limit: int, breaks: Sequence[str]) -> list[str]:
    if _width(text.removeprefix(" ")) <= limit or not breaks:
        return [text]
    parts = filter(None, re.split(breaks[0], text))
    return [piece for part in parts for piece in _pieces(part, limit, breaks[1:])]


def _escape(text: str) -> str:
    # Notebooks typeset what lies between two dollar signs, unless a tag parts them.
    return html.escape(text).replace("$", "<span>$</span>").replace("\n", "<br>")


def _width(text: str) -> int:
    """Terminal cells: two for a wide character, none for a combining mark."""
    visible = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in visible)
