"""drive, record, evaluate and serve."""

import math
import sys
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from agent.cli import options, output

app = Typer()


@app.command(epilog="Example: torcs-agent drive --track e-track-4")
def drive(
    track: options.Track,
    model: options.Model = None,
    input: options.BundledInput = None,
    driver: options.Driver = None,
    laps: options.Laps = 1,
    seed: options.Seed = 0,
    opponents: options.Opponents = 0,
    condition: options.Condition = "day",
    frames: Annotated[bool, Option("--frames", help="Keep the frames, so that the run can be trained on.")] = False,
    watch: Annotated[bool, Option("--watch", help="Drive in real time, in a window.")] = False,
    out: Annotated[Path | None, Option(help="The run's file; by default a new one in ./runs.")] = None,
    as_json: options.Json = False,
) -> None:
    """Drive a track and log the run."""
    import tracks
    from agent import loop, scoring
    from agent.runs import latest
    from agent.task import Task
    from torcs_bridge import survey

    model, found = options.chosen_model(model, input, driver), tracks.find(track)
    path = out or latest.new_path(found.name)
    task = Task(found.locator, driver, model, laps, seed, opponents, condition, frames=frames, watch=watch, out=path)
    existed, total_m = path.exists(), math.ceil(laps * survey(found).length_m) + 1
    try:
        with output.progress() as show:
            run = loop.drive(task, watchers=[lambda _, step: show("Metres", round(max(step.distance_m, 0)), total_m)])
    except BaseException as error:
        if path.exists() and not existed:
            error.add_note(f"The run so far is in {path}.")
        raise
    finally:
        if path.exists() and not existed:
            latest.remember(path)
    result = scoring.score(run, scoring.reference_run(found.locator, laps))

    def times(key: str) -> str:
        return ", ".join(f"{seconds:.2f} s" for seconds in result[key]) or "none finished"

    rows = [
        (found.title, f"{result['driver']}: {result['end']} after {result['distance_m']:.0f} m"),
        ("Lap time", times("lap_times_s")),
        ("Reference (berniw)", times("reference_lap_times_s")),
        ("Off the road", f"{result['off_road']} times"),
        ("Damage", result["damage"]),
        ("Steps", f"{result['steps']}, {result['steps_per_s']:.0f} a second"),
        ("Run", path),
    ]
    output.report(as_json, result, output.table(rows))


@app.command(epilog="Example: torcs-agent record --tracks paper-train --laps 2 --out laps")
def record(
    tracks: options.Tracks,
    out: Annotated[Path, Option(help="The folder that the runs are added to.")],
    driver: Annotated[str, Option(help=options.DRIVER_HELP)] = "teacher",
    laps: options.Laps = 1,
    seed: options.Seed = 0,
    opponents: options.Opponents = 0,
    condition: options.Condition = "day",
    noise: Annotated[
        float | None, Option(help="Steering noise that shows recovery; 1 for the teacher, else 0.")
    ] = None,
    scatter: Annotated[float | None, Option(metavar="SECONDS", help="Restart across the road this often.")] = None,
    steps: Annotated[int | None, Option(help="Stop each run after this many steps.")] = None,
    workers: options.WorkerCount = None,
    ray: options.Ray = None,
    as_json: options.Json = False,
) -> None:
    """Record demonstration laps, with their frames."""
    from agent import recording
    from agent.task import Task
    from tracks import select

    noise = float(driver.casefold() == "teacher") if noise is None else noise
    tasks = [
        Task(track.locator, driver, laps=laps, seed=seed, opponents=opponents, condition=condition, noise=noise,
             scatter_s=scatter, max_steps=steps)
        for track in select(tracks)
    ]  # fmt: skip
    with output.workers(workers, ray) as pool:
        rows = [
            {"run": str(path), **ending.model_dump()} for path, ending in recording.record(tasks, out, pool).items()
        ]
    output.report(as_json, {"runs": rows}, output.records(rows))


@app.command(epilog="Example: torcs-agent evaluate --tracks validation --opponents 2 --condition day,night,rain")
def evaluate(
    tracks: options.Tracks,
    model: options.Model = None,
    input: options.BundledInput = None,
    driver: options.Driver = None,
    laps: options.Laps = 1,
    seed: options.Seed = 0,
    opponents: options.Opponents = 0,
    condition: Annotated[str, Option(help="day, night or rain, or several with commas between them.")] = "day",
    steering_difference: Annotated[bool, Option(help="Also compare steering over the demonstrator's lap.")] = True,
    out: Annotated[Path | None, Option(help="The folder for the runs; by default a new one in ./runs.")] = None,
    workers: options.WorkerCount = None,
    ray: options.Ray = None,
    as_json: options.Json = False,
) -> None:
    """Drive a set of tracks, putting the car back after each intervention."""
    from agent import evaluation
    from agent.runs import latest
    from agent.task import Task
    from tracks import select

    model = options.chosen_model(model, input, driver)
    tasks = [
        Task(track.locator, driver, model, laps, seed, opponents, name)  # type: ignore[arg-type]
        for name in dict.fromkeys(part.strip().casefold() for part in condition.split(","))
        for track in select(tracks)
    ]
    folder = out or latest.new_path("evaluation", suffix="")
    with output.workers(workers, ray) as pool:
        results = evaluation.evaluate(tasks, folder, pool, steering_difference)
    conditions = evaluation.by_condition(results)
    headings = {
        "track": "track", "condition": "condition", "in_training": "trained", "laps_finished": "laps",
        "off_road": "off road", "first_failure_m": "1st failure m", "damage": "damage", "lap_time_ratio": "time/ref",
        "path_distance_m": "path m", "autonomy": "autonomy", "steering_difference_sum": "steer diff",
        "steering_difference_per_frame": "a frame",
    }  # fmt: skip
    summary = output.records([{"condition": name, **figures} for name, figures in conditions.items()])
    document = {"results": results, "conditions": conditions}
    output.report(as_json, document, output.records(results, headings), "", summary, "", f"The runs are in {folder}.")


@app.command(epilog="Example: torcs-agent serve --track g-track-1 --port 3001")
def serve(
    track: options.Track,
    port: Annotated[int, Option(help="The UDP port; gym_torcs's clients use 3101.")] = 3001,
    host: Annotated[str, Option(help="The address to listen on. SCR has no authentication.")] = "127.0.0.1",
    vision: Annotated[bool, Option("--vision", help="Send gym_torcs's 64×64 picture too.")] = False,
    laps: options.Laps = 1,
    seed: options.Seed = 0,
    opponents: options.Opponents = 0,
) -> None:
    """Serve races to SCR clients, one after another, until Ctrl-C or an hour without a packet."""
    from torcs_bridge.scr.server import Server

    with Server(track, port, host, vision=vision, laps=laps, opponents=opponents, seed=seed) as server:
        print(f"Listening on {host}:{server.port}", file=sys.stderr, flush=True)
        try:
            while True:
                print(f"Race over: {server.race()}", file=sys.stderr, flush=True)
        except (KeyboardInterrupt, TimeoutError) as reason:
            print(str(reason) or "Stopped.", file=sys.stderr)
