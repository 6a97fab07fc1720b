"""Turns a table of URLs into a native data set."""

import collections
import hashlib
import ipaddress
import numbers
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from . import _arguments, _cluster, _convert, _fields, _native, _writer
from ._arguments import PathLike
from ._assembly import Assembly, Part, Ticket
from ._cells import Cells
from ._columns import typed_column
from ._dataset import Dataset
from ._errors import ArgumentError, ArgumentTypeError
from ._journal import Journal
from ._open import open as open_dataset
from ._storage import Place, Storage
from ._terminal import ProgressBar

# A kill loses at most the parts that are under way.
_PARTS, _MIN_PART_ROWS, _MAX_PART_ROWS = 64, 100, 10_000
# A task on Ray waits for its slowest URL only once for so many parts.
_MAX_TASK_PARTS = 16


class Ingested(NamedTuple):
    dataset: Dataset
    failures: dict[str, int]
    """How many URLs have failed, by reason. failures.jsonl in the data set's folder lists them."""


@dataclass(frozen=True)
class _Job:
    table: Dataset
    url_column: str
    ticket: Ticket
    part_rows: int
    connections: int
    per_host: int
    limits: tuple[float, int, bool, list[str]]  # The rest of the options of a download.
    reencoding: tuple[int | None, int | None]
    threads: int


