"""Parquet and Arrow, beside pyarrow."""

import datetime
import gc
import io
import json

import numpy as np
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from running import digests, python_command, rows, run
from writers import jpeg

import headrace as hr


def plain(value):
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    value = value.tolist() if hasattr(value, "tolist") else value
    return plain(value) if isinstance(value, list) else "nan" if value != value else value


def check(dataset, table):
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    assert list(dataset.schema) == table.column_names
    batches = list(hr.Loader(dataset, 1000))
    for name in table.column_names:
        expected = plain(table[name].to_pylist())
        assert plain(dataset[name]) == expected
        assert plain([value for batch in batches for value in batch[name]]) == expected
    assert plain(list(dataset[-1].values())) == plain([column[-1].as_py() for column in table])


def test_real_files(real_data):
    for folder in ("apache", "other", "huggingface_audio"):
        paths = list((real_data / "parquet" / folder).glob("*.parquet"))
        assert paths
        for path in paths:
            check(hr.open(path), pq.read_table(path))


def test_real_petastorm_files(real_data):
    dataset, table = (
        hr.open(real_data / "parquet/petastorm"),
        pq.read_table(real_data / "parquet/petastorm"),
    )
    assert dataset["partition_key"] == table["partition_key"].to_pylist()
    assert dataset.schema["matrix"] == hr.Tensor("float32", (32, 16, 3))
    for ours, row in zip(dataset, table.to_pylist(), strict=True):
        assert np.array_equal(ours["image_png"], Image.open(io.BytesIO(row["image_png"])))
        assert np.array_equal(ours["matrix"], np.load(io.BytesIO(row["matrix"])))


def test_petastorms_compressed_arrays(tmp_path):
    arrays, cells = [np.arange(2.0 * n).reshape(n, 2) for n in (1, 5000)], []
    for array in arrays:
        np.savez_compressed(out := io.BytesIO(), arr=array)
        cells.append(out.getvalue())
    table = pa.table({"x": cells})
    pq.write_table(table, tmp_path / "a.parquet")
    notes = table.schema.with_metadata({"dataset-toolkit.unischema.v1": "never unpickled"})
    pq.write_metadata(notes, tmp_path / "_common_metadata")
    assert hr.open(tmp_path).schema == {"x": hr.Tensor("float64", (None, 2))}
    assert plain(hr.open(tmp_path)["x"]) == plain(arrays)


TABLE = pa.table(
    {
        "i": pa.array([1, None, -3], pa.int8()),
        "f": pa.array(np.float16([1, 2, 3])),
        "ok": [True, False, None],
        "text": ["é", None, ""],
        "kind": pa.array(["a", "b", "a"]).dictionary_encode(),
        "blob": pa.array([b"ab", None, b"cd"], pa.binary(2)),
        "ids": [[1, 2], None, []],
        "holes": [[1.5, None], [2.5], None],
        "pair": pa.array([[1, 2], [3, 4], [5, 6]], pa.list_(pa.int32(), 2)),
        "boxes": pa.array([[[1, 2]], [], [[3, 4], [5, 6]]], pa.list_(pa.list_(pa.float32(), 2))),
        "nested": [[[1], [2]], [[1], [2, 3]], []],
        "words": [["a"], [], None],
        "s": [{"a": 1, "t": {"b": "x"}}, None, {"a": None, "t": None}],
        "day": [datetime.date(2024, 1, 2), None, datetime.date(1999, 1, 1)],
        "nothing": [None] * 3,
    }
)


@pytest.mark.parametrize("way", ["parquet", "feather", "stream", "memory", "polars"])
def test_every_type(tmp_path, way):
    table = pa.concat_tables([TABLE, TABLE.slice(1)])
    if way == "parquet":
        pq.write_table(table, tmp_path / "a.parquet", row_group_size=2)
    elif way == "polars":
        table = table.drop_columns(["f", "blob"])
        polars.DataFrame(table).write_ipc(tmp_path / "a.arrow")
    elif way != "memory":
        new = pa.ipc.new_file if way == "feather" else pa.ipc.new_stream
        options = pa.ipc.IpcWriteOptions(compression="zstd")
        with new(tmp_path / "a.arrow", table.schema, options=options) as writer:
            writer.write_table(table, 2)
    dataset = hr.from_arrow(table) if way == "memory" else hr.open(tmp_path)
    check(dataset, table)
    assert dataset.schema["ids"] == hr.Tensor("int64", [None])
    assert next(iter(hr.Loader(dataset, 5)))["pair"].shape == (5, 2)


