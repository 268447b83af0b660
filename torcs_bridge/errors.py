class SimulatorError(RuntimeError):
    """TORCS cannot start or go on. `Simulator.reset` starts a new one."""


class SimulatorDied(SimulatorError):
    """The TORCS process ended."""


class SimulatorHung(SimulatorError):
    """The TORCS process stopped answering, and was ended."""


class NoDisplayError(RuntimeError):
    """A window was asked for where none can be opened."""
