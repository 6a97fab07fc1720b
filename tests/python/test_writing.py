import io
import os
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays_of
from pictures import picture
from PIL import Image, ImageOps
from running import digests, transformed
from tables import (
    SCHEMA,
    add_ids,
    assert_same_rows,
    checked_ids,
    every_field,
    files_of,
    jpeg,
    raw_rows,
    size_of,
)

import headrace as hr
from headrace import transforms as T


@pytest.fixture
def path(tmp_path):
    return tmp_path / "set"


@pytest.mark.parametrize("compression", [None, "lz4", {"volume": "zstd", "score": "zstd"}])
@pytest.mark.parametrize("in_batches", [False, True])
def test_every_field_comes_back(path, compression, in_batches):
    rows = [every_field(i, jpeg()) for i in range(20)]
    with hr.create(path, SCHEMA, compression=compression, shard_size="100KB") as writer:
        if in_batches:
            writer.extend({name: [row[name] for row in rows] for name in SCHEMA})
        for row in [] if in_batches else rows:
            writer.append(row)
    dataset = hr.open(path)
    assert (dataset.schema, dataset.version, writer.version) == (SCHEMA, 1, 1)
    assert_same_rows(raw_rows(dataset), rows)
    assert_same_rows(raw_rows(pickle.loads(pickle.dumps(dataset))), rows)
    assert dataset["label"] == [row["label"] for row in rows]
    assert dataset["vector"].shape == (20, 3)
    assert hr.verify(path) == []
    batch = next(iter(hr.Loader(dataset, 20, stack_images=False)))
    assert batch["meta"] == [row["meta"] for row in rows]
    assert batch["score"] == [row["score"] for row in rows]


@given(
    st.lists(st.none() | arrays_of.arrays("int16", st.tuples(st.integers(0, 400), st.just(2)))),
    st.sampled_from(["raw", "lz4", "zstd"]),
)
def test_ragged_arrays_come_back(tmp_path_factory, values, compression):
    path = tmp_path_factory.mktemp("ragged")
    with hr.create(path, {"x": hr.Tensor("int16", (None, 2))}, compression=compression) as writer:
        writer.extend({"x": values})
    assert_same_rows(raw_rows(hr.open(path)), [{"x": value} for value in values])


def test_long_columns_cross_pages_and_shards(path):
    numbers = np.arange(50_000)
    sparse = [None if i % 3001 == 0 else i % 7 for i in range(50_000)]
    schema = {"x": hr.Tensor("int64"), "y": hr.Tensor("uint8")}
    with hr.create(path, schema, shard_size="100KB") as writer:
        writer.extend({"x": numbers, "y": sparse})
    dataset = hr.open(path)
    assert len(files_of(path / "shards")) > 3
    assert np.array_equal(dataset["x"], numbers) and dataset["y"] == sparse
    assert dataset.filter(y=[0, 3])["x"].tolist() == [i for i in numbers if sparse[i] in (0, 3)]
    shuffled = hr.Loader(dataset.select("x"), 999, shuffle=True)
    assert np.array_equal(np.sort(np.concatenate([batch["x"] for batch in shuffled])), numbers)


def test_images_come_as_bytes_paths_arrays_or_pillow_images(path, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    file = jpeg(exif=exif)
    (tmp_path / "a.jpg").write_bytes(file)
    image = picture(30, 20)
    given = [file, tmp_path / "a.jpg", str(tmp_path / "a.jpg"), image, np.asarray(image), None]
    with hr.create(path, {"image": hr.Image()}) as writer:
        writer.extend({"image": given})
    dataset = hr.open(path)
    assert [dataset.raw(i)["image"] for i in range(3)] == [file] * 3
    assert np.array_equal(
        dataset[0]["image"], ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    )
    assert all(np.array_equal(dataset[i]["image"], image) for i in (3, 4))
    assert dataset.image_sizes().tolist() == [[160, 120]] * 3 + [[20, 30]] * 2 + [[0, 0]]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("image", b"no image"),
        ("image", jpeg()[:-500]),
        ("image", "no/such/file.jpg"),
        ("image", np.zeros((4, 4, 3), np.float32)),
        ("image", np.zeros((4, 4, 2), np.uint8)),
        ("label", 3),
        ("label", -1),
        ("label", "fox"),
        ("label", 0.5),
        ("score", 1e39),
        ("score", 2**24 + 1),
        ("score", "1"),
        ("score", [1]),
        ("vector", [1, 2]),
        ("vector", [1, 2, 40_000]),
        ("vector", [1, 2, np.nan]),
        ("tokens", [[1], [2, 3]]),
        ("tokens", [2**70]),
        ("text", b"bytes"),
        ("blob", "text"),
        ("meta", {"set": {1}}),
        ("boxes", [1, 2, 3, 4]),
        ("mask", [[-1]]),
        ("points", np.zeros((5, 4))),
        ("unknown", 1),
    ],
    ids=lambda value: repr(value)[:16],
)
def test_a_row_that_does_not_fit_is_refused_and_the_writer_goes_on(path, name, value):
    good = every_field(0, jpeg())
    with hr.create(path, SCHEMA) as writer:
        with pytest.raises(hr.Error, match=f"'{name}'"):
            writer.append({**good, name: value})
        with pytest.raises(hr.Error, match=f"'{name}'"):
            writer.extend({**{n: [v, v] for n, v in good.items()}, name: [good.get(name), value]})
        with pytest.raises(hr.Error, match="'label' is not given"):
            writer.append({"image": None})
        writer.append(good)
    assert_same_rows(raw_rows(hr.open(path)), [good])