def test_from_arrow_takes_any_stream_without_a_copy():
    numbers = np.arange(6)
    dataset = hr.from_arrow(pa.table({"x": numbers}).to_reader())
    numbers[0] = 7
    assert dataset[0] == {"x": 7}
    assert len(hr.from_arrow(TABLE.slice(0, 0))) == 0
    assert hr.from_arrow(polars.DataFrame({"t": ["a"]}))["t"] == ["a"]
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(12).reshape(2, 2, 3))
    assert hr.from_arrow(pa.table({"x": tensors}))["x"].shape == (2, 2, 3)


def test_hive_partitions_and_files_whose_columns_differ(tmp_path):
    table = pa.table({"x": [1, 2, 3], "year": [2024, 7, None], "place": ["a/b", "c d", "c d"]})
    pq.write_to_dataset(table, tmp_path / "k=1", ["year", "place"])
    dataset = hr.open(tmp_path / "k=1")
    assert sorted(dataset, key=lambda row: row["x"]) == table.to_pylist()
    assert dataset.filter(year=7)["x"].tolist() == [2]

    pq.write_table(pa.table({"x": pa.array([1], pa.int32())}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"y": ["b"], "x": [2**40]}), tmp_path / "b.parquet")
    assert list(hr.open(tmp_path / "*.parquet")) == [{"x": 1, "y": None}, {"x": 2**40, "y": "b"}]
    pq.write_table(pa.table({"x": ["text"]}), tmp_path / "c.parquet")
    with pytest.raises(ValueError, match=r"c\.parquet does not have the columns"):
        hr.open(tmp_path / "*.parquet")


def test_hugging_face_images_and_class_names(tmp_path):
    features = {"img": {"_type": "Image"}, "label": {"_type": "ClassLabel", "names": ["b", "a"]}}
    images = [{"bytes": jpeg(0), "path": None}, None, {"bytes": None, "path": "x.jpg"}]
    table = pa.table({"img": images, "label": [1, 0, -1]})
    notes = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(notes), tmp_path / "a.parquet", row_group_size=2)
    dataset = hr.open(tmp_path)
    assert (dataset.classes, dataset.filter(label="a")[0]["img"].shape) == (["b", "a"], (32, 32, 3))
    assert dataset[1]["img"] is None
    other = hr.open(tmp_path)[:1].encode_labels("label", ["c", "a"])
    assert hr.concat([hr.open(tmp_path)[:2], other])["label"].tolist() == [0, 1, 0]
    with pytest.raises(hr.SampleError, match="the paths of images, not their bytes"):
        dataset[2]


def numeric(path, count=40_000, group=1000, **more):
    columns = {"index": np.arange(count), "x": np.arange(count, dtype=np.float32) / 2, **more}
    pq.write_table(pa.table(columns), path, row_group_size=group, use_dictionary=False)
    return path


@pytest.mark.parametrize("memory", [None, "100KB"])
def test_dense_batches_are_those_that_are_made_row_by_row(tmp_path, memory):
    holes = [None if i == 777 else i for i in range(40_000)]
    dataset = hr.open(numeric(tmp_path / "a.parquet", y=holes))[100::3]
    options = {"shuffle": True, "shuffle_window": 2000, "distributed": (1, 2), "memory": memory}
    ours = list(hr.Loader(dataset, 300, **options))
    by_row = hr.Loader(dataset.with_column("z", np.zeros(len(dataset))), 300, **options)
    assert [plain(list(b.values())) for b in ours] == [plain(list(b.values())[:3]) for b in by_row]
    assert rows(ours) == [int(2 * x) for batch in ours for x in batch["x"]]


@pytest.mark.parametrize("shuffle", [False, True])
def test_only_the_wanted_columns_are_read_and_each_group_once(tmp_path, s3, shuffle):
    noise = np.random.default_rng(0).integers(0, 2**62, (2, 400_000))
    numeric(tmp_path / "a.parquet", 400_000, 10_000, a=noise[0], b=noise[1])
    dataset = hr.open(s3.copy(tmp_path), storage={"cache_size": 0})
    s3.proxy.requests.clear()
    options = {"shuffle": shuffle, "shuffle_window": 25_000, "memory": "2MB"}
    batches = list(hr.Loader(dataset, 999, as_tuple=["a"], **options))
    assert np.array_equal(np.sort(np.concatenate([a for (a,) in batches])), np.sort(noise[0]))
    requests = s3.proxy.take_requests()
    assert len(requests) == 40
    assert sum(each.sent for each in requests) < 1.02 * noise[0].nbytes


