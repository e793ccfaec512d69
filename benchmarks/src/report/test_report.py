import json
import tempfile
import unittest
from pathlib import Path

from report import ReportError, generate


def row(case, ours, theirs, peer="stock", **more):
    speedup = theirs / ours if ours else None
    return {"case": case, "peer": peer, "unit": "s", "ours": ours, "theirs": theirs, "speedup": speedup, **more}


def region(form, *lines):
    return f"<!-- {form}\n" + "\n".join(lines) + "\n-->\nold\n<!-- end -->\n"


class ReportTest(unittest.TestCase):
    def generate(self, rows, *regions):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            (root / "docs").mkdir()
            (root / "benchmarks/results").mkdir(parents=True)
            (root / "benchmarks/results/rows.json").write_text(json.dumps(rows))
            (root / "docs/performance.md").write_text("Before.\n" + "Between.\n".join(regions) + "After.\n")
            return {path.name: text for path, text in generate(root).items()}

    def test_a_row_is_shown_once_with_its_spread_and_the_prose_stays(self):
        rows = [
            row("sort", 2, 5, target=3),
            row("sort: fastest run", 1.5, 4),
            row("sort: slowest run", 2.5, 1234.5),
            row("sort: GC", 0, 0),
        ]
        page = self.generate(rows, region("comparison", "^sort(: .* run)? vs"), region("figures", "^sort"))
        text = page["performance.md"]
        self.assertIn("| sort | stock | 2.00 (1.50 to 2.50) | 5.00 (4.00 to 1,234) | s | 2.50 | 3, **missed** |", text)
        self.assertIn("| Ours / theirs | GC, s |\n|---|--:|\n| sort | 0 / 0 |", text)
        self.assertRegex(text, r"(?s)^Before\..*<!-- end -->\nBetween\..*<!-- end -->\nAfter\.\n$")
        self.assertNotIn("old", text)

    def test_a_case_counts_as_met_only_against_every_peer(self):
        rows = [row("a", 1, 2, "x", target=2), row("a", 1, 1, "y", target=2), row("b", 1, 3, "y", target=2)]
        text = self.generate(rows, region("tally", "All = ."), region("peers", "."))["performance.md"]
        self.assertIn("| All | 1 of 2 |", text)
        self.assertIn("| `a` | 1.00 | 2.00 | **1.00** |\n| `b` | 1.00 |  | 3.00 |", text)

    def test_names_stay_text(self):
        files = self.generate([row("a<b|c", 1, 2)], region("chart", "bars.svg", "."), region("comparison", "."))
        self.assertIn(">a&lt;b|c</text>", files["bars.svg"])
        self.assertIn(r"| a<b\|c |", files["performance.md"])

    def test_rows_and_patterns_must_fit_each_other(self):
        with self.assertRaisesRegex(ReportError, "no page shows 'b vs stock'"):
            self.generate([row("a", 1, 2), row("b", 1, 2)], region("comparison", "^a"))
        with self.assertRaisesRegex(ReportError, "no row is left for 'gone'"):
            self.generate([row("a", 1, 2)], region("comparison", "^a", "gone"))
