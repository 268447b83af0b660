"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option


def _complete_track(start: str) -> list[str]:
    import tracks

    return [name for name in (*tracks.SETS, *(track.name for track in tracks.installed())) if name.startswith(start)]


Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Track = Annotated[str, Option(help="A track's name, title or folder.", autocompletion=_complete_track)]
Tracks = Annotated[
    str, Option(help="Sets, tracks or folders, with commas between them.", autocompletion=_complete_track)
]
Model = Annotated[str | None, Option(help="A model that `train` saved.")]
Kind = Literal["merged", "cropped", "resized"]
BundledInput = Annotated[
    Kind | None, Option("--input", case_sensitive=False, help="The bundled model for this input; merged by default.")
]
DRIVER_HELP = "teacher, human, a TORCS robot such as berniw, or your own function as FILE.py:NAME."
Driver = Annotated[str | None, Option(help=DRIVER_HELP)]
Laps = Annotated[int, Option(help="Laps from a standing start.")]
Seed = Annotated[int, Option(help="Decides the traffic, the weather and the noise.")]
Opponents = Annotated[int, Option(help="Slow, braking and stopped cars in the driver's lane.")]
Condition = Annotated[
    Literal["day", "night", "rain"], Option(case_sensitive=False, help="Night and rain are image effects.")
]
WorkerCount = Annotated[int | None, Option("--workers", help="Simulators at once; one more than the cores by default.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Drive on this Ray cluster.")]
Data = Annotated[list[Path], Argument(metavar="DIR...", help="Folders of runs, or single runs.")]


def chosen_model(model: str | None, input: Kind | None, driver: str | None) -> str:
    if sum(choice is not None for choice in (model, input, driver)) > 1:
        raise BadParameter("Give only one of --model, --input and --driver.")
    return model or input or "merged"