def test_a_set_ten_times_its_memory_streams_within_it(tmp_path):
    blobs = pa.array([bytes([i]) * 100_000 for i in range(50)])
    with pq.ParquetWriter(
        tmp_path / "a.parquet", pa.schema({"x": blobs.type}), use_dictionary=False
    ) as out:
        for _ in range(160):
            out.write_table(pa.table({"x": blobs}))
    code = """
        import re, sys, headrace as hr
        def peak():
            return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
        dataset = hr.open(sys.argv[1])
        dataset[0]
        before = peak()
        loader = hr.Loader(dataset, 8, shuffle=True, memory="80MB", threads=2)
        print(sum(len(batch["x"]) for batch in loader), peak() - before)
    """
    count, growth = map(int, run(python_command(code, tmp_path)).split())
    assert count == 8000 and growth < 120e6


def test_groups_that_are_sorted_by_label_get_a_wide_window_or_a_warning(tmp_path):
    dataset = hr.open(numeric(tmp_path / "a.parquet", label=np.arange(40_000) // 1000))
    loader = hr.Loader(dataset, 256, shuffle=True)
    assert len(set(next(iter(loader))["label"])) > 35
    with pytest.warns(hr.PoorMixWarning, match="store the rows in random order"):
        next(iter(hr.Loader(dataset, 256, shuffle=True, shuffle_window=2000)))


def test_a_damaged_page_names_its_file_and_spares_the_other_groups(tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(
        pa.table({"x": np.arange(3000)}), path, row_group_size=1000, write_page_checksum=True
    )
    data = bytearray(path.read_bytes())
    start = pq.read_metadata(path).row_group(1).column(0).dictionary_page_offset
    data[start + 100] ^= 1
    path.write_bytes(data)
    dataset = hr.open(path)
    assert digests(hr.Loader(dataset[:1000], 100)) == digests(zip(np.arange(1000).reshape(10, -1)))
    with pytest.raises(hr.SampleError, match=f"a.parquet is damaged or cut off near byte {start}"):
        list(hr.Loader(dataset, 100))


def test_an_arrow_stream_that_is_cut_between_batches_is_an_error(tmp_path):
    with pa.ipc.new_stream(tmp_path / "a.arrow", TABLE.schema) as writer:
        writer.write_table(TABLE)
    (tmp_path / "a.arrow").write_bytes((tmp_path / "a.arrow").read_bytes()[:-8])
    with pytest.raises(ValueError, match="no end marker"):
        hr.open(tmp_path)


def test_exports_with_other_classes_do_not_open_as_one(tmp_path):
    for i, names in enumerate((["cat", "dog"], ["dog", "eel"])):
        labels = hr.from_arrays(label=names).encode_labels("label")
        pq.write_table(pa.table(labels), tmp_path / f"{i}.parquet")
    with pytest.raises(hr.Error, match="other classes"):
        hr.open(tmp_path)


@pytest.mark.parametrize("memory", [None, "1GB"])
def test_a_small_table_is_decoded_once_unless_memory_is_given(tmp_path, memory):
    texts = [f"{row} " * 3000 for row in range(200)]
    table = pa.table(
        {"text": texts, "x": np.arange(200), "ids": [[row] * 2000 for row in range(200)]}
    )
    pq.write_table(table, tmp_path / "a.parquet", 20)
    gc.collect()
    before = pa.total_allocated_bytes()
    loader = hr.Loader(hr.open(tmp_path / "a.parquet"), 16, shuffle=True, memory=memory)
    for _ in range(2):
        seen = []
        for batch in loader:
            assert batch["text"] == [texts[row] for row in batch["x"]]
            assert [ids[-1] for ids in batch["ids"]] == batch["x"].tolist()
            seen += batch["x"].tolist()
            for array in (batch["x"], *batch["ids"]):
                array[:] = -1  # Which must not reach the next epoch.
        assert sorted(seen) == list(range(200))
    assert (pa.total_allocated_bytes() - before > table.nbytes / 2) == (memory is None)
    del loader
    gc.collect()
    assert pa.total_allocated_bytes() - before < table.nbytes / 100


def test_reading_numbers_and_text_imports_no_pandas(tmp_path):
    pq.write_table(pa.table({"x": [1.5], "text": ["a"]}), tmp_path / "a.parquet")
    code = """
        import sys, headrace as hr
        print(hr.open(sys.argv[1])[0]["x"], "pandas" in sys.modules)
    """
    assert run(python_command(code, tmp_path / "a.parquet")) == "1.5 False\n"
