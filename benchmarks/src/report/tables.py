"""The forms in which a page can show rows, each as a Markdown table."""

from collections.abc import Iterable

from rows import Row, number

SPREAD = (": fastest run", ": slowest run")


def comparison(rows: list[Row]) -> str:
    """A line for each case and peer. The rows of a case's fastest and slowest runs become its spread."""
    by_name = {(row.case, row.peer): row for row in rows}
    lines = []
    for row in rows:
        if row.case.endswith(SPREAD):
            continue
        ours, theirs = number(row.ours), number(row.theirs)
        fastest, slowest = (by_name.get((row.case + end, row.peer)) for end in SPREAD)
        if fastest and slowest and fastest.ours != slowest.ours:
            ours += f" ({number(fastest.ours)} to {number(slowest.ours)})"
            theirs += f" ({number(fastest.theirs)} to {number(slowest.theirs)})"
        target = "" if row.target is None else f"{row.target:.3g}, {'**missed**' if row.missed else 'met'}"
        lines.append([row.case, row.peer, ours, theirs, row.unit.replace("us", "µs"), number(row.speedup), target])
    return markdown(["Case", "Peer", "Ours", "Theirs", "Unit", "Speedup", "Target"], "llrrlrl", lines)


def peers(rows: list[Row]) -> str:
    """A line for each case, and a column of speedups for each peer. A missed target is bold."""
    names = distinct(row.peer for row in rows)
    (unit,) = {row.unit.replace("us", "µs") for row in rows}
    lines = []
    for case in distinct(row.case for row in rows):
        found = [row for row in rows if row.case == case]
        speedups = {row.peer: emphasized(number(row.speedup), row) for row in found}
        lines.append([f"`{case}`", number(found[0].ours), *(speedups.get(name, "") for name in names)])
    return markdown(["Case", f"Ours, {unit}", *names], "lr" + "r" * len(names), lines)


def figures(rows: list[Row]) -> str:
    """For rows named "JOB: FIGURE": a line for each job, and a column of ours and theirs for each figure."""
    cells: dict[str, dict[str, str]] = {}
    for row in rows:
        job, figure = row.case.rsplit(": ", 1)
        both = f"{number(row.ours)} / {number(row.theirs)}"
        cells.setdefault(job, {})[f"{figure}, {row.unit}"] = emphasized(both, row)
    names = distinct(name for job in cells.values() for name in job)
    lines = [[job, *(found.get(name, "") for name in names)] for job, found in cells.items()]
    return markdown(["Ours / theirs", *names], "l" + "r" * len(names), lines)


def tally(groups: dict[str, list[Row]]) -> str:
    """For each group, how many of its cases meet their targets against every peer."""
    lines = []
    for label, rows in groups.items():
        cases = {row.case for row in rows}
        lines.append([label, f"{len(cases - {row.case for row in rows if row.missed})} of {len(cases)}"])
    return markdown(["Cases and their target", "Met"], "lr", lines)


def emphasized(text: str, row: Row) -> str:
    return f"**{text}**" if row.missed else text


def distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def markdown(heading: list[str], alignment: str, lines: list[list[str]]) -> str:
    rule = "|" + "".join("--:|" if side == "r" else "---|" for side in alignment)
    first, *rest = ("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in [heading, *lines])
    return "\n".join([first, rule, *rest])
