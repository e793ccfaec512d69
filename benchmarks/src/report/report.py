"""Rewrites the tables and the chart of the performance pages from the rows in benchmarks/results.

A page asks for a table with a comment that has the table's form, and then one pattern on each line:

    <!-- comparison
    ^TeraSort 1 GB vs
    -->
    <!-- end -->

A pattern is a regular expression that is searched for in "CASE vs PEER". Each row is shown exactly once, in the first
table that matches it. A tally or a chart only summarizes, so it may use any row. Each line of a tally is
"LABEL = PATTERN", and the first line of a chart is its file.
"""

import argparse
import re
import sys
from collections.abc import Callable
from pathlib import Path

import chart
import tables
from rows import Row, read

REGION = re.compile(r"^(<!-- (\w+)\n(.*?)\n-->\n).*?^(?=<!-- end -->$)", re.MULTILINE | re.DOTALL)
FORMS: dict[str, Callable[[list[Row]], str]] = {
    "comparison": tables.comparison,
    "peers": tables.peers,
    "figures": tables.figures,
}


class ReportError(Exception):
    """The pages and the rows do not fit each other."""


class Report:
    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.unshown = list(rows)
        self.files: dict[Path, str] = {}

    def add(self, page: Path) -> None:
        def filled(region: re.Match[str]) -> str:
            return f"{region[1]}\n{self.content(page, region[2], region[3].splitlines())}\n\n"

        self.files[page] = REGION.sub(filled, page.read_text("utf-8"))

    def content(self, page: Path, form: str, lines: list[str]) -> str:
        if form == "tally":
            groups = (line.split(" = ", 1) for line in lines)
            return tables.tally({label: matching(page, [pattern], self.rows) for label, pattern in groups})
        if form == "chart":
            self.files[page.parent / lines[0]] = chart.svg(matching(page, lines[1:], self.rows))
            return f"![Speedups over stock Spark, as bars beside their targets]({lines[0]})"
        if form not in FORMS:
            raise ReportError(f"{page}: '{form}' is not tally, chart or one of {', '.join(FORMS)}")
        shown = matching(page, lines, self.unshown)
        self.unshown = [row for row in self.unshown if row not in shown]
        return FORMS[form](shown)


def matching(page: Path, patterns: list[str], rows: list[Row]) -> list[Row]:
    """In the order of the patterns."""
    found: list[Row] = []
    for pattern in patterns:
        more = [row for row in rows if re.search(pattern, row.key) and row not in found]
        if not more:
            raise ReportError(f"{page}: no row is left for '{pattern}'. Run that case, or remove the pattern.")
        found += more
    return found


def generate(root: Path) -> dict[Path, str]:
    """The text that each page and chart should have."""
    results = root / "benchmarks/results"
    report = Report(read(results))
    for page in [root / "docs/performance.md", *sorted(results.glob("*.md"))]:
        report.add(page)
    if report.unshown:
        raise ReportError(f"no page shows '{report.unshown[0].key}'. Add a pattern for it.")
    return report.files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true", help="writes nothing, and fails if a page is out of date")
    check = parser.parse_args().check
    try:
        files = generate(Path(__file__).resolve().parents[3])
    except ReportError as error:
        sys.exit(f"report: {error}")
    for path, text in files.items():
        if not check:
            path.write_text(text, "utf-8")
        elif not path.exists() or path.read_text("utf-8") != text:
            sys.exit(f"report: {path} differs from the rows. Run python3 benchmarks/src/report/report.py.")


if __name__ == "__main__":
    main()
