"""Pictures of lane discovery and of training."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle

from models.card import History
from preprocessing.inputs import Image, Input
from preprocessing.lanes import Discovery


def lane_stages(found: Discovery) -> Figure:
    figure = Figure((13, 5.6), layout="constrained")
    stages = {
        "1. The road cell": found.sample,
        "2. How often each pixel looks like it": found.road_share,
        "3. Quantised": found.quantised,
        "4. Canny's edges, the road and its three points": found.edges / 255 + 0.35 * found.road,
        "5. The strips": found.sample,
        "6. Merged": found.input(found.sample),
    }
    cell, _, _, edges, strips, _ = panels = figure.subplots(2, 3).ravel()
    for panel, (title, picture) in zip(panels, stages.items(), strict=True):
        panel.imshow(picture, cmap="gray")
        panel.set(title=title, xticks=[], yticks=[])
    rows, columns = found.road_cell
    size = (columns.stop - columns.start, rows.stop - rows.start)
    cell.add_patch(Rectangle((columns.start, rows.start), *size, fill=False, color="yellow"))
    edges.plot(*zip(*found.points_xy, strict=True), "ro", clip_on=False, scalex=False, scaley=False)
    for area in found.input.areas:
        strips.add_patch(Polygon(area.corners_xy, fill=False, color="yellow"))
    return figure


def sample_inputs(frames: Sequence[Image], inputs: Sequence[Input]) -> Figure:
    figure = Figure((10, 2.1 * len(frames)), layout="constrained")
    rows = figure.subplots(len(frames), 1 + len(inputs), squeeze=False, width_ratios=[1.73] + [1] * len(inputs))
    for row, frame in zip(rows, frames, strict=True):
        for panel, (title, picture) in zip(
            row, [("frame", frame), *((each.kind, each(frame)) for each in inputs)], strict=True
        ):
            panel.imshow(picture)
            panel.set(title=title, xticks=[], yticks=[])
    return figure


def loss_curves(histories: Mapping[str, Sequence[History]]) -> Figure:
    """One colour a name, one line a seed."""
    figure = Figure((11, 3.8), layout="constrained")
    for panel, kind in zip(figure.subplots(1, 2, sharey=True), ("training", "validation"), strict=True):
        for colour, (name, seeds) in enumerate(histories.items()):
            for seed, history in enumerate(seeds):
                panel.plot(
                    history.steps,
                    getattr(history, f"{kind}_loss"),
                    f"C{colour}.-",
                    markersize=3,
                    label=None if seed else name,
                )
        panel.set(title=f"{kind} loss", xlabel="step", yscale="log")
        panel.grid(alpha=0.3, which="both")
    panel.legend()
    return figure
