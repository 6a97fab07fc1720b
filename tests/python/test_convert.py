import io
import json
import shutil

import numpy as np
import pytest
from PIL import Image
from running import digests
from tables import assert_same_rows, files_of, jpeg, raw_rows, size_of

import headrace as hr
from headrace import transforms as T
from headrace._cli import main


@pytest.mark.parametrize("seek_points", [True, False])
def test_a_converted_folder_has_the_same_bytes_and_batches(images, folder, tmp_path, seek_points):
    packed = hr.convert(images, tmp_path / "set", seek_points=seek_points, shard_size="50KB")
    assert packed.schema == images.schema
    assert raw_rows(packed) == raw_rows(images)
    assert np.array_equal(packed.image_sizes(), [row["image"].shape[:2] for row in images])
    assert np.array_equal(packed.image_sizes(), images.image_sizes())
    options = {"shuffle": True, "transform": [T.RandomResizedCrop(48)]}
    assert digests(hr.Loader(packed, 7, **options)) == digests(hr.Loader(images, 7, **options))
    assert hr.verify(tmp_path / "set") == []


def test_photographs_grow_by_less_than_4_percent_and_need_no_cache(real_data, tmp_path):
    photos = hr.open(real_data / "photos")
    hr.convert(photos, tmp_path / "set")
    files = sum(len(row["image"]) for row in raw_rows(photos))
    assert 1.01 < size_of(tmp_path / "set") / files < 1.04
    options = {"transform": [T.RandomResizedCrop(64)], "as_tuple": ["image"]}
    packed = hr.open(tmp_path / "set")
    assert digests(hr.Loader(packed, 64, **options)) == digests(hr.Loader(photos, 64, **options))


def test_stored_seek_points_are_used(tmp_path):
    noisy = [jpeg(400, 300, seed, quality=100, subsampling=0) for seed in range(4)]
    for stored in (True, False):
        with hr.create(tmp_path / f"{stored}", {"image": hr.Image()}, seek_points=stored) as writer:
            writer.extend({"image": noisy})
        cache = tmp_path / f"cache-{stored}"
        list(hr.Loader(hr.open(tmp_path / f"{stored}", storage={"cache_dir": cache}), 4))
        assert (sum(file.stat().st_blocks for file in files_of(cache)) > 16) != stored


def test_views_arrays_and_python_rows_convert(arrays, tmp_path):
    view = arrays.with_column("meta", [{"n": i} for i in range(40)])[::-3]
    packed = hr.convert(view, tmp_path / "view")
    assert packed.schema["meta"] == hr.Json()
    assert_same_rows(list(packed), list(view))
    assert len(hr.convert(arrays[:0], tmp_path / "none")) == 0

    rows = [(Image.new("L", (3 + i, 2), i), i / 2, "x" * i) for i in range(5)]
    packed = hr.convert(
        hr.from_python(rows), tmp_path / "python", schema={"_1": hr.Tensor("float16")}
    )
    assert [(image.shape, number, text) for image, number, text in packed] == [
        ((2, 3 + i, 1), i / 2, "x" * i) for i in range(5)
    ]
    with pytest.raises(hr.SampleError, match=r"row 1: column '_': int64 cannot hold 0\.5"):
        hr.convert(hr.from_python([0, 0.5]), tmp_path / "mixed")


def test_max_side_shrinks_only_larger_images(images, tmp_path):
    packed = hr.convert(images, tmp_path / "set", max_side=190)
    sizes = images.image_sizes()
    for row, (height, width) in enumerate(sizes):
        if max(height, width) <= 190:
            assert packed.raw(row) == images.raw(row)
            continue
        scale = 190 / max(height, width)
        size = (int(width * scale + 0.5), int(height * scale + 0.5))
        expected = io.BytesIO()
        Image.fromarray(images[row]["image"]).resize(size).save(expected, "JPEG", quality=90)
        assert np.abs(packed[row]["image"] - np.asarray(Image.open(expected), int)).mean() < 2
    assert 0 < (sizes.max(axis=1) <= 190).sum() < len(sizes)


def test_a_run_that_was_cut_off_keeps_the_shards_whose_files_are_unchanged(folder, tmp_path):
    source, out = shutil.copytree(folder, tmp_path / "source"), tmp_path / "set"
    files = files_of(source)
    last = files[-1].read_bytes()
    files[-1].write_bytes(last[:900])
    with pytest.raises(hr.SampleError, match=files[-1].name):
        hr.convert(hr.open(source), out, shard_size=1, threads=1)
    with pytest.raises(FileNotFoundError, match="no version yet"):
        hr.open(out)
    before = {file: file.stat().st_mtime_ns for file in files_of(out / "shards")}
    assert len(before) == 29
    files[-1].write_bytes(last)
    files[3].write_bytes(jpeg())
    packed = hr.convert(hr.open(source), out, shard_size=1)
    assert [row["image"] for row in raw_rows(packed)] == [file.read_bytes() for file in files]
    after = {file: file.stat().st_mtime_ns for file in files_of(out / "shards")}
    assert (len(after), len(before.items() & after.items())) == (30, 28)
    with pytest.raises(FileExistsError):
        hr.convert(hr.open(source), out)


def test_the_command_skips_and_names_bad_files(folder, tmp_path, capsys):
    source = shutil.copytree(folder, tmp_path / "source")
    (source / "dog" / "bad.jpg").write_bytes(jpeg()[:2000])
    command = ["convert", str(source), str(tmp_path / "set"), "--quality", "30", "--json"]
    assert main(command) == 1
    assert "bad.jpg" in (error := capsys.readouterr().err) and "--skip-errors" in error
    assert main([*command, "--skip-errors"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["skipped"] == 1 and "bad.jpg" in printed.err
    assert hr.open(tmp_path / "set")["path"] == hr.open(folder)["path"]
    assert size_of(tmp_path / "set") < size_of(folder) / 2
