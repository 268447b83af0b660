"""The private folder that one TORCS takes for both its data and its user's configuration."""

from pathlib import Path

from torcs_bridge.settings import DEFAULT_CAR, REFERENCE_ROBOT, ROBOTS, Settings
from tracks import Track, TrackError
from tracks.installation import data_folder
from tracks.params import Params, write_params

RACE_FILE = "race.xml"
GRID_TO_LINE_M = 25
# These robots lend the traffic their cars, all of the default car's class.
TRAFFIC_CARS = [(module, index) for module in ("tita", "lliaw", "inferno") for index in range(4, 11)]


def stage(folder: Path, track: Track, settings: Settings) -> None:
    data = data_folder()
    for name in ("cars", "categories", "data", "wheels"):
        (folder / name).symlink_to(data / name)
    _stage_drivers(folder, settings.car)
    track_name = _stage_track(folder, track, needs_mesh=settings.camera is not None)
    write_params(folder / RACE_FILE, _race(track_name, track.category, settings))
    write_params(folder / "config/raceengine.xml", {"Modules": {"track": "track", "simu": "simuv2"}})
    write_params(folder / "config/sound.xml", {"Sound Settings": {"state": "disabled"}})
    write_params(folder / "config/graph.xml", _graphics())


def _stage_drivers(folder: Path, car: str) -> None:
    data = data_folder()
    cars = sorted(path.name for path in (data / "cars").iterdir())
    if car not in cars:
        raise ValueError(f"No car is called {car!r}; TORCS has {', '.join(cars)}.")
    (folder / "drivers").mkdir()
    for driver in (data / "drivers").iterdir():
        if car == DEFAULT_CAR or driver.name != REFERENCE_ROBOT:
            (folder / "drivers" / driver.name).symlink_to(driver)
    if car != DEFAULT_CAR:
        # Another car keeps its factory set-up, as berniw's would not fit it.
        own, index = folder / "drivers" / REFERENCE_ROBOT, str(ROBOTS[REFERENCE_ROBOT])
        write_params(own / f"{REFERENCE_ROBOT}.xml", {"Robots": {"index": {index: {"car name": car}}}})
        write_params(own / index / "default.xml", {})


def _stage_track(folder: Path, track: Track, needs_mesh: bool) -> str:
    if needs_mesh and not (track.folder / track.mesh).is_file():
        raise TrackError(f"{track.folder} has no mesh {track.mesh}; make it with TORCS's trackgen.")
    # TORCS keeps paths in short buffers, and robots pick their set-ups by an installed track's name.
    name = track.name if track.is_installed else "custom"
    # A real folder of links: the track's entities climb out of it with "..".
    staged = folder / "tracks" / track.category / name
    staged.mkdir(parents=True)
    (staged / f"{name}.xml").symlink_to(track.file)
    for file in track.folder.iterdir():
        if file.name != f"{name}.xml":
            (staged / file.name).symlink_to(file)
    return name


def _race(track_name: str, category: str, settings: Settings) -> Params:
    module = settings.robot or REFERENCE_ROBOT
    drivers = [(module, ROBOTS[module]), *TRAFFIC_CARS[: settings.opponents]]
    return {
        "Header": {"name": "race"},
        "Tracks": {"1": {"name": track_name, "category": category}},
        "Races": {"1": {"name": "race"}},
        "race": {
            "type": "race",
            "laps": settings.laps,
            "fuel consumption factor": 0,
            "Starting Grid": {"rows": 1, "distance to start": GRID_TO_LINE_M, "initial height": 0.2},
        },
        "Drivers": {str(rank): {"module": name, "idx": index} for rank, (name, index) in enumerate(drivers, 1)},
    }


def _graphics() -> Params:
    overlays = ("enable mirror", "driver board", "driver counter", "leader board", "debug info", "G graph", "arcade")
    road_view = {"camera head list": 0, "camera": 4}
    return {
        "Graphic": {"smoke value": 0, "skid value": 0},
        "Display Mode": {"0": {**road_view, **dict.fromkeys(overlays, 0), "map mode": 1}},
    }
