"""Reading runs, also those that a kill cut short."""

import json
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from mcap.exceptions import EndOfFile, McapError
from mcap.records import Channel, Message, Metadata
from mcap.stream_reader import StreamReader
from pydantic import ConfigDict, TypeAdapter

from agent.runs import format
from agent.runs.format import Ending, Header, RunError, Step
from tracks import Road
from tracks.road import Floats

LARGEST_RECORD_BYTES = 256 * 2**20
STEP = TypeAdapter(Step, config=ConfigDict(allow_inf_nan=False))


@dataclass(frozen=True)
class Run:
    path: Path
    header: Header
    road: Road
    steps: list[Step]
    ending: Ending | None

    def column(self, name: str) -> Floats:
        return np.array([getattr(step, name) for step in self.steps], dtype=float)


def read_jpegs(path: Path) -> Iterator[bytes]:
    """A run's frames, one a step, read from disk as they are needed."""
    return (data[format.IMAGE_PREFIX.size :] for name, data in _contents(path) if name == format.CAMERA_TOPIC)


def read_run(path: Path | str) -> Run:
    path = Path(path)
    documents: dict[str, Any] = {}
    steps = []
    try:
        for name, data in _contents(path):
            if name == format.STEP_TOPIC:
                steps.append(STEP.validate_json(data))
            elif name in (format.HEADER, format.ROAD, format.ENDING):
                documents[name] = json.loads(data)
            if name == format.HEADER and (version := documents[name]["format_version"]) > format.FORMAT_VERSION:
                raise RunError(f"{path} has run format {version}, newer than this torcs-agent reads; upgrade it.")
        if format.HEADER not in documents or format.ROAD not in documents:
            raise RunError(f"{path} is not a torcs-agent run, or was cut off before its first step.")
        ending = Ending(**documents[format.ENDING]) if format.ENDING in documents else None
        return Run(path, Header(**documents[format.HEADER]), Road(documents[format.ROAD]), steps, ending)
    except RunError:
        raise
    except (ValueError, TypeError, KeyError) as error:
        raise RunError(f"{path} is damaged: {str(error).splitlines()[0]}") from error


def _contents(path: Path) -> Iterator[tuple[str, bytes]]:
    """(topic or metadata name, bytes), up to the last whole record."""
    topics: dict[int, str] = {}
    with path.open("rb") as file:
        try:
            for record in StreamReader(file, validate_crcs=True, record_size_limit=LARGEST_RECORD_BYTES).records:
                if isinstance(record, Channel):
                    topics[record.id] = record.topic
                elif isinstance(record, Message):
                    yield topics[record.channel_id], record.data
                elif isinstance(record, Metadata):
                    yield record.name, record.metadata.get("json", "").encode()
        except (McapError, ValueError, KeyError, struct.error, OverflowError, MemoryError) as error:
            cut_short = isinstance(error, EndOfFile) or not file.read(1)
            if not cut_short:
                cause = "is not a torcs-agent run" if file.tell() < 16 else f"is damaged near byte {file.tell()}"
                raise RunError(f"{path} {cause}.") from error
