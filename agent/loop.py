"""The one loop behind drive, record, evaluate and corrective rounds."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from agent.disturbance import Disturbance
from agent.drivers import Driver, Teacher, make_driver
from agent.drivers.teacher import Label
from agent.referee import Placement, Referee
from agent.runs.format import Ending, Header, Step
from agent.runs.reader import Run
from agent.runs.writer import RunWriter
from agent.task import Task
from models.files import require_new
from preprocessing.conditions import Weather
from torcs_bridge import Controls, Observation, Settings, Simulator, Telemetry

Watcher = Callable[[Observation, Step], None]


def drive(task: Task, driver: Driver | None = None, watchers: Sequence[Watcher] = ()) -> Run:
    """Drive to the end of the task. Watchers see each step.

    If anything raises, Ctrl-C included, the file at `task.out` keeps the steps so far.
    """
    if task.out:
        require_new(task.out)
    driver = driver or make_driver(task.driver, task.model, task.watch)
    if task.noise and driver.demonstrates == "applied":
        driver.close()
        raise ValueError(f"Noise would spoil {driver.name}'s demonstration, which has no separate label; leave it out.")
    camera = driver.camera if driver.sees or task.frames else None
    settings = Settings(camera, driver.rate_hz, task.laps, task.opponents, driver.robot)
    with ExitStack() as stack:
        stack.callback(driver.close)
        simulator = stack.enter_context(Simulator(task.track, settings, None if task.frames else driver.wanted_pixels))
        simulator.reset(task.seed)
        header, referee = _header(task, driver, simulator), Referee(simulator)
        writer = stack.enter_context(RunWriter(task.out, header, simulator.road)) if task.out else None
        steps: list[Step] = []
        lap_times_s: list[float] = []
        began = time.perf_counter()
        for observation, step in _steps(task, driver, simulator, referee):
            if writer and len(steps) % task.keep_every == 0:
                writer.add(step, observation.frame if task.frames else None)
            steps.append(step)
            if simulator.observation.car.laps > len(lap_times_s):
                lap_times_s.append(round(simulator.observation.car.last_lap_time_s, 3))
            for watcher in watchers:
                watcher(observation, step)
        ending = Ending(
            end=simulator.end or "time-limit",
            lap_times_s=lap_times_s,
            damage=simulator.observation.car.damage,
            off_road=referee.times_off_road,
            steps_per_s=len(steps) / (time.perf_counter() - began),
        )
        if writer:
            writer.finish(ending)
    return Run(task.out or Path(), header, simulator.road, steps[:: task.keep_every], ending)


def _steps(task: Task, driver: Driver, simulator: Simulator, referee: Referee) -> Iterator[tuple[Observation, Step]]:
    """Each observation and what was done about it, yielded once the simulator has taken that step."""
    teacher = Teacher()
    teacher.start(simulator.road)
    driver.start(simulator.road)
    disturbance = Disturbance(simulator.road, task.seed, task.noise, task.scatter_s)
    weather = Weather(task.condition, task.seed, (driver.camera.width, driver.camera.height))
    number, failure, placed = 0, None, None
    while not simulator.end and number != task.max_steps:
        observation = simulator.observation
        if observation.frame is not None:
            observation = observation._replace(frame=weather(observation.frame, number))
        controls = disturbance.apply(driver(observation), observation)
        simulator.drawing = driver.sees or (number + 1) % task.keep_every == 0
        simulator.step(controls)
        step = _record(observation.car, controls, teacher.label(observation), failure, placed)

        failure = referee.judge()
        placed = referee.restart() if failure and task.put_back else disturbance.scatter(simulator.observation)
        if placed:
            simulator.put_back(*placed)
        yield observation, step
        number += 1


def _record(car: Telemetry, controls: Controls, label: Label, failure: str | None, placed: Placement | None) -> Step:
    steering, throttle = (min(max(value, -1.0), 1.0) for value in controls)
    return Step(
        round(car.time_s, 6), int(car.laps) + 1, car.x_m, car.y_m, car.z_m, car.heading_rad, car.speed_mps,
        car.offset_m, car.angle_rad, car.station_m, car.distance_m, car.damage, steering, throttle,
        *label.controls, label.road_pace_mps, label.car_pace_mps, label.gap_m, failure, placed,
    )  # fmt: skip


def _header(task: Task, driver: Driver, simulator: Simulator) -> Header:
    track, car = simulator.track, simulator.observation.car
    return Header(
        track=track.name,
        track_title=track.title,
        track_locator=track.locator,
        driver=driver.name,
        robot=driver.robot,
        model=driver.model,
        demonstrates=driver.demonstrates,
        car=simulator.settings.car,
        skill=int(car.skill),
        fuel_l=round(car.fuel_l, 3),
        camera=driver.camera,
        rate_hz=driver.rate_hz,
        seed=task.seed,
        laps=task.laps,
        opponents=task.opponents,
        condition=task.condition,
        frames=task.frames,
        keep_every=task.keep_every,
    ).model_copy(update=task.origin)
