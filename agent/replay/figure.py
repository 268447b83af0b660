"""Paths over the road's edges, with speed, steering and offset by distance."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from agent.replay.scene import Car

TRACES = {"speed_mps": "speed (m/s)", "steering": "steering (+ left)", "offset_m": "offset (m, + left)"}


def plain(text: str) -> str:
    """Matplotlib reads what stands between dollar signs as a formula, and hides a label that starts with _."""
    return text.replace("$", r"\$").lstrip("_")


def draw(cars: Sequence[Car]) -> Figure:
    figure = Figure((14, 6.5), layout="constrained")
    axes = figure.subplot_mosaic([["map", name] for name in TRACES], width_ratios=[1, 1.1])
    _draw_map(axes["map"], cars)
    for name in TRACES:
        _draw_trace(axes[name], cars, name)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure


def draw_tracks(scenes: Sequence[Sequence[Car]]) -> Figure:
    """A row a track: its map, and the offsets, which tell apart paths that the map's scale cannot."""
    figure = Figure((14, 3.1 * len(scenes)), layout="constrained")
    rows = figure.subplots(len(scenes), 2, squeeze=False, width_ratios=[1, 2.6])
    for (whole, across), cars in zip(rows, scenes, strict=True):
        _draw_map(whole, cars)
        _draw_trace(across, cars, "offset_m")
        across.legend(
            *whole.get_legend_handles_labels(), loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False
        )
    return figure


def _draw_trace(axes: Axes, cars: Sequence[Car], name: str) -> None:
    for car in cars:
        axes.plot(car.run.column("distance_m"), car.run.column(name), **_style(car))
    axes.set_ylabel(TRACES[name])
    axes.grid(alpha=0.3)
    if name == "offset_m":
        for side in (-0.5, 0.5):
            axes.axhline(side * cars[0].run.road.width_m, color="black", linewidth=0.8)
        axes.set_xlabel("distance from the start line (m)")


def _draw_map(axes: Axes, cars: Sequence[Car]) -> None:
    road = cars[0].run.road
    for edge in (road.left_xy, road.right_xy):
        axes.plot(*np.vstack([edge, edge[:1]]).T, color="black", linewidth=0.4)
    for car in cars:
        axes.plot(car.run.column("x_m"), car.run.column("y_m"), label=plain(car.label), **_style(car))
    failures = [(step.x_m, step.y_m, car.css_colour) for car in cars for step in car.failures]
    if failures:
        x_m, y_m, colours = zip(*failures, strict=True)
        size = 70 if len(failures) < 10 else 14  # or a crowd of them hides the road
        axes.scatter(x_m, y_m, size, colours, marker="x", zorder=5, label="failure")
    axes.plot(*road.centre_xy[0], "k^", label="start line")
    axes.set(title=plain(cars[0].run.header.track_title), xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", "datalim")


def _style(car: Car) -> dict[str, Any]:
    return {"color": car.css_colour, "linewidth": 1.0, "zorder": 2 if car.is_reference else 3}
