"""Reads a report as a browser would."""

from html.parser import HTMLParser

from prl_rs import report


class Page(HTMLParser):
    """The tags, the text, and the cells of each table's rows by section."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.rows, self._open = [], "", {}, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._open = tag
        if tag == "tr":
            self._section.append([])
        if tag in ("td", "th"):
            self._section[-1].append("")

    def handle_endtag(self, tag):
        self._open = None

    def handle_data(self, data):
        self.text += data
        if self._open == "h2":
            self._section = self.rows[data] = []
        if self._open in ("td", "th"):
            self._section[-1][-1] += data

    def line(self, section, first):
        return next(row[1:] for row in self.rows[section] if row[:1] == [first])


def page_of(model, X, y, folder, **options):
    report(model, X, y, folder / "r.html", **options)
    return Page((folder / "r.html").read_text("utf-8"))
