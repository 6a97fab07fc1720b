"""Python data sets and callables. Each test runs on a thread and in workers."""

import os
import random
import signal
import threading
import traceback

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps
from running import counting, digests, rows, transformed
from torchvision import datasets
from torchvision.transforms import v2

import headrace as hr
from headrace import transforms as T


@pytest.fixture(params=[0, 2])
def workers(request):
    return request.param


class Rows:
    def __init__(self, function, size=20):
        self.function, self.size = function, size

    def __len__(self):
        return self.size

    def __getitem__(self, row):
        return self.function(row)


def python_loader(function, batch_size, size=20, **options):
    return hr.Loader(hr.from_python(Rows(function, size)), batch_size, **options)


def test_a_torchvision_data_set_gives_the_batches_of_pytorchs_loader(folder, workers):
    recipe = v2.Compose([v2.Resize((20, 24)), v2.ToImage(), v2.ToDtype(torch.float32, scale=True)])
    source = datasets.ImageFolder(folder, recipe)
    ours = hr.Loader(hr.from_python(source), 8, framework="torch", workers=workers)
    for mine, theirs in zip(ours, torch.utils.data.DataLoader(source, 8), strict=True):
        assert type(mine) is tuple
        assert all(torch.equal(a, b) for a, b in zip(mine, theirs, strict=True))


def test_pillow_images_from_python_take_native_transforms(folder, workers):
    source = datasets.ImageFolder(folder)
    loader = hr.Loader(hr.from_python(source), 30, transform=[T.CenterCrop(9)], workers=workers)
    ((images, _),) = loader
    assert np.array_equal(images, [v2.CenterCrop(9)(v2.PILToTensor()(x)) for x, _ in source])


def test_rows_keep_their_form(workers):
    assert next(iter(python_loader(lambda i: i, 3, workers=workers))).tolist() == [0, 1, 2]
    pair = next(iter(python_loader(lambda i: (i, str(i)), 2, with_index=True, workers=workers)))
    assert (pair[0].tolist(), pair[1], pair[2].tolist()) == ([0, 1], ["0", "1"], [0, 1])

    def row(i):
        x = [0, 0.5][i % 2]
        return {"x": x, "y": np.float32(i), "box": np.ones(i), "meta": {"id": i}, "gap": i or None}

    batch = next(iter(python_loader(row, 2, workers=workers)))
    assert (batch["x"].tolist(), batch["y"].dtype) == ([0, 0.5], np.float32)
    assert [len(box) for box in batch["box"]] == [0, 1]
    assert (batch["meta"], batch["gap"]) == ([{"id": 0}, {"id": 1}], [None, 1])


def test_views_of_python_rows(workers):
    dataset = hr.from_python([{"label": i % 3, "index": i} for i in range(9)])
    assert dataset[4] == {"label": 1, "index": 4}
    view = hr.concat([dataset.filter(label=1), dataset[:2], hr.from_arrays(label=[0], index=[99])])
    assert (
        rows(hr.Loader(view, 4, workers=workers)) == view["index"].tolist() == [1, 4, 7, 0, 1, 99]
    )
    assert hr.from_python([(1, "a")])[0] == (1, "a")


def test_a_row_is_read_once_for_all_its_columns(workers):
    def row(_):
        return (value := random.random()), value

    for left, right in python_loader(row, 4, workers=workers):
        assert np.array_equal(left, right)


def test_callables_and_native_transforms_take_turns(images, workers):
    def invert(image):
        assert (image.dtype, image.shape) == (np.uint8, (20, 20, 3))
        return 255 - image

    head, tail = T.RandomResizedCrop(20), [T.RandomCrop(9), T.ToFloat()]
    mixed = [head, invert, T.Pillow(ImageOps.invert), *tail, np.negative]
    options = {"workers": workers, "layout": "NCHW"}
    expected = np.negative(transformed(images, [head, *tail], **options))
    assert np.array_equal(transformed(images, mixed, **options), expected)


def test_a_tensor_from_a_callable_is_stacked_as_it_is(arrays, workers):
    (batch,) = hr.Loader(arrays, 40, transform=[T.Pillow(v2.PILToTensor())], workers=workers)
    assert np.array_equal(batch["image"], next(iter(hr.Loader(arrays, 40)))["image"])


def test_a_bare_callable_gets_the_sample_and_may_change_its_columns(arrays, workers):
    def change(sample):
        return {"image": sample["image"][:4] / 2, "twice": 2 * sample["label"]}

    images, twice = next(
        iter(hr.Loader(arrays, 3, transform=change, as_tuple=("image", "twice"), workers=workers))
    )
    assert np.array_equal(images[2], arrays[2]["image"][:4].transpose(2, 0, 1) / 2)
    assert twice.tolist() == [0, 2, 4]


def test_callables_that_work_in_place_leave_the_data_alone(arrays, workers):
    def spoil(sample):
        sample["image"] += 1
        return sample

    for dataset in (arrays, hr.from_python(list(arrays))):
        for cache in (None, "memory"):
            loader = hr.Loader(dataset, 8, transform=spoil, cache=cache, workers=workers)
            assert digests(loader) == digests(loader)


def test_batch_transforms_get_numpy_batches(arrays, workers):
    def add_mean(batch):
        return {**batch, "mean": batch["image"].mean(axis=(1, 2, 3))}

    options = {"as_tuple": ("mean", "label"), "framework": "torch", "workers": workers}
    batches = list(hr.Loader(arrays, 16, batch_transform=[add_mean], **options))
    assert torch.cat([labels for _, labels in batches]).tolist() == list(range(40))
    assert batches[2][0][0].item() == pytest.approx(arrays[32]["image"].mean())


