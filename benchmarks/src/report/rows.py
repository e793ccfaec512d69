"""The rows that `bin/bench --json` writes."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    """One case against one peer. A figure is None if it was not finite, such as the ratio of two zeros."""

    case: str
    peer: str
    unit: str
    ours: float | None
    theirs: float | None
    speedup: float | None
    target: float | None = None

    @property
    def key(self) -> str:
        """What a page's patterns are matched against."""
        return f"{self.case} vs {self.peer}"

    @property
    def missed(self) -> bool:
        return self.target is not None and self.speedup is not None and self.speedup < self.target


def read(folder: Path) -> list[Row]:
    return [Row(**fields) for file in sorted(folder.glob("*.json")) for fields in json.loads(file.read_bytes())]


def number(value: float | None) -> str:
    """Three significant digits, or all those of a larger whole number."""
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}" if abs(value) >= 0.1 else f"{value:.2g}"