def test_columns_of_unequal_length_are_refused(path):
    add_ids(path, [])
    with hr.append(path) as writer, pytest.raises(ValueError, match="'payload' has 1 rows"):
        writer.extend({"id": [1, 2], "payload": [b""]})
    assert (len(hr.open(path)), writer.version) == (0, 1)


def test_an_exception_commits_nothing_and_leaves_nothing(path):
    with pytest.raises(KeyError), hr.create(path, {"x": hr.Text()}, shard_size=1) as writer:
        writer.append({"x": "lost"})
        raise KeyError
    assert not path.exists()
    add_ids(path, [1])
    before = files_of(path)
    with pytest.raises(KeyError), hr.append(path, shard_size=1) as writer:
        writer.extend({"id": [2, 3], "payload": [b"", b""]})
        raise KeyError
    assert (files_of(path), checked_ids(path)) == (before, [1])
    with pytest.raises(hr.Error, match="closed"):
        writer.commit()


def test_a_writer_that_is_never_closed_says_so(path):
    add_ids(path, [1])
    with pytest.warns(RuntimeWarning, match="never closed"):
        hr.append(path).append({"id": 2, "payload": b""})
    assert checked_ids(path) == [1]


def test_create_refuses_a_path_that_holds_anything(path, tmp_path):
    add_ids(path, [1])
    (tmp_path / "other" / "shards").mkdir(parents=True)
    (tmp_path / "file").touch()
    with hr.create(tmp_path / "busy", SCHEMA):
        for taken in (path, tmp_path, tmp_path / "other", tmp_path / "file", tmp_path / "busy"):
            with pytest.raises(FileExistsError, match=taken.name):
                hr.create(taken, SCHEMA)
    assert checked_ids(path) == [1]
    with pytest.raises(FileNotFoundError, match="not a native data set"):
        hr.append(tmp_path / "other")
    with pytest.raises(ValueError, match="'x' holds objects"):
        hr.create(tmp_path / "new", {"x": hr.Object()})


def test_a_forked_process_leaves_its_parents_writer_alone(path):
    add_ids(path, [])
    with hr.append(path, shard_size=1) as writer:
        writer.append({"id": 0, "payload": b"000000000" * 150})
        if (child := os.fork()) == 0:
            writer.abort()
            os._exit(0)
        os.waitpid(child, 0)
        assert hr.gc(path)["files"] == 0
    assert checked_ids(path) == [0]


@pytest.mark.parametrize("compression", ["lz4", "zstd"])
def test_compression_shrinks_arrays(tmp_path, compression):
    dataset = hr.from_arrays(x=np.arange(600_000).reshape(20, -1) // 500)
    for name in ("raw", compression):
        assert np.array_equal(
            hr.convert(dataset, tmp_path / name, compression=name)["x"], dataset["x"]
        )
    assert size_of(tmp_path / compression) < size_of(tmp_path / "raw") / 10


def test_a_crop_reads_only_its_tiles(path):
    pixels = np.random.default_rng(0).integers(0, 256, (1, 1000, 900, 3), np.uint8)
    dataset = hr.convert(hr.from_arrays(image=pixels), path)
    (shard,) = files_of(path / "shards")
    with shard.open("r+b") as file:  # The first tile.
        file.seek(100)
        file.write(b"damage")
    assert np.array_equal(dataset.crop(0, "image", 250, 500, 750, 9), pixels[0, 250:, 500:509])
    assert np.array_equal(transformed(dataset, [T.CenterCrop(300)])[0], pixels[0, 350:650, 300:600])
    with pytest.raises(hr.SampleError, match=shard.name):
        dataset.crop(0, "image", 255, 255, 2, 2)
    with pytest.raises(IndexError, match="leaves an array"):
        dataset.crop(0, "image", 990, 0, 11, 1)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64"])
@pytest.mark.parametrize("cache", [None, "memory"])
def test_transforms_on_tiles_equal_those_on_arrays(path, dtype, cache):
    source = hr.from_arrays(
        image=np.random.default_rng(0).integers(0, 256, (4, 700, 520, 3)).astype(dtype)
    )
    packed = hr.convert(source, path)
    for transform in (
        [T.RandomResizedCrop(40, interpolation="bicubic"), T.RandomHorizontalFlip()],
        [T.RandomHorizontalFlip(), T.RandomCrop(300, padding=200)],
        [T.RandomCrop(280), T.RandomCrop(290, 8, padding_mode="reflect")],
        [T.Resize(300), T.CenterCrop(50)],
        None,
    ):
        ours, theirs = (hr.Loader(d, 2, transform=transform, cache=cache) for d in (packed, source))
        assert digests([*ours, *ours]) == digests([*theirs, *theirs])


def test_a_stored_row_without_boxes_keeps_their_shape_when_its_image_moves(path):
    with hr.create(path, {"image": hr.Image(), "boxes": hr.Boxes()}) as writer:
        writer.append({"image": jpeg(), "boxes": []})
    (batch,) = hr.Loader(hr.open(path), 1, transform=[T.Resize(8)])
    assert batch["boxes"][0].shape == (0, 4)
