import gc
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from running import counting, digests, python_command, rows, run
from scipy import stats

import headrace as hr
from headrace import transforms as T

TRAIN = [T.RandomResizedCrop(32), T.RandomHorizontalFlip(), T.Normalize(0.5, 0.25)]


def two_epochs(dataset, **options):
    loader = hr.Loader(dataset, 8, **{"shuffle": True, "transform": TRAIN, **options})
    return digests(loader) + digests(loader)


def test_a_batch_is_a_dict_of_columns(images):
    loader = hr.Loader(images, 8, transform=TRAIN, with_index=True)
    batches = list(loader)
    assert [len(batch["path"]) for batch in batches] == [8, 8, 8, 6]
    assert len(loader) == 4
    first = batches[0]
    assert list(first) == ["image", "label", "path", "index"]
    assert (first["image"].shape, first["image"].dtype) == ((8, 3, 32, 32), np.float32)
    assert first["label"].dtype == first["index"].dtype == np.int64
    assert first["image"].flags.writeable
    assert rows(batches) == list(range(30))
    assert loader.dataset is images


def test_columns_stay_together_under_a_shuffle(images):
    loader = hr.Loader(images, 7, shuffle=True, with_index=True, layout="NHWC", stack_images=False)
    for batch in loader:
        for image, label, path, row in zip(*batch.values(), strict=True):
            assert np.array_equal(image, images[row]["image"])
            assert (label, path) == (images[row]["label"], images[row]["path"])


def test_as_tuple_picks_and_orders_and_reads_nothing_else(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "copy")
    dataset = hr.open(tmp_path / "copy")
    shutil.rmtree(tmp_path / "copy")
    paths, labels, index = next(iter(hr.Loader(dataset, 2, as_tuple=("path", "label", "index"))))
    assert (paths, labels.tolist(), index.tolist()) == (
        ["cat/00.jpg", "cat/01.jpg"],
        [0, 0],
        [0, 1],
    )
    assert len(next(iter(hr.Loader(dataset, 2, as_tuple=["label"], with_index=True)))) == 2


def test_layouts_hold_the_same_pixels(arrays):
    nchw, nhwc, last = (
        next(iter(hr.Loader(arrays, 4, layout=layout)))["image"]
        for layout in ("NCHW", "NHWC", "channels_last")
    )
    assert np.array_equal(nhwc, [arrays[i]["image"] for i in range(4)])
    assert np.array_equal(nchw, nhwc.transpose(0, 3, 1, 2))
    assert np.array_equal(nchw, last)
    assert nchw.flags.c_contiguous
    assert last.transpose(0, 2, 3, 1).flags.c_contiguous


def test_each_pass_is_the_next_epoch_and_set_epoch_picks_one():
    loader = hr.Loader(counting(50), 8, shuffle=True, seed=3)
    unstarted = iter(loader)
    epochs = [rows(loader) for _ in range(3)]
    assert all(sorted(epoch) == list(range(50)) for epoch in epochs)
    assert len({tuple(epoch) for epoch in epochs}) == 3
    loader.sampler.set_epoch(1)
    assert rows(unstarted) == epochs[1]
    loader.set_epoch(0)
    next(iter(loader))
    assert rows(loader) == epochs[1]
    assert rows(hr.Loader(counting(50), 8, shuffle=True, seed=4)) != epochs[0]


def test_naming_the_running_epoch_changes_nothing_but_restarts_a_broken_one():
    loader = hr.Loader(counting(50), 8, shuffle=True)
    epochs = [rows(loader) for _ in range(2)]
    loader.set_epoch(0)
    seen = []
    for batch in loader:
        loader.set_epoch(0)
        seen += batch["index"].tolist()
    assert seen == epochs[0]
    next(iter(loader))
    loader.set_epoch(1)
    assert rows(loader) == epochs[1]


def test_the_shuffle_mixes_well():
    order = np.array(rows(hr.Loader(counting(100_000), 10_000, shuffle=True)))
    assert abs(stats.pearsonr(order, np.arange(len(order))).statistic) < 0.01
    assert abs(stats.pearsonr(order[1:], order[:-1]).statistic) < 0.01
    assert stats.chisquare(np.bincount(np.diff(order) % 64)).pvalue > 1e-3


