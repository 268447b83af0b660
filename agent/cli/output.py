"""Results go to standard output, and progress to standard error."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent.batch import Progress, Workers

LOG_EVERY_S = 5.0
DIGITS = ((1000, 0), (20, 1), (0.1, 2), (0, 4))  # decimals for numbers from each size up


def say(text: str) -> None:
    print(text, flush=True)


def report(as_json: bool, document: Mapping[str, Any], *lines: str) -> None:
    say(json.dumps(document, indent=1, allow_nan=False) if as_json else "\n".join(lines))


def table(rows: Iterable[Sequence[object]]) -> str:
    """The first row is the heading."""
    cells = [[_cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in cells
    )


def records(rows: Sequence[Mapping[str, Any]], headings: Mapping[str, str] | None = None) -> str:
    """A table of some keys of each row; by default all of them, under their own names."""
    headings = headings or {key: key.replace("_", " ") for key in rows[0]}
    return table([list(headings.values()), *([row.get(key) for key in headings] for row in rows)])


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        digits = next(digits for above, digits in DIGITS if abs(value) >= above or digits == 4)
        return f"{value:.{digits if value else 0}f}"
    return "-" if value is None else str(value)


@contextmanager
def progress() -> Iterator[Progress]:
    """Bars on a terminal; elsewhere a line now and then. Meanwhile whatever a user's driver or a library
    prints goes to standard error too, so that it cannot spoil the JSON."""
    with redirect_stdout(sys.stderr), (_bars if sys.stderr.isatty() else _lines)() as show:
        yield show


@contextmanager
def _lines() -> Iterator[Progress]:
    last = time.monotonic()

    def log(what: str, done: int, total: int) -> None:
        nonlocal last
        if total and (done == total or time.monotonic() - last > LOG_EVERY_S):
            last = time.monotonic()
            print(f"{time.strftime('%T')} {what}: {done}/{total}", file=sys.stderr, flush=True)

    yield log


@contextmanager
def _bars() -> Iterator[Progress]:
    import rich.console
    import rich.progress

    with rich.progress.Progress(
        console=rich.console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as bars:
        known: dict[str, rich.progress.TaskID] = {}

        def show(what: str, done: int, total: int) -> None:
            if what not in known:
                known[what] = bars.add_task(what)
            bars.update(known[what], completed=done, total=total, visible=done < total)

        yield show


@contextmanager
def workers(count: int | None, ray: str | None = None) -> Iterator[Workers]:
    from agent.batch import Workers

    with progress() as show:
        yield Workers(count, ray, show)
