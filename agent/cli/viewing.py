"""replay and explain."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option, Typer

from agent.cli import options, output

app = Typer()
Runs = Annotated[list[Path] | None, Argument(metavar="[RUN]...", help="By default the latest run.")]


@app.command(epilog="Example: torcs-agent replay --out lap.html")
def replay(
    runs: Runs = None,
    out: Annotated[
        Path | None, Option(help="A .png, .svg, .mp4 or .html file; by default a PNG beside the run.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Draw runs against the reference driver."""
    from agent.replay import replay
    from agent.runs import latest
    from agent.runs.dataset import run_paths

    paths = run_paths(runs or [latest.latest()])
    out = out or latest.unused(paths[0].with_suffix(".png"))
    replay(paths, out)
    output.report(as_json, {"runs": list(map(str, paths)), "out": str(out)}, f"Wrote {out}")


@app.command(epilog="Example: torcs-agent explain --out why.mp4")
def explain(
    runs: Runs = None,
    model: Annotated[str | None, Option(help="By default the model that drove, or else the bundled one.")] = None,
    method: Annotated[
        Literal["attention", "visualbackprop"] | None, Option(help="By default attention, if the model has it.")
    ] = None,
    captions: Annotated[bool, Option("--captions", help="Describe the region under the peak.")] = False,
    caption_model: Annotated[str | None, Option(help="A Hugging Face name or a folder; implies --captions.")] = None,
    measure: Annotated[bool, Option("--measure", help="Draw nothing; test the maps over one or more runs.")] = False,
    out: Annotated[Path | None, Option(help="A .png sheet or an .mp4; by default a sheet beside the run.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show where a model looked during a run."""
    from agent.explain import drawing, truth
    from agent.explain.captions import DEFAULT_MODEL, Captioner
    from agent.explain.moments import Explainer
    from agent.runs import latest
    from agent.runs.dataset import run_paths
    from agent.runs.reader import read_run

    paths = run_paths(runs or [latest.latest()])
    if (measure and out) or (not measure and len(paths) > 1):
        raise BadParameter("A picture is of one run; --measure takes several and draws none.")
    explainers = [Explainer(read_run(path), model, method) for path in paths]
    captioner = Captioner(caption_model or DEFAULT_MODEL) if captions or caption_model else None
    with output.progress() as show:
        if measure:
            document = truth.measure(explainers, captioner, show)
            text = output.table((key.replace("_", " "), value) for key, value in document.items())
        else:
            out = out or latest.unused(paths[0].with_name(f"{paths[0].stem}-{explainers[0].method}.png"))
            frames = drawing.explain(explainers[0], out, captioner, show)
            document, text = {"out": str(out), "method": explainers[0].method, "frames": frames}, f"Wrote {out}"
    output.report(as_json, document, text)