def test_order_and_draws_never_change_between_releases(arrays):
    """Saved states rely on it."""
    assert rows(hr.Loader(counting(10), 10, shuffle=True, seed=7)) == [3, 7, 0, 9, 8, 4, 6, 1, 2, 5]
    loader = hr.Loader(arrays, 40, transform=[T.RandomCrop(4, 2), T.RandomHorizontalFlip()])
    assert digests(loader) == ["9c7027a7c4af86273e41e3edd14df5a667500749"]


def test_a_billion_rows_shuffle_with_no_table():
    code = """
        import numpy as np, headrace as hr
        dataset = hr.from_arrays(x=np.broadcast_to(np.uint8(1), 10**9))
        index = next(iter(hr.Loader(dataset, 4096, shuffle=True, with_index=True)))["index"]
        peak = open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
        print(len(set(index)), index.max(), peak)
    """
    distinct, highest, peak_kb = map(int, run(python_command(code)).split())
    assert distinct == 4096
    assert highest > 990_000_000
    assert peak_kb < 150_000


def test_drop_last_and_empty_data():
    assert [len(batch["index"]) for batch in hr.Loader(counting(10), 4, drop_last=True)] == [4, 4]
    for loader in (
        hr.Loader(counting(3), 4, drop_last=True),
        hr.Loader(counting(0), 4, shuffle=True),
    ):
        assert (len(loader), list(loader)) == (0, [])


def test_a_samples_augmentation_does_not_depend_on_its_batch(images):
    def by_row(batch_size, shuffle):
        loader = hr.Loader(images, batch_size, shuffle=shuffle, transform=TRAIN, with_index=True)
        return {
            int(i): x.tobytes() for b in loader for i, x in zip(b["index"], b["image"], strict=True)
        }

    assert by_row(4, False) == by_row(9, True)


def test_threads_and_the_state_of_the_seek_cache_change_no_byte(images, tmp_path, monkeypatch):
    cache = Path(os.environ["HEADRACE_CACHE"])
    expected = two_epochs(images, threads=1)
    assert len(set(expected)) == 8
    (file,) = cache.iterdir()
    for threads in (1, 2, 8):
        assert two_epochs(images, threads=threads) == expected  # Warm.
        with file.open("r+b") as stream:
            for offset in range(file.stat().st_size - 1, file.stat().st_size - 80_000, -97):
                stream.seek(offset)
                stream.write(b"\x55")
        assert two_epochs(images, threads=threads) == expected
        file.write_bytes(os.urandom(100_000))
        assert two_epochs(images, threads=threads) == expected
        file.unlink()
        assert two_epochs(images, threads=threads) == expected  # Cold.
    (tmp_path / "file").touch()
    monkeypatch.setenv("HEADRACE_CACHE", str(tmp_path / "file" / "cache"))
    assert two_epochs(images) == expected


def test_a_read_only_cache_is_used_and_left_alone(folder, tmp_path):
    code = """
        import hashlib, os, sys, headrace as hr
        os.chdir(sys.argv[1])
        dataset = hr.open(f"/proc/self/cwd/images")
        os.environ["HEADRACE_CACHE"] = "cache"
        loader = hr.Loader(dataset, 30, transform=[hr.transforms.RandomResizedCrop(32)])
        if sys.argv[2] == "stranger" and os.getuid() == 0:
            os.setuid(65534)
        print(hashlib.sha1(next(iter(loader))["image"].tobytes()).hexdigest())
    """
    shutil.copytree(folder, tmp_path / "images")
    expected = run(python_command(code, tmp_path, "owner"))
    (file,) = (tmp_path / "cache").iterdir()
    for path in (tmp_path, *tmp_path.rglob("*")):
        path.chmod(0o555)
    changed = file.stat().st_mtime_ns
    assert run(python_command(code, tmp_path, "stranger")) == expected
    assert file.stat().st_mtime_ns == changed
    for path in (tmp_path, *tmp_path.rglob("*")):
        path.chmod(0o755)


def test_storage_places_the_cache_and_data_is_left_alone(folder, tmp_path):
    before = sorted(folder.rglob("*"))
    two_epochs(hr.open(folder, storage={"cache_dir": tmp_path / "here", "cache_size": "1MB"}))
    (file,) = (tmp_path / "here").iterdir()
    assert 0 < file.stat().st_size <= 10**6
    two_epochs(hr.open(folder, storage={"cache_size": 0}))
    assert os.listdir(os.environ["HEADRACE_CACHE"]) == []
    assert sorted(folder.rglob("*")) == before


