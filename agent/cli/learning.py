"""lanes, train, compare and rebuild."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option, Typer

from agent.cli import options, output

app = Typer()
compare = Typer(help="Reproduce a paper's study, with a report.", no_args_is_help=True)
app.add_typer(compare, name="compare", epilog="Example: torcs-agent compare inputs --quick --out study")

StripWidth = Annotated[int, Option(help="The lane strips' width in pixels.")]
Overshoot = Annotated[int, Option(help="Pixels by which the strips pass the road's tip.")]
Taper = Annotated[float, Option(help="The share of a strip's width that its far end lacks. It magnifies the far road.")]
Workspace = Annotated[Path, Option(help="The working folder. Run the same command again to resume.")]
Quick = Annotated[bool, Option("--quick", help="A small form that shows the machinery and proves nothing.")]
Budget = Annotated[int | None, Option(min=1, help="Training steps for each model.")]


@app.command(epilog="Example: torcs-agent lanes laps --out lanes.png")
def lanes(
    data: options.Data,
    out: Annotated[Path | None, Option(help="Draw each stage into this PNG or SVG.")] = None,
    strip_width: StripWidth = 100,
    overshoot: Overshoot = 0,
    taper: Taper = 0,
    as_json: options.Json = False,
) -> None:
    """Find the two lane strips of a data set."""
    from dataclasses import asdict

    from agent import corpus, figures, pictures
    from agent.runs.dataset import run_paths
    from models.files import creating
    from preprocessing.lanes import LaneSettings

    found = corpus.find_lanes(
        corpus.load_recordings(run_paths(data)), LaneSettings(strip_width, overshoot_px=overshoot, taper=taper)
    )
    if out:
        with creating(out) as partial:
            figures.lane_stages(found).savefig(partial, format=pictures.require_suffix(out, ".png", ".svg", ".jpg")[1:])
    areas = [asdict(area) for area in found.input.areas]
    rows = [{"strip": side, **area} for side, area in zip(("left", "right"), areas, strict=True)]
    output.report(as_json, {"areas": areas}, output.records(rows))


@app.command(epilog="Example: torcs-agent train laps --input merged --out mine.keras")
def train(
    data: options.Data,
    out: Annotated[Path, Option(help="The model's file. Run the same command again to resume.")],
    input: Annotated[options.Kind, Option(case_sensitive=False, help="What the network is shown.")] = "merged",
    network: Annotated[
        str, Option(help="attention-pace, attention-race, attention, pilotnet, crop-merge or FILE.py:NAME.")
    ] = "attention-pace",
    speed_at: Annotated[Literal["none", "fc1", "fc2", "fc3", "output"], Option(help="Where the speed joins.")] = "fc2",
    paper_sizes: Annotated[bool, Option("--paper-sizes", help="The attention paper's layer sizes.")] = False,
    steps: Annotated[int, Option(help="Batches to learn from.")] = 2000,
    batch_size: Annotated[int, Option(help="Examples in a batch.")] = 64,
    optimiser: Annotated[Literal["muon", "adam", "rmsprop"], Option(help="rmsprop is the attention paper's.")] = "muon",
    learning_rate: Annotated[float | None, Option(help="By default the optimiser's own.")] = None,
    loss: Annotated[Literal["driving", "squared"], Option(help="squared is both papers'.")] = "driving",
    caution: Annotated[float, Option(help="What too much pace costs, against too little. More is slower.")] = 2.5,
    augment: Annotated[bool, Option(help="Mirror, recolour and patch the inputs.")] = True,
    split: Annotated[Literal["lap", "track"], Option(help="What is held out for validation.")] = "lap",
    rounds: Annotated[int, Option(help="Corrective rounds: the model drives and the teacher labels.")] = 0,
    round_frames: Annotated[int, Option(help="The frames that each round adds.")] = 10_000,
    strip_width: StripWidth = 100,
    overshoot: Overshoot = 0,
    taper: Taper = 0,
    seed: Annotated[int, Option(help="Decides the first weights and the batches.")] = 0,
    as_json: options.Json = False,
) -> None:
    """Train a model on recorded runs, and plot its loss beside it."""
    from agent import figures, training
    from agent.runs.latest import unused
    from models.config import NetworkConfig, TrainingConfig
    from models.files import creating

    shape = NetworkConfig(name=network, speed_at=speed_at, paper_sizes=paper_sizes)
    config = TrainingConfig(
        steps=steps,
        batch_size=batch_size,
        optimiser=optimiser,
        learning_rate=learning_rate,
        loss=loss,
        caution=caution,
        augment=augment,
        seed=seed,
    )
    plan = training.Plan(input, shape, config, strip_width, overshoot, split, rounds, round_frames, taper)
    with output.workers(None) as pool:
        card = training.train(data, out, plan, pool)
    plot = unused(out.with_name(f"{out.stem}-loss.png"))
    with creating(plot) as partial:
        figures.loss_curves({input: [card.history]}).savefig(partial)
    rows = [
        ("Model", out),
        ("Examples", f"{card.examples} from {', '.join(card.training_tracks)}"),
        ("Training loss", f"{card.history.training_loss[-1]:.4f}"),
        ("Validation loss", f"{card.history.validation_loss[-1]:.4f} on {card.validation}"),
        ("Loss plot", plot),
    ]
    output.report(as_json, {"model": str(out), "loss_plot": str(plot), **card.model_dump()}, output.table(rows))


@compare.command(epilog="Example: torcs-agent compare inputs --recipe paper --out study")
def inputs(
    out: Workspace,
    recipe: Annotated[Literal["ours", "paper"], Option(help="Whose data, network and training.")] = "ours",
    quick: Quick = False,
    steps: Budget = None,
    workers: options.WorkerCount = None,
    ray: options.Ray = None,
    as_json: options.Json = False,
) -> None:
    """Resized, cropped and merged inputs, on three seeds."""
    from agent.studies import inputs as study

    with output.workers(workers, ray) as pool:
        findings = study.compare(study.design(recipe, quick, steps), out, pool)
    _report_study(findings, as_json)


@compare.command(epilog="Example: torcs-agent compare speed --out study")
def speed(
    out: Workspace,
    quick: Quick = False,
    steps: Budget = None,
    seeds: Annotated[int, Option(min=1, max=100, help="Models for each place.")] = 1,
    workers: options.WorkerCount = None,
    ray: options.Ray = None,
    as_json: options.Json = False,
) -> None:
    """The five places where the speed can join the network, in traffic."""
    from dataclasses import replace

    from agent.studies import speed as study

    with output.workers(workers, ray) as pool:
        findings = study.compare(replace(study.design(quick, steps), seeds=seeds), out, pool)
    _report_study(findings, as_json)


def _report_study(findings: dict[str, Any], as_json: bool) -> None:
    output.report(
        as_json, findings, output.table(findings["table"]), "", findings["answer"], f"Report: {findings['report']}"
    )


@app.command(epilog="Example: torcs-agent rebuild --out work/rebuild")
def rebuild(
    out: Workspace,
    input: Annotated[options.Kind, Option(case_sensitive=False, help="Which bundled model.")] = "merged",
    workers: options.WorkerCount = None,
    as_json: options.Json = False,
) -> None:
    """Make a bundled model from nothing: tracks, demonstrations, training and corrective rounds."""
    from agent.studies import bundled

    with output.workers(workers) as pool:
        model = bundled.rebuild(out, input, pool)
    output.report(as_json, {"model": str(model)}, f"The model is {model}")
