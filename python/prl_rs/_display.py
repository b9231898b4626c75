"""Tables for a terminal and for a notebook."""

import html
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

_WRAP = 72


@dataclass(frozen=True)
class Grid:
    """Cells under a title. `align` has "<" or ">" for each column."""

    title: str
    header: Sequence[str]
    align: str
    rows: Sequence[Sequence[str]]

    def text(self) -> str:
        """A long first cell goes on over further lines, broken between its conditions."""
        rows: list[Sequence[str]] = []
        for first, *others in self.rows:
            head, *tail = _wrap(first)
            rows += [[head, *others], *([part, *[""] * len(others)] for part in tail)]
        widths = [max(map(_width, cells)) for cells in zip(self.header, *rows, strict=True)]

        def line(cells: Sequence[str]) -> str:
            gaps = (" " * (width - _width(cell)) for cell, width in zip(cells, widths, strict=True))
            parts = zip(cells, gaps, self.align, strict=True)
            return "  ".join(c + gap if side == "<" else gap + c for c, gap, side in parts).rstrip()

        rule = ["-" * width for width in widths]
        return "\n".join([self.title, *map(line, [self.header, rule, *rows])])

    def html(self) -> str:
        def line(cells: Sequence[str], tag: str) -> str:
            sides = ("left" if side == "<" else "right" for side in self.align)
            inner = (
                f'<{tag} style="text-align: {side}">{_escape(cell)}</{tag}>'
                for cell, side in zip(cells, sides, strict=True)
            )
            return f"<tr>{''.join(inner)}</tr>"

        return (
            f'<table><caption style="caption-side: top; text-align: left">{_escape(self.title)}'
            f"</caption><thead>{line(self.header, 'th')}</thead>"
            f"<tbody>{''.join(line(row, 'td') for row in self.rows)}</tbody></table>"
        )


def _wrap(text: str) -> list[str]:
    first, *rest = text.split(" and ")
    lines = [first]
    for part in rest:
        if _width(f"{lines[-1]} and {part}") <= _WRAP:
            lines[-1] += f" and {part}"
        else:
            lines.append(f"  and {part}")
    return lines


def _escape(text: str) -> str:
    # Notebooks typeset what lies between two dollar signs, unless a tag parts them.
    return html.escape(text).replace("$", "<span>$</span>")


def _width(text: str) -> int:
    """Terminal cells: two for a wide character, none for a combining mark."""
    visible = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in visible)


def signed(value: float) -> str:
    return f"{value:+.3f}" if value == 0 or 0.01 <= abs(value) < 1e4 else f"{value:+.2e}"
