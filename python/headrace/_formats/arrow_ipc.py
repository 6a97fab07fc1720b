"""Arrow's files and streams, a record batch at a time."""

import collections
import json
from collections.abc import Iterator
from typing import Any

from .. import _native
from .._errors import DataError
from .._terminal import ProgressBar
from .arrow_columns import leaves_of, pa, row_bytes, unified
from .files import StoreFile, blaming, check_inflation

# The ranges of a stream that make a stream of one batch, or else the number of a file's batch.
Place = list[tuple[int, int]] | int


def _is_stream(file: _native.InputFile) -> bool:
    return bytes(file.read(0, min(file.size, 6))) != b"ARROW1"


def _of_stream(file: _native.InputFile, source: StoreFile) -> Iterator[tuple[Place, Any]]:
    head: list[tuple[int, int]] = []
    front, start = b"", 0
    for message in pa.ipc.MessageReader.open_stream(source):
        span, start = (start, source.tell()), source.tell()
        data = message.serialize().to_pybytes()
        if message.type == "record batch":
            yield [*head, span], pa.ipc.open_stream(front + data).read_next_batch()
        else:  # The schema, or a dictionary.
            head.append(span)
            front += data
    if source.tell() == start:
        raise DataError(f"{file.path} is cut off at byte {start}: it has no end marker")


def _of_file(file: _native.InputFile, source: StoreFile) -> Iterator[tuple[Place, Any]]:
    reader = pa.ipc.open_file(source, options=pa.ipc.IpcReadOptions(use_threads=False))
    return ((i, reader.get_batch(i)) for i in range(reader.num_record_batches))


def _scan(file: _native.InputFile) -> str:
    source = StoreFile(file, cached=False)
    batches = []
    sizes: dict[str, int] = collections.Counter()
    with blaming(file.path, source.tell):
        for place, batch in (_of_stream if _is_stream(file) else _of_file)(file, source):
            batches += [(place, len(batch))] if len(batch) else []
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                sizes[name] += column.nbytes
            check_inflation(file.path, file.size, sum(sizes.values()))
    return json.dumps([batches, sizes])


def _batch_at(file: _native.InputFile, place: Place, fields: list[int]) -> Any:
    only = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)
    if isinstance(place, int):
        return pa.ipc.open_file(StoreFile(file), options=only).get_batch(place)
    data = b"".join(file.read(start, end - start).data for start, end in place)
    return pa.ipc.open_stream(data, options=only).read_next_batch()


def columns(input: _native.Input, options: _native.OpenOptions) -> list[_native.Column]:
    files = input.files
    with ProgressBar("index") as bar:
        indexes = [
            json.loads(x) for x in _native.indexes_of(input, "arrow", options, _scan, bar.show)
        ]
    schemas = []
    for file in files:
        with blaming(file.path, 0):
            opener = pa.ipc.open_stream if _is_stream(file) else pa.ipc.open_file
            schemas.append(opener(StoreFile(file)).schema)
    leaves = leaves_of(unified(schemas, [file.path for file in files]))
    groups = [(i, *each) for i, (batches, _) in enumerate(indexes) for each in batches]

    def read(group: int, wanted: list[int]) -> list[_native.Column]:
        i, place, rows = groups[group]
        fields = {schemas[i].get_field_index(leaves[leaf].path[0]) for leaf in wanted} - {-1}
        with blaming(files[i].path, None if isinstance(place, int) else place[-1][0]):
            batch = _batch_at(files[i], place, sorted(fields))
            batch.validate(full=True)  # Nothing else checks the offsets in it.
            return [leaves[leaf].column(batch, rows) for leaf in wanted]

    rows = sum(count for _, _, count in groups)
    totals = [sum(sizes.get(leaf.path[0], 0) for _, sizes in indexes) for leaf in leaves]
    specs = [(x.name, x.native, row_bytes(x, n, rows)) for x, n in zip(leaves, totals, strict=True)]
    return _native.group_columns(input, specs, [(i, n) for i, _, n in groups], read, False)
