"""Batches of many plain columns are made column by column."""

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import headrace as hr

ROWS = 30_000  # Several pages.


@pytest.fixture(scope="module")
def table():
    ids = np.arange(ROWS)
    numbers = {f"x{k}": ids * 1000 + k for k in range(120)}
    holes = [None if i % 97 == 0 else i for i in range(ROWS)]
    return pa.table({**numbers, "holes": holes, "name": [f"row {i}" for i in ids]})


def opened(table, kind, folder):
    if kind == "arrays":
        return hr.from_arrays(**{name: table[name] for name in table.column_names})
    if kind == "csv":
        pyarrow.csv.write_csv(table, folder / "a.csv")
        return hr.open(folder / "a.csv")
    pq.write_table(table, folder / "a.parquet", 7000)
    dataset = hr.open(folder / "a.parquet")
    if kind == "parquet":
        return dataset
    hr.convert(dataset.select(*table.column_names[-12:]), folder / "packed")
    hr.delete_rows(folder / "packed", range(5, ROWS, 1000))
    return hr.open(folder / "packed")


@pytest.mark.parametrize("kind", ["arrays", "csv", "parquet", "packed"])
def test_every_row_comes_once_with_its_own_values(table, kind, tmp_path):
    whole = opened(table, kind, tmp_path)
    for dataset in (whole, whole[3::2]):
        all_ids, seen = dataset["x119"] // 1000, []
        for batch in hr.Loader(dataset, 200, shuffle=True, with_index=True):
            ids = all_ids[batch["index"]]
            seen += batch.pop("index").tolist()
            assert batch.pop("name") == [f"row {i}" for i in ids]
            holes = batch.pop("holes")
            assert list(holes) == [None if i % 97 == 0 else i for i in ids]
            assert isinstance(holes, list) == any(ids % 97 == 0)
            assert all(np.array_equal(x, ids * 1000 + int(n[1:])) for n, x in batch.items())
        assert sorted(seen) == list(range(len(dataset))) != seen
