import io
import json
import pickle
import shutil

import duckdb
import numpy as np
import polars
import pyarrow
import pytest
from PIL import Image
from tables import SCHEMA, assert_same_rows, every_field, jpeg, raw_rows

import headrace as hr

ROWS = [every_field(i, jpeg()) for i in range(20) if i != 4]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("table")
    with hr.create(path, SCHEMA) as writer:
        for row in ROWS:
            writer.append(row)
    return hr.open(path)


def test_pyarrow_reads_every_field(table):
    result = pyarrow.table(table)
    result.validate(full=True)
    assert json.loads(result.field("label").metadata[b"classes"]) == table.classes
    assert result.field("vector").type == pyarrow.list_(pyarrow.int16(), 3)
    for ours, row in zip(result.to_pylist(), ROWS, strict=True):
        if isinstance(row["image"], np.ndarray):
            ours["image"] = np.asarray(Image.open(io.BytesIO(ours["image"]))).tolist()
        ours["meta"] = ours["meta"] and json.loads(ours["meta"])
        assert ours == {n: v.tolist() if hasattr(v, "tolist") else v for n, v in row.items()}


def test_polars_and_duckdb_read_any_data_set(images, folder):
    frame = polars.DataFrame(images)
    assert frame["image"].to_list() == [(folder / path).read_bytes() for path in frame["path"]]
    counts = duckdb.sql("SELECT label, count(*) FROM images GROUP BY label ORDER BY label")
    assert counts.fetchall() == [(0, 10), (1, 10), (2, 10)]
    rows = [{"x": i, "y": [i] * i} for i in range(300)]
    assert polars.DataFrame(hr.from_python(rows).select("x"))["x"].to_list() == [*range(300)]
    assert pyarrow.table(images[:0]).shape == (0, 3)


def test_sql_gives_a_view_and_reads_no_image(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    dataset = hr.open(copy)
    hidden = copy.rename(tmp_path / "hidden")
    result = dataset.sql(
        "SELECT * FROM ds WHERE label > 0 AND path LIKE '%1.jpg' ORDER BY path DESC"
    )
    hidden.rename(copy)
    assert result.schema == dataset.schema
    assert (
        raw_rows(result)
        == raw_rows(pickle.loads(pickle.dumps(result)))
        == raw_rows(dataset[[21, 11]])
    )
    assert dataset.sql("SELECT * FROM ds WHERE false").schema == dataset.schema


def test_sql_keeps_fields_and_missing_values(table):
    result = table.sql("SELECT * FROM ds WHERE len(boxes) >= 2 AND meta IS NOT NULL")
    assert result.schema == SCHEMA
    wanted = [r for r in ROWS if r["boxes"] is not None and len(r["boxes"]) >= 2 and r["meta"]]
    assert_same_rows(raw_rows(result), wanted)


def test_sql_computes_joins_and_groups(images):
    grouped = images.sql(
        "SELECT label, count(*) AS n, sum(label) AS s FROM ds GROUP BY 1 ORDER BY 1"
    )
    assert list(grouped) == [{"label": i, "n": 10, "s": 10 * i} for i in range(3)]
    assert grouped.classes == images.classes
    assert images.sql("SELECT label // 2 AS label FROM ds").classes is None
    assert images.sql("SELECT * REPLACE (label // 2 AS label) FROM ds").classes is None
    pair = images.sql(
        "SELECT a.image AS one, b.image AS two FROM ds a, ds b "
        "WHERE a.path = 'cat/00.jpg' AND b.path = 'eel/29.jpg'"
    )
    assert raw_rows(pair) == [{"one": images.raw(0)["image"], "two": images.raw(29)["image"]}]
    with pytest.raises(hr.Error, match="nothing"):
        images.sql("SELECT nothing FROM ds")


def test_nulls_of_an_arrow_array_stay_missing():
    dataset = hr.from_arrays(id=pyarrow.array([2**60 + 1, None]))
    assert [row["id"] for row in dataset] == [2**60 + 1, None]
