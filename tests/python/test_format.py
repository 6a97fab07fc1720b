"""The bytes on disk: their specification, an old sample of them, and damage to them."""

import random
import struct
from pathlib import Path

import format_reader
import pytest
import xxhash
from tables import SCHEMA, add_ids, assert_same_rows, every_field, files_of, jpeg, raw_rows

import headrace as hr

# Written by `write_history` with format version 1. It must open in every later release.
KEPT = Path(__file__).with_name("data") / "format-1"


def write_history(path, image_file):
    compression = {name: ("lz4", "zstd", "raw")[i % 3] for i, name in enumerate(SCHEMA)}
    with hr.create(path, SCHEMA, compression=compression | {"volume": "zstd"}) as writer:
        for i in range(12):
            writer.append(every_field(i, image_file))
            if i in (0, 7):
                writer.commit()
    hr.delete_rows(path, [1, 2, 10])
    hr.add_column(path, "rank", range(9))
    hr.gc(path, keep=4)


def expected_history(image_file):
    rows = [every_field(i, image_file) for i in range(12)]
    left = [row for i, row in enumerate(rows) if i not in (1, 2, 10)]
    return {2: rows[:8], 3: rows, 4: left, 5: [{**row, "rank": i} for i, row in enumerate(left)]}


def test_a_reader_written_from_the_specification_agrees(tmp_path):
    write_history(tmp_path, jpeg())
    for version, rows in expected_history(jpeg()).items():
        assert_same_rows(format_reader.read(tmp_path, version), rows)


def test_format_version_1_opens_whole():
    image_file = KEPT.with_suffix(".jpg").read_bytes()
    for version, rows in expected_history(image_file).items():
        assert_same_rows(raw_rows(hr.open(KEPT, version=version)), rows)
    assert hr.open(KEPT, version=2).schema == SCHEMA
    assert [commit["dropped"] for commit in hr.history(KEPT)] == [True] + [False] * 4
    assert hr.verify(KEPT) == []


def test_a_flipped_bit_or_a_cut_is_an_error_that_names_the_file(tmp_path):
    write_history(tmp_path, jpeg(48, 40))
    expected = expected_history(jpeg(48, 40))[5]
    rng = random.Random(0)
    noticed = 0
    for file in files_of(tmp_path):
        content = file.read_bytes()
        places = {0, len(content) - 1, *rng.choices(range(len(content)), k=40)}
        for place in places:
            flipped = bytearray(content)
            flipped[place] ^= 1 << rng.randrange(8)
            for damaged in (flipped, content[:place]):
                file.write_bytes(damaged)
                try:
                    assert_same_rows(raw_rows(hr.open(tmp_path)), expected)
                except hr.Error as error:
                    assert file.name in str(error)
                    noticed += 1
                faults = hr.verify(tmp_path)
                assert faults and all(file.name in fault for fault in faults)
        file.write_bytes(content)
    assert noticed > 200


@pytest.mark.parametrize(
    ("head", "reads", "message"),
    [
        (struct.pack("<III", 2, 0, 0), False, "format version 2"),
        (struct.pack("<III5sI", 1, 1, 5, b"magic", 0), False, "features magic"),
        (struct.pack("<IIII5s", 1, 0, 1, 5, b"magic"), True, "features magic"),
    ],
)
def test_what_needs_a_later_release_is_refused(tmp_path, head, reads, message):
    path = tmp_path / "set"
    add_ids(path, [1])
    (manifest,) = files_of(path / "_headrace")
    body = head + manifest.read_bytes()[28:]
    manifest.write_bytes(b"HEADRACE" + struct.pack("<Q", xxhash.xxh3_64_intdigest(body)) + body)
    assert not reads or len(hr.open(path)) == 1
    for action in [hr.gc, lambda path: add_ids(path, [2]), *([] if reads else [hr.open])]:
        with pytest.raises(hr.Error, match=f"{message}.*upgrade"):
            action(path)
