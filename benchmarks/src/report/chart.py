"""Draws speedups over stock Spark as bars beside their targets."""

import math
from collections.abc import Iterator
from html import escape

from rows import Row, number

LEFT, WIDTH, TOP, STEP = 340, 880, 64, 22
MET, MISSED = "#2b6cb0", "#c05621"


def svg(rows: list[Row]) -> str:
    return "\n".join(elements(rows)) + "\n"


def text(x: float, y: int, words: str, anchor: str = "start", more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}"{more}>{escape(words)}</text>'


def elements(rows: list[Row]) -> Iterator[str]:
    ends = [max(row.speedup or 0, row.target or 0) for row in rows]
    most = math.ceil(max(ends))
    scale = (WIDTH - LEFT - 70) / most
    bottom = TOP + STEP * len(rows)
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 30}"'
        ' font-family="sans-serif" font-size="13" fill="#222">'
    )
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield text(12, 24, "How many times as fast as stock Spark", more=' font-size="16" font-weight="bold"')
    yield text(12, 44, "Two cores of one machine. The black mark is the target, and an orange bar misses it.")
    for times in range(most + 1):
        x = LEFT + times * scale
        yield f'<path d="M{x:.0f} {TOP - 4}V{bottom}" stroke="{"#777" if times == 1 else "#ddd"}"/>'
        yield text(x, bottom + 18, f"{times}x", "middle")
    for line, (row, end) in enumerate(zip(rows, ends, strict=True)):
        y = TOP + line * STEP
        width = (row.speedup or 0) * scale
        yield text(LEFT - 8, y + 13, row.case, "end")
        yield f'<rect x="{LEFT}" y="{y + 1}" width="{width:.0f}" height="15" fill="{MISSED if row.missed else MET}"/>'
        if row.target is not None:
            yield f'<path d="M{LEFT + row.target * scale:.0f} {y - 1}v19" stroke="black" stroke-width="2"/>'
        yield text(LEFT + end * scale + 6, y + 13, number(row.speedup))
    yield "</svg>"