def test_held_batches_are_never_overwritten(images):
    loader = hr.Loader(images, 2, transform=[T.RandomResizedCrop(128)], memory=1)
    held = [(batch["image"][1:], batch["image"][1:].copy()) for batch in loader]
    list(loader)
    del loader
    gc.collect()
    assert all(np.array_equal(view, copy) for view, copy in held)


def test_memory_is_flat_and_bounded_by_the_option(folder):
    code = """
        import sys, time, headrace as hr
        from headrace import transforms as T
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * 4096 // 10**6
        dataset = hr.open(sys.argv[1]).take(list(range(30)) * 8)
        transform = [T.RandomResizedCrop(224), T.ToFloat()]  # 19 MB a batch.
        loader = hr.Loader(dataset, 32, transform=transform, memory="20MB", threads=2)
        start = resident()
        for epoch in range(12):
            for batch in loader:
                time.sleep(0.02)
            print(resident() - start)
    """
    sizes = list(map(int, run(python_command(code, folder)).split()))
    assert max(sizes) < 90
    assert sizes[-1] - sizes[3] < 25


def test_images_of_unequal_size_name_the_cure(images):
    with pytest.raises(ValueError, match=r"00\.jpg.*01\.jpg.*Resize.*stack_images=False"):
        next(iter(hr.Loader(images, 4)))


def test_ragged_text_and_missing_values_are_lists():
    dataset = hr.from_arrays(
        tokens=[[1, 2], [3, 4], [5], []], text=["a", "é", None, ""], x=[1, 2, None, 4]
    )
    first, second = hr.Loader(dataset, 2)
    assert [tokens.tolist() for tokens in first["tokens"] + second["tokens"]] == [
        [1, 2],
        [3, 4],
        [5],
        [],
    ]
    assert (first["text"], second["text"]) == (["a", "é"], [None, ""])
    assert (first["x"].tolist(), second["x"]) == ([1, 2], [None, 4])


def test_a_dict_transforms_each_column_with_draws_of_its_own():
    pixels = np.random.default_rng(0).integers(0, 256, (16, 9, 9, 3), np.uint8)
    transform = {"a": [T.RandomCrop(3)], "b": [T.RandomCrop(3)]}
    (batch,) = hr.Loader(hr.from_arrays(a=pixels, b=pixels, c=pixels), 16, transform=transform)
    assert batch["a"].shape == batch["b"].shape == (16, 3, 3, 3)
    assert not np.array_equal(batch["a"], batch["b"])
    assert np.array_equal(batch["c"], pixels)


def test_a_loader_pickles_with_its_place(images):
    loader = hr.Loader(images, 8, shuffle=True, transform=TRAIN)
    batches = iter(loader)
    next(batches)
    assert digests(pickle.loads(pickle.dumps(loader))) == digests(batches)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch_size": 0}, "batch_size must be at least 1"),
        ({"batch_size": 2.0}, "batch_size must be an integer"),
        ({"shuffle": "yes"}, "shuffle must be one of"),
        ({"layout": "CHW"}, "layout must be one of"),
        ({"framework": "keras"}, "framework must be one of"),
        ({"device": "cuda"}, "needs a framework"),
        ({"on_error": "ignore"}, "on_error must be one of"),
        ({"threads": 0}, "threads must be at least 1"),
        ({"workers": -1}, "workers must be at least 0"),
        ({"memory": "lots"}, "memory must be a size"),
        ({"cache": "disk"}, "cache must be one of"),
        ({"as_tuple": "image"}, "as_tuple must be names"),
        ({"as_tuple": ("image", "labels")}, "no column 'labels'"),
        ({"dataset": [1, 2]}, "from_python"),
    ],
)
def test_a_bad_option_is_an_error_that_names_it(arrays, options, message):
    with pytest.raises(hr.Error, match=message):
        hr.Loader(**{"dataset": arrays, "batch_size": 2, **options})


def test_a_missing_first_image_does_not_change_the_layout(tmp_path):
    with hr.create(tmp_path / "set", {"image": hr.Image()}) as writer:
        for image in (None, np.zeros((4, 5, 3), np.uint8)):
            writer.append({"image": image})
    (batch,) = hr.Loader(hr.open(tmp_path / "set"), 2, layout="channels_last")
    assert batch["image"][1].shape == (3, 4, 5)