def ingest_urls(
    table: Dataset,
    path: PathLike,
    *,
    url_column: str = "url",
    image_column: str = "image",
    max_side: int | None = None,
    quality: int | None = None,
    connections: int = 2000,
    per_host: int = 16,
    timeout: float = 10,
    max_bytes: int | str = "20MiB",
    allow_private: bool | Sequence[str] = False,
    engine: Literal["local", "ray"] = "local",
    threads: int | None = None,
    storage: Storage = None,
) -> Ingested:
    """Downloads the image of each row into a new native data set, with the table's other columns.

    Rows keep their order, less those that fail. Called again after it was cut off, it goes on from
    there.

    Args:
        table: Any Dataset with a column of URLs.
        path: A new or empty folder, on a disk or on S3.
        url_column: The URLs. Only http and https are fetched.
        image_column: The name of the new column.
        max_side: Shrinks larger images to this, as JPEG.
        quality: Encodes all images anew, as JPEG of this quality.
        connections: The most downloads in flight, in each process.
        per_host: The most of them from one host, over all processes.
        timeout: Seconds for one URL, with its redirects.
        max_bytes: A larger file is left out.
        allow_private: Whether to reach private, loopback and link-local addresses, or a list of
            those that may be reached.
        engine: "ray" spreads the work over a cluster.
        threads: For checking and resizing. None uses all cores.
        storage: For `path`, as for `open`.
    """
    if not isinstance(table, Dataset):
        raise ArgumentTypeError(f"ingest_urls takes a Dataset, not {type(table).__name__}")
    table._native.column(url_column)
    if not isinstance(table.schema[url_column], _fields.Text | _fields.Bytes):
        raise ArgumentError(f"column {url_column!r} holds {table.schema[url_column]!r}, not URLs")
    if image_column in table.schema:
        raise ArgumentError(f"the table has a column {image_column!r}; give another image_column")
    if not isinstance(timeout, numbers.Real) or not 0 < timeout < 1e6:
        raise ArgumentError(f"timeout must be a positive number of seconds, not {timeout!r}")
    on_ray = _arguments.choice("engine", engine, ("local", "ray")) == "ray"
    limits = (
        float(timeout),
        _arguments.byte_size("max_bytes", max_bytes, 1),
        *_allowed(allow_private),
    )
    reencoding = _convert.checked_reencoding(max_side, quality)
    counts = (
        _arguments.integer("connections", connections, 1),
        _arguments.integer("per_host", per_host, 1),
    )
    threads = _arguments.threads(threads)
    place = Place(path, storage)
    journal = Journal(place)

    # A run that was cut off after its commit has only the journal left to close.
    if not (_native.newest_version(place.native) and journal.names()):
        fields = {image_column: _fields.Image(), **_convert.fields_of(table, None)}
        with (
            Assembly.create(place, fields, name="ingest") as assembly,
            ProgressBar("ingest") as bar,
        ):
            part_rows = min(max(len(table) // _PARTS, _MIN_PART_ROWS), _MAX_PART_ROWS)
            job = _Job(
                table, url_column, assembly.ticket, part_rows, *counts, limits, reencoding, threads
            )
            parts = range(-(-len(table) // part_rows))
            names = _on_ray(job, parts, bar.show) if on_ray else _run(job, parts, bar.show)
            journal.remove(sorted(set(journal.names()) - set(names)))
            assembly.commit(map(journal.part, names))
    failures = dict(journal.close().most_common())
    return Ingested(open_dataset(path, version=1, storage=storage), failures)


def _allowed(allow_private: Any) -> tuple[bool, list[str]]:
    if isinstance(allow_private, bool):
        return allow_private, []
    try:
        return False, [
            str(ipaddress.ip_address(a)) for a in _arguments.names("allow_private", allow_private)
        ]
    except ValueError:
        raise ArgumentError(
            f"allow_private must be True, False or addresses, not {allow_private!r}"
        ) from None


def _on_ray(job: _Job, parts: range, show: Callable[[float], None]) -> list[str]:
    at_once = max(min(_cluster.cores(), job.per_host, len(parts)), 1)
    size = min(max(len(parts) // at_once, 1), _MAX_TASK_PARTS)
    tasks = [parts[first : first + size] for first in range(0, len(parts), size)]
    shared = replace(job, per_host=job.per_host // at_once, threads=job.threads or 1)
    return [name for names in _cluster.run(_run, shared, tasks, at_once, show) for name in names]


def _run(job: _Job, parts: range, show: Callable[[float], None] = lambda share: None) -> list[str]:
    """Does the parts that the journal lacks, and returns the names of all."""
    journal, names, left = Journal(job.ticket.place), list[str](), iter(parts)
    under_way = collections.deque[tuple[int, str, Any]]()

    def next_part() -> _native.Dataset | None:
        for number in left:
            first = number * job.part_rows
            part = job.table[first : first + job.part_rows]
            cells = {
                name: Cells(name, field._to_native()).many(part._column(name))
                for name, field in list(job.ticket.fields.items())[1:]
            }
            # The name says what went into a part, so one of another table is never taken for it.
            content = pickle.dumps(
                (job.url_column, job.ticket.fields, job.limits, job.reencoding, first, cells), 4
            )
            names.append(journal.name_of(number, hashlib.sha256(content).hexdigest()[:32]))
            if not journal.has(names[-1]):
                under_way.append((number, names[-1], cells[job.url_column]))
                return _native.Dataset(
                    [
                        typed_column(name, job.ticket.fields[name]._to_native(), cells[name])
                        for name in cells
                    ]
                )
        return None

    def done(part: Part, failures: list[tuple[int, str, str]]) -> None:
        number, name, urls = under_way.popleft()
        records = [
            {
                "row": number * job.part_rows + row,
                "url": _as_text(urls[row]),
                "reason": reason,
                "detail": _as_text(detail),
            }
            for row, reason, detail in failures
        ]
        journal.add(name, part, records)
        show((number + 1 - parts.start) / len(parts))

    download = _native.DownloadOptions(job.connections, job.per_host, *job.limits, "")
    write = _writer.write_options(True, _writer.SHARD_SIZE)
    reencoding = _native.Reencoding(*job.reencoding)
    _native.ingest_urls(
        job.ticket.native, job.url_column, download, reencoding, write, job.threads, next_part, done
    )
    return names


def _as_text(value: str | bytes | None) -> str | None:
    data = value.encode(errors="surrogateescape") if isinstance(value, str) else value
    return None if data is None else data.decode(errors="backslashreplace")
