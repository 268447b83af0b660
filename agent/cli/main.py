"""The entry point. It turns every failure into one message and an exit status."""

import errno
import os
import signal
import sys
import traceback
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from agent.cli import data, driving, learning, output, viewing, workshop

INTERRUPTED = 130

# Plain help: rich's would double the time that --help takes.
app = Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for part in (driving, viewing, learning, workshop):
    app.add_typer(part.app)
app.add_typer(data.app, name="data", epilog="Example: torcs-agent data info laps")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        output.say(f"torcs-agent {version('torcs-agent')}")
        raise Exit


@app.callback(epilog="Example: torcs-agent drive --track e-track-4")
def _start(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A camera-only driver for TORCS, and a workbench for end-to-end driving in it."""


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The arrays here are small, and these libraries' idle threads would spin on the renderer's cores.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    try:
        app(prog_name="torcs-agent")
    except SystemExit as exit:
        if exit.code == INTERRUPTED:
            print("Interrupted.", *_notes(exit), file=sys.stderr)
        raise
    except Exception as error:
        if os.environ.get("TORCS_AGENT_TRACEBACK"):
            raise
        print(f"Error: {_describe(error)}", *_notes(error), file=sys.stderr)
        sys.exit(1)


def _notes(error: BaseException | None) -> list[str]:
    return [*getattr(error, "__notes__", ()), *_notes(error.__context__)] if error else []


def _describe(error: Exception) -> str:
    from pydantic import ValidationError

    if isinstance(error, ValidationError):
        faults = (
            (*(str(part).replace("_", " ") for part in fault["loc"]), fault["msg"].removeprefix("Value error, "))
            for fault in error.errors()
        )
        return "; ".join(": ".join(fault) for fault in faults) + "."
    if isinstance(error, OSError) and error.strerror:
        remedy = " Free some space or write elsewhere." if error.errno in (errno.ENOSPC, errno.EFBIG) else ""
        return f"{f'{error.filename}: ' if error.filename else ''}{error.strerror}.{remedy}"
    place = traceback.extract_tb(error.__traceback__)[-1]
    if isinstance(error, ValueError | OSError | RuntimeError) and Path(place.filename).is_relative_to(
        Path(__file__).parents[2]
    ):
        return str(error)
    # Not one of ours: most likely a fault in the user's driver or network.
    where = f"{place.filename}, line {place.lineno}"
    return f"{type(error).__name__}: {error} ({where}). Set TORCS_AGENT_TRACEBACK=1 for the traceback."
