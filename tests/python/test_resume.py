import itertools
import json
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import counting, digests, rows

import headrace as hr
from headrace import transforms as T


def through_json(state):
    return json.loads(json.dumps(state))


def jitter(image, rng):
    return image + rng.integers(0, 9, dtype=np.uint8)


def shift(batch, rng):
    return {**batch, "label": batch["label"] + rng.integers(1000)}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"drop_last": True, "seed": 2**64 - 1},
        {"distributed": (1, 3)},
        {"weights": np.arange(40.0), "epoch_size": 27},
        {"transform": [T.RandomCrop(5), jitter], "batch_transform": shift},
        {"transform": [T.RandomCrop(5), jitter], "batch_transform": shift, "workers": 2},
    ],
    ids=["plain", "drop_last", "ranks", "weights", "python", "workers"],
)
def test_stopping_at_every_step_gives_the_bytes_of_an_unbroken_run(arrays, options):
    def make():
        return hr.Loader(arrays, 6, **{"shuffle": True, "transform": [T.RandomCrop(5)], **options})

    unbroken = make()
    expected, saved = [], [(unbroken.state_dict(), 0)]
    for _ in range(2):
        for batch in unbroken:
            expected += digests([batch])
            saved.append((unbroken.state_dict(), len(expected)))
        saved.append((unbroken.state_dict(), len(expected)))
    for state, done in saved:
        loader = make()
        loader.load_state_dict(through_json(state))
        assert loader.state_dict() == state
        rest = []
        for epoch in range(loader.epoch, 2):
            loader.set_epoch(epoch)
            rest += digests(loader)
        assert rest == expected[done:]


def test_a_state_taken_after_break_resumes():
    loader = hr.Loader(counting(30), 4, shuffle=True)
    head = rows(itertools.islice(loader, 3))
    loader.load_state_dict(loader.state_dict())
    assert len(loader) == 8
    assert sorted(head + rows(loader)) == list(range(30))


legs = st.tuples(st.integers(1, 4), st.integers(2, 7), st.integers(0, 3))


@settings(max_examples=150)
@given(st.integers(200, 260), legs, legs, legs)
def test_other_ranks_and_batch_sizes_twice_in_an_epoch_lose_and_repeat_nothing(count, a, b, c):
    seen, state = [], None
    for size, batch_size, steps in (a, b, (*c[:2], None)):
        states = []
        for rank in range(size):
            loader = hr.Loader(counting(count), batch_size, shuffle=True, distributed=(rank, size))
            if state is not None:
                loader.load_state_dict(state)
            seen += rows(itertools.islice(loader, steps))
            states.append(through_json(loader.state_dict()))
        assert all(each == states[0] for each in states)
        state = states[0]
    assert sorted(seen) == list(range(count))
    assert (state["epoch"], state["position"]) == (1, 0)


def test_resuming_reads_nothing_before_its_place():
    class Rows:
        def __init__(self):
            self.read = []

        def __len__(self):
            return 8_000_004

        def __getitem__(self, row):
            self.read.append(row)
            return {"index": row}

    source = Rows()
    loader = hr.Loader(hr.from_python(source), 8)
    loader.load_state_dict({**loader.state_dict(), "position": 8_000_000})
    assert rows(loader) == source.read[1:] == [8_000_000 + i for i in range(4)]


def test_a_batch_that_failed_is_not_counted(arrays):
    def fail_at_8(batch):
        return 1 / 0 if batch["label"][0] == 8 else batch

    for workers in (0, 2):
        loader = hr.Loader(arrays, 4, batch_transform=fail_at_8, workers=workers)
        with pytest.raises(ZeroDivisionError):
            list(loader)
        assert loader.state_dict()["position"] == 8


def test_the_saved_seed_goes_with_the_state():
    first = hr.Loader(counting(30), 4, shuffle=True, seed=1)
    batches = iter(first)
    next(batches)
    second = hr.Loader(counting(30), 4, shuffle=True, seed=2)
    second.load_state_dict(first.state_dict())
    assert rows(second) == rows(batches)


def test_a_state_fits_the_same_files_elsewhere_and_other_columns(images, folder, tmp_path):
    shutil.copytree(folder, tmp_path / "moved")
    state = {**hr.Loader(images, 4).state_dict(), "position": 28}
    loader = hr.Loader(hr.open(tmp_path / "moved"), 4, as_tuple=("path",))
    loader.load_state_dict(state)
    assert list(loader) == [(["eel/28.jpg", "eel/29.jpg"],)]
    assert len(json.dumps(state)) < 300


def test_a_state_that_does_not_fit_is_refused(images):
    state = hr.Loader(images[:20], 4).state_dict()
    cases = [
        (hr.Loader(images, 4), state, "another data set"),
        (hr.Loader(images[1:21], 4), state, "another data set"),
        (hr.Loader(counting(20), 4), state, "another data set"),
        (hr.Loader(images[:20], 4, shuffle=True), state, "shuffle"),
        (hr.Loader(images[:20], 4), {**state, "position": 21}, "damaged"),
        (hr.Loader(images[:20], 4), {**state, "version": 99}, "version"),
        (hr.Loader(images[:20], 4), {}, "not a Loader's state"),
        (hr.Loader(images[:20], 4, distributed=(0, 4)), {**state, "position": 18}, "even_steps"),
    ]
    weighted = hr.Loader(counting(3), 1, weights=[1, 2, 3]).state_dict()
    cases.append((hr.Loader(counting(3), 1, weights=[3, 2, 1]), weighted, "other weights"))
    for loader, saved, message in cases:
        with pytest.raises(ValueError, match=message):
            loader.load_state_dict(saved)
