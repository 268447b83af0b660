"""doctor, tracks, bench and soak."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option, Typer

from agent.cli import options, output

app = Typer()
catalogue = Typer()
app.add_typer(catalogue, name="tracks", epilog="Example: torcs-agent tracks --json")


@app.command(epilog="Example: torcs-agent doctor")
def doctor(as_json: options.Json = False) -> None:
    """Check the installation."""
    from agent.doctor import examine

    checks = examine()
    failed = [check for check in checks if check.required and not check.ok]
    rows = [
        (check.name, "ok" if check.ok else "FAILED" if check.required else "optional", check.detail) for check in checks
    ]
    output.report(as_json, {"ok": not failed, "checks": [check._asdict() for check in checks]}, output.table(rows))
    if failed:
        raise ValueError(failed[0].detail)


@catalogue.callback(invoke_without_command=True)
def list_tracks(context: Context, as_json: options.Json = False) -> None:
    """List the installed tracks and their sets, or generate new ones."""
    if context.invoked_subcommand:
        return
    from tracks.catalogue import LISTED_SETS, installed

    rows = [
        {"name": track.name, "title": track.title, "category": track.folder.parent.name,
         "set": next((name for name, members in LISTED_SETS.items() if track.name in members), None)}
        for track in installed()
    ]  # fmt: skip
    output.report(as_json, {"tracks": rows}, output.records(rows))


@catalogue.command(epilog="Example: torcs-agent tracks generate --seed 7 --out my-tracks")
def generate(
    out: Annotated[Path, Option(help="The folder that gets one folder a track.")],
    seed: Annotated[int, Option(min=0, max=2**63, help="The first track's seed.")] = 0,
    count: Annotated[int, Option(min=1, max=10_000, help="Tracks, with consecutive seeds.")] = 1,
    as_json: options.Json = False,
) -> None:
    """Make seeded circuits, usable wherever a track is."""
    from tracks.generator import generate

    folders = []
    with output.progress() as show:
        for number in range(count):
            folders.append(str(generate(seed + number, out).folder))
            show("Generating tracks", number + 1, count)
    output.report(as_json, {"tracks": folders}, *folders)


@app.command(epilog="Example: torcs-agent bench --tracks e-track-4")
def bench(
    tracks: options.Tracks = "e-track-4,g-track-1,alpine-2,corkscrew,michigan",
    steps: Annotated[int, Option(min=20, max=10_000, help="Steps with frames in each measurement.")] = 200,
    as_json: options.Json = False,
) -> None:
    """Time each kind of work beside its baseline. Run it on an idle machine."""
    from agent.bench import measure
    from tracks import select

    with output.progress() as show:
        found = measure(select(tracks), steps, show)
    output.report(as_json, found, output.records(found["rows"]), "", output.records(found["figures"]))


@app.command(epilog="Example: torcs-agent soak --share 0.05")
def soak(
    share: Annotated[float, Option(min=0.001, max=100, help="Do this share of the full load.")] = 1,
    part: Annotated[
        list[str] | None, Option(help="Only resets, steps, crowd, signals or scale. May be repeated.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Run a long load and random kills, and show what is left behind. Fails on a leak or a loss."""
    from agent.soak import run_parts

    with output.progress() as show:
        found = run_parts(part, share, show)
    output.report(as_json, found, *(f"{name}\n{output.records(rows)}\n" for name, rows in found.items()))
    if failed := [name for name, rows in found.items() if not all(row["ok"] for row in rows)]:
        raise ValueError(f"The soak failed in: {', '.join(failed)}.")
