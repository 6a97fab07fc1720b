"""Packed tables, beside the arrays that they were made of."""

import itertools
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tables import jpeg

import headrace as hr

ROWS, COPIES = 20_000, 60
RNG = np.random.default_rng(0)
COLUMNS = {
    "row": np.arange(ROWS),
    "vector": RNG.random((ROWS, 50), np.float32),
    "text": ["long " * 300 if row % 5000 == 0 else f"row {row}" for row in range(ROWS)],
    "holes": [None if row % 3000 == 7 else row for row in range(ROWS)],
}


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    path = tmp_path_factory.mktemp("table")
    with hr.create(
        path,
        {
            "row": hr.Tensor("int64"),
            "vector": hr.Tensor("float32", [50]),
            "text": hr.Text(),
            "holes": hr.Tensor("int64"),
        },
        shard_size="1MB",
    ) as writer:
        writer.extend(COLUMNS)
    return path


def large(path):
    return hr.concat([hr.open(path)] * COPIES)


def check(batch, rows):
    assert np.array_equal(batch["row"], rows)
    assert np.array_equal(batch["vector"], COLUMNS["vector"][rows])
    for name in ("text", "holes"):
        assert list(batch[name]) == [COLUMNS[name][row] for row in rows]


def test_each_row_comes_once_in_blocks(packed):
    dataset = large(packed).with_column("place", np.arange(ROWS * COPIES))[5:]
    loader = hr.Loader(dataset, 5000, shuffle=True, shuffle_window=50_000)
    assert loader.state_dict()["shuffle"] == "blocks"
    places = []
    for batch in loader:
        check(batch, batch["place"] % ROWS)
        places.append(batch["place"])
    assert np.array_equal(np.sort(np.concatenate(places)), np.arange(5, ROWS * COPIES))
    assert hr.Loader(hr.open(packed), 8, shuffle=True).state_dict()["shuffle"] == "exact"


def test_the_state_of_an_exact_shuffle_goes_on_as_one(packed):
    exact = hr.Loader(large(packed), 100, shuffle="exact")
    batches = iter(exact)
    next(batches)
    resumed = hr.Loader(large(packed), 100, shuffle=True, memory="8MB")
    resumed.load_state_dict(exact.state_dict())
    for ours, theirs in zip(itertools.islice(resumed, 3), batches, strict=False):
        check(ours, theirs["row"])


@pytest.mark.filterwarnings("ignore::headrace.SkippedSampleWarning")
def test_a_damaged_page_costs_only_its_own_rows(packed, tmp_path):
    shard = sorted(shutil.copytree(packed, tmp_path / "copy").glob("shards/*"))[1]
    data = bytearray(shard.read_bytes())
    data[len(data) // 2] ^= 1
    shard.write_bytes(data)
    damaged = hr.open(tmp_path / "copy")
    sound = np.concatenate([b["row"] for b in hr.Loader(damaged, 1000, on_error="skip")])
    assert 0 < ROWS - len(sound) < 200
    dataset = hr.concat([damaged, large(packed)]).select("row", "vector")
    loader = hr.Loader(dataset, 5000, shuffle=True, on_error="skip")
    counts = np.bincount(np.concatenate([batch["row"] for batch in loader]))
    assert np.array_equal(counts, COPIES + np.isin(np.arange(ROWS), sound))
    with pytest.raises(hr.SampleError, match=shard.name):
        list(hr.Loader(dataset, 5000, shuffle=True))


@pytest.mark.filterwarnings("ignore::headrace.SkippedSampleWarning")
@pytest.mark.parametrize("view", [slice(None), slice(3, None, 2), RNG.permutation(5000)])
@pytest.mark.parametrize("last", ["image", "row"])
def test_numbers_stay_with_their_rows_when_others_are_skipped(tmp_path, view, last):
    bad = {0, 5, 6, 2047, 4999}
    table = {name: list(values[:5000]) for name, values in COLUMNS.items()}
    image = jpeg(8, 8)
    table["image"] = [b"broken" if row in bad else image for row in range(5000)]
    table["vector"] = pa.array(table["vector"], pa.list_(pa.float32(), 50))
    table[last] = table.pop(last)
    pq.write_table(pa.table(table), tmp_path / "a.parquet", 700)
    source = hr.open(tmp_path / "a.parquet", schema={"image": hr.Image()})[view]
    packed = hr.convert(source, tmp_path / "packed", on_error="skip", shard_size="1MB")
    check(packed, [row for row in np.arange(5000)[view] if row not in bad])