def test_rng_follows_the_draw_and_not_the_workers():
    def noise(sample, rng):
        return {**sample, "noise": rng.random()}

    def epochs(batch_size, workers):
        loader = hr.Loader(counting(20), batch_size, transform=noise, workers=workers)
        return [x for _ in range(2) for batch in loader for x in batch["noise"]]

    assert epochs(4, 0) == epochs(3, 1) == epochs(5, 3)
    assert len(set(epochs(4, 0))) == 40


def test_workers_seed_the_global_generators_for_each_sample():
    def row(_):
        return random.random(), np.random.random(), torch.rand(1).item()

    def epochs(batch_size, workers):
        loader = python_loader(row, batch_size, workers=workers)
        return np.hstack([np.stack(batch) for _ in range(2) for batch in loader])

    assert np.array_equal(epochs(4, 1), epochs(3, 3))
    assert len(np.unique(epochs(4, 2))) == 3 * 40


def test_all_python_runs_on_one_thread_or_in_as_many_processes_as_asked(workers):
    def where(value):
        return {**value, f"place{len(value)}": f"{os.getpid()} {threading.get_ident()}"}

    loader = python_loader(
        lambda i: where({}), 2, transform=where, batch_transform=where, threads=4, workers=workers
    )
    places = {p for batch in loader for p in (*batch["place0"], *batch["place1"], batch["place2"])}
    assert len(places) == max(workers, 1)
    assert any(place.startswith(f"{os.getpid()} ") for place in places) == (workers == 0)


def test_workers_do_not_share_a_files_position(tmp_path):
    (tmp_path / "data").write_bytes(np.arange(4000).tobytes())
    with (tmp_path / "data").open("rb", buffering=0) as file:

        def row(i):
            file.seek(8 * i)
            os.sched_yield()
            return int.from_bytes(file.read(8), "little")

        assert np.concatenate(list(python_loader(row, 50, 4000, workers=4))).tolist() == [
            *range(4000)
        ]


def test_a_connection_opened_at_the_first_read_belongs_to_the_loaders_thread():
    class Lazy(Rows):
        def __getitem__(self, row):
            return int(
                self.__dict__.setdefault("owner", threading.get_ident()) == threading.get_ident()
            )

    assert next(iter(hr.Loader(hr.from_python(Lazy(None)), 20))).all()


def test_large_batches_from_workers_stay_whole_while_held():
    loader = python_loader(lambda i: np.full(20_000, i), 2, 60, workers=2)
    held = [batch[1, 5:] for i, batch in enumerate(loader) if i % 3 == 0]
    assert [set(each) for each in held] == [{i} for i in range(1, 60, 6)]
    assert held[0].flags.writeable


class Odd(Exception):
    def __init__(self, a, b):
        super().__init__(f"{a} and {b}")


@pytest.mark.parametrize("raised", [KeyError("k"), FileNotFoundError(2, "gone"), Odd(1, 2)])
def test_an_exception_arrives_with_its_traceback_and_row(raised, workers):
    def troubled(row):
        if row == 13:
            raise raised
        return row

    with pytest.raises(type(raised), match=r"row 13.*Rows.__getitem__ raised") as caught:
        list(python_loader(troubled, 4, shuffle=True, workers=workers))
    assert isinstance(caught.value, hr.SampleError)
    assert caught.value.index == 13
    assert "in troubled" in "".join(traceback.format_exception(caught.value))


def test_stop_iteration_is_not_taken_for_the_end(arrays, workers):
    def stop(_):
        raise StopIteration

    for options in ({"transform": stop}, {"batch_transform": stop}):
        with pytest.raises((hr.SampleError, RuntimeError), match="StopIteration"):
            list(hr.Loader(arrays, 4, workers=workers, **options))


def test_a_callable_that_forgets_to_return_is_named(images, workers):
    def forgetful(image):
        image[:] = 0

    with pytest.raises(hr.SampleError, match=r"00\.jpg.*forgetful returned None"):
        list(hr.Loader(images, 4, transform=[forgetful], workers=workers))


def test_samples_with_other_columns_are_an_error(workers):
    with pytest.raises(hr.SampleError, match=r"row 3.*\['b'\].*\['a'\]"):
        list(python_loader(lambda i: {"ab"[i == 3]: i}, 4, workers=workers))
    with pytest.raises(ValueError, match="row 1 has no column '0'"):
        list(hr.Loader(counting(4), 4, transform=lambda s: {str(s["index"]): 1}, workers=workers))


def test_exceptions_can_be_skipped(workers):
    loader = python_loader(lambda i: 12 // (i % 7 - 3), 4, on_error="skip", workers=workers)
    with pytest.warns(hr.SkippedSampleWarning, match="ZeroDivisionError"):
        assert sum(len(batch) for batch in loader) == 17
    assert [error.index for error in loader.skipped] == [3, 10, 17]


@pytest.mark.parametrize(
    ("die", "message"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "killed by SIGKILL"),
        (lambda: os._exit(0), "exited with code 0"),
        (lambda: exit(3), "exited with code 3"),
    ],
)
def test_a_worker_that_dies_is_an_error(die, message):
    with pytest.raises(hr.WorkerError, match=message):
        list(python_loader(lambda i: die() if i == 9 else i, 2, workers=2))


def test_system_exit_on_the_thread_reaches_the_loop():
    with pytest.raises(SystemExit):
        list(python_loader(lambda i: exit(3) if i == 9 else i, 2))


def test_palette_images_become_rgb(workers):
    image = Image.new("RGB", (5, 4), (51, 102, 153)).convert("P")
    batch = next(iter(python_loader(lambda i: image, 2, layout="NHWC", workers=workers)))
    assert np.array_equal(batch, np.broadcast_to([51, 102, 153], (2, 4, 5, 3)))
