"""A model, the teacher, a TORCS robot, a person and a user's function are all drivers."""

from agent.drivers.base import Driver
from agent.drivers.camera import FunctionDriver, ModelDriver
from agent.drivers.human import Human
from agent.drivers.robot import Robot
from agent.drivers.teacher import Teacher
from agent.drivers.watched import Watched
from models.plugins import is_plugin, load_plugin
from torcs_bridge.settings import ROBOTS

__all__ = ["Driver", "FunctionDriver", "ModelDriver", "Robot", "Teacher", "make_driver"]


def make_driver(name: str | None, model: str, watch: bool = False) -> Driver:
    """The named driver, or with no name the model."""
    if watch and (name or "").casefold() != "human":
        return Watched(make_driver(name, model))
    if name is None:
        return ModelDriver(model)
    if is_plugin(name):
        return FunctionDriver(load_plugin(name), name)
    name = name.casefold()
    if name == "human":
        return Human()
    if name in ROBOTS:
        return Robot(name)
    if name == "teacher":
        return Teacher()
    raise ValueError(f"No driver is called {name!r}. Use teacher, human, {', '.join(ROBOTS)} or FILE.py:NAME.")
