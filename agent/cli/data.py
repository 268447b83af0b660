"""data info, check, exclude, include and export."""

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from agent.cli import options, output

app = Typer(help="Look into, trim and export recorded runs.", no_args_is_help=True)

Run = Annotated[Path, Argument(help="One run's file.")]
Laps = Annotated[list[int] | None, Option("--lap", help="A lap, counted from 1. May be repeated.")]
From = Annotated[float, Option("--from", help="Simulated seconds from the start.")]
To = Annotated[float, Option("--to", show_default="the end", help="Simulated seconds from the start.")]


@app.command(epilog="Example: torcs-agent data info laps --out sheet.png")
def info(
    data: options.Data,
    out: Annotated[Path | None, Option(help="Draw a contact sheet into this PNG.")] = None,
    as_json: options.Json = False,
) -> None:
    """Laps, frames and the steering histogram."""
    from agent.runs import inspection
    from agent.runs.dataset import run_paths

    paths = run_paths(data)
    found = inspection.describe(paths)
    if out:
        inspection.contact_sheet(paths, out)
    edges, counts = found["steering_histogram"].values()
    bars = [
        (f"{low:+.2f} to {high:+.2f}", count, "#" * math.ceil(40 * count / max(*counts, 1)))
        for low, high, count in zip(edges, edges[1:], counts, strict=False)
    ]
    totals = f"{found['laps']} laps, {found['frames']} frames, {found['excluded']} excluded"
    output.report(
        as_json, found, output.records(found["runs"]), totals, "", output.table([("steering", "steps", ""), *bars])
    )


@app.command(epilog="Example: torcs-agent data check laps")
def check(data: options.Data, as_json: options.Json = False) -> None:
    """Read every step and frame. Fails if a run is damaged."""
    from agent.runs import inspection
    from agent.runs.dataset import run_paths

    rows = [inspection.check(path) for path in run_paths(data)]
    output.report(as_json, {"runs": rows}, output.records(rows))
    if damaged := [row["run"] for row in rows if row["state"] == "damaged"]:
        raise ValueError(f"Damaged: {', '.join(damaged)}. Move them out of the data set, or record them again.")


@app.command(epilog="Example: torcs-agent data exclude laps/forza-0.mcap --from 10 --to 20")
def exclude(run: Run, laps: Laps = None, start: From = 0, end: To = math.inf, as_json: options.Json = False) -> None:
    """Leave laps, a time range or a whole run out of training. The run itself is not changed."""
    from agent.runs.dataset import set_kept

    changed = set_kept(run, False, laps or (), start, end)
    output.report(as_json, {"steps": changed}, f"Excluded {changed} steps.")


@app.command(epilog="Example: torcs-agent data include laps/forza-0.mcap --lap 1")
def include(run: Run, laps: Laps = None, start: From = 0, end: To = math.inf, as_json: options.Json = False) -> None:
    """Undo `exclude`."""
    from agent.runs.dataset import set_kept

    changed = set_kept(run, True, laps or (), start, end)
    output.report(as_json, {"steps": changed}, f"Included {changed} steps.")


@app.command(epilog="Example: torcs-agent data export laps --out exported")
def export(
    data: options.Data, out: Annotated[Path, Option(help="A new folder.")], as_json: options.Json = False
) -> None:
    """Write steps.csv and one JPEG a frame."""
    from agent.runs import inspection
    from agent.runs.dataset import run_paths

    rows = inspection.export(run_paths(data), out)
    output.report(as_json, {"out": str(out), "rows": rows}, f"Wrote {rows} rows to {out / 'steps.csv'}")
