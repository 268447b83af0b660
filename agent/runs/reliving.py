"""Getting a run's frames back, by simulating it again where that is possible."""

import math
from collections.abc import Collection, Iterator

import tracks
from agent.runs.format import RunError
from agent.runs.reader import Run, read_jpegs
from preprocessing import jpeg
from preprocessing.conditions import Weather
from preprocessing.inputs import Image
from torcs_bridge import Controls, Observation, Settings, Simulator


def relive(run: Run, numbers: Collection[int]) -> Iterator[tuple[int, Observation]]:
    """The observations of these steps, exactly as the driver had them. No other frame is drawn."""
    header, camera = run.header, run.header.camera
    weather = Weather(header.condition, header.seed, (camera.width, camera.height))
    settings = Settings(camera, header.rate_hz, header.laps, header.opponents, header.robot, header.car)
    with Simulator(header.track_locator, settings) as simulator:
        for number, step in enumerate(run.steps[: max(numbers, default=-1) + 1]):
            simulator.drawing = number in numbers
            if number:
                simulator.step(Controls(run.steps[number - 1].steering, run.steps[number - 1].throttle))
            else:
                simulator.reset(header.seed)
            frame, car, others = simulator.put_back(*step.placed) if step.placed else simulator.observation
            if math.dist((car.x_m, car.y_m), (step.x_m, step.y_m)) > 0.05:
                raise RunError(
                    f"{run.path} does not repeat from {step.time_s:g} s on: its track or TORCS has changed. "
                    "Drive it again, with --frames to keep the pictures."
                )
            if frame is not None:
                yield number, Observation(weather(frame, number), car, others)


def has_track(run: Run) -> bool:
    try:
        tracks.find(run.header.track_locator)
    except tracks.TrackError:
        return False
    return True


def can_relive(run: Run) -> bool:
    return run.header.keep_every == 1 and has_track(run)


def frames(run: Run, numbers: Collection[int]) -> Iterator[Image]:
    """From the file if the run kept them, which is faster."""
    if run.header.frames:
        return (jpeg.decode(data) for number, data in enumerate(read_jpegs(run.path)) if number in numbers)
    return (observation.frame for _, observation in relive(run, numbers) if observation.frame is not None)
