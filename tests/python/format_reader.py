"""A reader of the native format that knows only docs/format.md."""

import io
import json
import struct

import lz4.block
import numpy as np
import xxhash
import zstandard


class Wire(io.BytesIO):
    def get(self, form):
        values = struct.unpack("<" + form, self.read(struct.calcsize("<" + form)))
        return values[0] if len(values) == 1 else values

    def string(self):
        return self.read(self.get("I")).decode()

    def list(self, item):
        return [item() for _ in range(self.get("I"))]

    def piece(self):
        return self.get("QIIQ")

    def column(self):
        return {
            "name": self.string(),
            "kind": self.string(),
            "dtype": self.string(),
            "shape": self.list(lambda: self.get("q")),
            "channels": self.get("B"),
            "orient": self.get("B"),
            "names": self.list(self.string),
            "format": self.string(),
            "compression": self.string(),
        }

    def shard(self):
        return self.string(), *self.get("QQII"), self.piece()


def plain(file, piece, compression="raw"):
    offset, size, plain_size, checksum = piece
    stored = file[offset : offset + size]
    assert xxhash.xxh3_64_intdigest(stored) == checksum
    if size == plain_size:
        return stored
    if compression == "lz4":
        return lz4.block.decompress(stored, plain_size)
    return zstandard.decompress(stored)


def cell_value(file, data, column):
    if not data:
        return None
    wire = Wire(data)
    form = wire.get("B")
    shape = [wire.get("I") for _ in range(wire.get("B"))]
    if form == 3:
        _, point_bytes = wire.get("BI")
        both = plain(file, wire.piece())
        return both[: len(both) - point_bytes]
    if form == 2:
        height, width = wire.get("II")
        array = np.empty(shape, column["dtype"])
        for top in range(0, shape[0], height):
            for left in range(0, shape[1], width):
                tile = array[top : top + height, left : left + width]
                content = plain(file, wire.piece(), column["compression"])
                tile[...] = np.frombuffer(content, array.dtype).reshape(tile.shape)
        return array
    content = wire.read() if form == 0 else plain(file, wire.piece(), column["compression"])
    by_kind = {"text": bytes.decode, "json": json.loads, "bytes": bytes}
    if column["kind"] in by_kind:
        return by_kind[column["kind"]](content)
    return np.frombuffer(content, column["dtype"]).reshape(shape)


def shard_columns(root, name, footer_piece, columns):
    file = (root / "shards" / f"{name}.shard").read_bytes()
    assert file[:8] == b"HRSHARD1" and Wire(file[-24:]).piece() == footer_piece
    footer = Wire(plain(file, footer_piece))
    for column in columns:
        values = []
        for rows, dense, piece in footer.list(lambda: (*footer.get("IB"), footer.piece())):
            page = plain(file, piece, column["compression"])
            if dense:
                values += list(np.frombuffer(page, column["dtype"]).reshape(rows, *column["shape"]))
                continue
            ends, cells = struct.unpack_from(f"<{rows}I", page), page[4 * rows :]
            spans = zip((0, *ends), ends, strict=False)
            values += [cell_value(file, cells[begin:end], column) for begin, end in spans]
        yield values


def read(root, version):
    """The rows of a version, as dicts, with images as they are stored."""
    file = (root / "_headrace" / f"{version:010}.manifest").read_bytes()
    wire = Wire(file)
    assert wire.read(8) == b"HEADRACE" and wire.get("Q") == xxhash.xxh3_64_intdigest(file[16:])
    assert (wire.get("I"), wire.list(wire.string), wire.list(wire.string)) == (1, [], [])
    assert wire.get("Q") == version
    wire.string(), wire.string()
    _, rows, dropped, slots = wire.get("qQBQ")
    columns, shards, deletions = (
        wire.list(wire.column),
        wire.list(wire.shard),
        wire.list(wire.shard),
    )
    assert not dropped and not wire.read()

    table = {slot: dict.fromkeys(column["name"] for column in columns) for slot in range(slots)}
    for name, first_slot, _, first, count, footer in shards:
        held = columns[first : first + count]
        for column, values in zip(held, shard_columns(root, name, footer, held), strict=True):
            for slot, value in enumerate(values, first_slot):
                table[slot][column["name"]] = value
    run = {"kind": "tensor", "dtype": "int64", "shape": [2], "compression": "raw"}
    for name, *_, footer in deletions:
        for first_slot, count in next(shard_columns(root, name, footer, [run])):
            for slot in range(first_slot, first_slot + count):
                del table[slot]
    assert len(table) == rows
    return list(table.values())
