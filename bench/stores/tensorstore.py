from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import tensorstore as ts


def write_arrays(path: Path, arrays: Sequence[Any], driver: str) -> None:
    chunk = [1, *arrays[0].shape]
    uncompressed = {"n5": {"compression": {"type": "raw"}}}
    store = ts.open(
        {"driver": driver, "kvstore": f"file://{path}/", "metadata": uncompressed.get(driver, {})},
        create=True,
        dtype="uint8",
        shape=[len(arrays), *chunk[1:]],
        chunk_layout=ts.ChunkLayout(chunk_shape=chunk),
        context=ts.Context({"file_io_sync": False}),  # All are synced alike, at the end.
    ).result()
    writes: deque[Any] = deque()
    for row, array in enumerate(arrays):
        writes.append(store[row].write(array, can_reference_source_data_indefinitely=True))
        if len(writes) > 8:
            writes.popleft().result()
    for write in writes:
        write.result()


def array_reader(path: Path) -> Callable[[int], Any]:
    store = ts.open({"driver": "auto", "kvstore": f"file://{path}/"}).result()
    return lambda row: store[row].read().result()
