"""Appending to a run so that whatever was flushed survives a kill."""

import json
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Self

from mcap.writer import CompressionType, Writer
from pydantic import TypeAdapter, create_model

from agent.runs import format
from agent.runs.format import Ending, Header, Step
from preprocessing import jpeg
from preprocessing.inputs import Image
from tracks import Road

FLUSH_EVERY_S = 0.5  # of simulated time; one batch is being filled while another is written


class RunWriter:
    """Encodes and writes on a thread of its own. It never replaces a file."""

    def __init__(self, path: Path, header: Header, road: Road) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        opening = {format.HEADER: header.model_dump_json(), format.ROAD: json.dumps(road.segments.tolist())}
        self._path, self._file = path, path.open("xb")
        self._mcap = Writer(self._file, compression=CompressionType.NONE, enable_data_crcs=True)
        self._mcap.start()
        for name, document in opening.items():
            self._mcap.add_metadata(name, {"json": document})
        self._mcap.flush()  # From here on the file opens as a run, whenever it is cut off.
        fields = {name: (kind, ...) for name, kind in Step.__annotations__.items()}
        schema = json.dumps(TypeAdapter(create_model("Step", **fields)).json_schema()).encode()  # type: ignore[call-overload]
        self._steps = self._channel(format.STEP_TOPIC, "json", "torcs_agent.Step", "jsonschema", schema)
        self._camera = self._channel(
            format.CAMERA_TOPIC, "ros1", format.IMAGE_SCHEMA_NAME, "ros1msg", format.IMAGE_SCHEMA.encode()
        )
        self._batch_size = max(1, round(FLUSH_EVERY_S * header.rate_hz))
        self._batch: list[tuple[Step, Future[bytes] | None]] = []
        self._written = 0
        self._thread = ThreadPoolExecutor(1)
        self._pending: Future[None] = self._thread.submit(self._write, [], None)

    def add(self, step: Step, frame: Image | None) -> None:
        # Encoded at once, while TORCS's physics leaves a core free.
        picture = None if frame is None else self._thread.submit(jpeg.encode, frame, format.JPEG_QUALITY)
        self._batch.append((step, picture))
        if len(self._batch) >= self._batch_size:
            self._hand_over()

    def finish(self, ending: Ending) -> None:
        self._hand_over(ending)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._file, self._thread:
            if self._batch:
                self._hand_over()
            self._pending.result()

    def _channel(self, topic: str, encoding: str, name: str, schema_encoding: str, schema: bytes) -> int:
        return int(
            self._mcap.register_channel(topic, encoding, self._mcap.register_schema(name, schema_encoding, schema))
        )

    def _hand_over(self, ending: Ending | None = None) -> None:
        self._pending.result()
        batch, self._batch = self._batch, []
        self._pending = self._thread.submit(self._write, batch, ending)

    def _write(self, batch: list[tuple[Step, Future[bytes] | None]], ending: Ending | None) -> None:
        for step, encoded in batch:
            time_ns = round(step.time_s * 1e9)
            # The frame goes first, so that every step that is read has its frame.
            if encoded:
                picture = encoded.result()
                prefix = format.IMAGE_PREFIX.pack(self._written, *divmod(time_ns, 10**9), 0, 4, b"jpeg", len(picture))
                self._mcap.add_message(self._camera, time_ns, prefix + picture, time_ns, self._written)
            self._mcap.add_message(self._steps, time_ns, json.dumps(step._asdict()).encode(), time_ns, self._written)
            self._written += 1
        try:
            self._mcap.flush()
            if ending:
                self._mcap.add_metadata(format.ENDING, {"json": ending.model_dump_json()})
                self._mcap.finish()
                self._file.flush()
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from error
