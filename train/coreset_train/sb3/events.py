"""SB3's log as TensorBoard's events."""

import time
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


class EventWriter(KVWriter):
    """TensorBoard's own writer runs in a thread, which a full disk ends with a traceback.

    This one appends, so that a running TensorBoard follows it. That skips a last record cut short.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        self._append(file_version="brain.Event:2")

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        values = [Summary.Value(tag=key, simple_value=value) for key, value in key_values.items()]
        self._append(step=step, summary=Summary(value=values))

    def _append(self, **content: Any) -> None:
        event = Event(wall_time=time.time(), **content)
        try:
            with self._path.open("ab") as file:
                RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from error
