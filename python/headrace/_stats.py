"""Where a loader's time goes."""

import collections
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

TIMELINE_LENGTH = 10_000


class Record(NamedTuple):
    """One batch. The first five times are on the monotonic clock; the last three are durations."""

    epoch: int
    step: int
    size: int
    requested: float
    received: float
    delivered: float
    started: float
    ready: float
    read: float
    decode: float
    transform: float


class Recorder:
    def __init__(self, created: float) -> None:
        self.created = created
        self.setup = 0.0
        self.first_batch: float | None = None
        self.timeline: collections.deque[tuple[Any, ...]] = collections.deque(
            maxlen=TIMELINE_LENGTH
        )
        self.python: dict[str, float] = collections.defaultdict(float)
        self.batches = self.samples = 0
        self.read = self.decode = self.transform = 0.0
        self.starting = 0.0  # Waiting for the first batch of each pass.
        self.waiting = 0.0  # Waiting for the others.
        self.device = 0.0
        self.model = 0.0

    def add(self, record: tuple[Any, ...], python: dict[str, float] | None) -> None:
        """`record` has the fields of Record; making one for each batch would take too long."""
        _, step, size, requested, received, delivered, _, _, read, decode, transform = record
        self.timeline.append(record)
        self.batches += 1
        self.samples += size
        self.read += read
        self.decode += decode
        self.transform += transform
        self.device += delivered - received
        if step > 0:
            self.waiting += received - requested
        else:
            self.starting += received - requested
            if self.first_batch is None:
                self.first_batch = delivered - requested
        if python:
            for name, seconds in python.items():
                self.python[name] += seconds

    def records(self) -> list[Record]:
        """With times of day counted from the making of the loader."""
        return [
            Record(*record[:3], *(time - self.created for time in record[3:8]), *record[8:])
            for record in list(self.timeline)
        ]

    def summary(self) -> dict[str, Any]:
        total = self.starting + self.waiting + self.device + self.model
        return {
            "batches": self.batches,
            "samples": self.samples,
            "seconds": total,
            "samples_per_second": self.samples / total if total else 0.0,
            "startup": {"setup": self.setup, "first_batch": self.first_batch},
            "loop": {
                "starting": self.starting,
                "waiting": self.waiting,
                "device": self.device,
                "model": self.model,
            },
            "stages": {"read": self.read, "decode": self.decode, "transform": self.transform},
            "python": dict(self.python),
        }

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """In Chrome's trace event format. Batches made at the same time get a track each."""
        events: list[dict[str, Any]] = []
        busy_until: list[float] = []

        def span(name: str, track: int, begin: float, end: float, **details: Any) -> None:
            start, stop = round(begin * 1e6), round(end * 1e6)
            common = {"ph": "X", "pid": 1, "tid": track, "ts": start, "dur": stop - start}
            events.append({"name": name, **common, "args": details})

        records = self.records()
        for record, after in zip(records, [*records[1:], None], strict=False):
            where = {"epoch": record.epoch, "step": record.step}
            span("waiting", 1, record.requested, record.received, **where)
            span("device", 1, record.received, record.delivered, **where)
            if after is not None and after.step > 0:
                span("model", 1, record.delivered, after.requested, **where)
            free = [i for i, until in enumerate(busy_until) if until <= record.started]
            track = free[0] if free else len(busy_until)
            busy_until[track : track + 1] = [record.ready]
            stages = {"read": record.read, "decode": record.decode, "transform": record.transform}
            span(f"batch {record.step}", track + 2, record.started, record.ready, **where, **stages)
        names = ["training loop", *(f"loader {i + 1}" for i in range(len(busy_until)))]
        for track, name in enumerate(names, 1):
            events.append(
                {"name": "thread_name", "ph": "M", "pid": 1, "tid": track, "args": {"name": name}}
            )
        Path(path).write_text(json.dumps({"traceEvents": events}))
