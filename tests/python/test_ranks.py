import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from running import counting, rows, torchrun
from scipy import stats

import headrace as hr
from headrace import _native
from headrace import transforms as T


def world(dataset, batch_size, size, **options):
    return [hr.Loader(dataset, batch_size, distributed=(r, size), **options) for r in range(size)]


@settings(max_examples=200)
@given(st.integers(1, 200), st.integers(2, 9), st.integers(1, 8), st.booleans())
def test_every_sample_comes_once_in_equal_steps_with_no_empty_batch(count, batch, size, shuffle):
    assume(count >= size)
    loaders = world(counting(count), batch, size, shuffle=shuffle)
    epochs = [list(loader) for loader in loaders]
    assert sorted(row for epoch in epochs for row in rows(epoch)) == list(range(count))
    assert {len(each) for each in epochs + loaders} == {-(-count // (batch * size))}
    assert all(1 <= len(each["index"]) <= batch for epoch in epochs for each in epoch)


@pytest.mark.parametrize(("count", "batch_size"), [(10, 1), (2, 8)])
def test_steps_that_cannot_be_even_are_an_error_up_front(count, batch_size):
    with pytest.raises(ValueError, match=r"drop_last=True.*even_steps=False"):
        hr.Loader(counting(count), batch_size, distributed=(0, 3))
    uneven = world(counting(count), batch_size, 3, even_steps=False)
    assert sorted(row for loader in uneven for row in rows(loader)) == list(range(count))
    assert [len(list(loader)) for loader in uneven] == [len(loader) for loader in uneven]
    assert len({len(each) for each in world(counting(count), batch_size, 3, drop_last=True)}) == 1


def test_ranks_do_not_change_a_samples_augmentation(arrays):
    def by_row(size):
        loaders = world(arrays, 4, size, shuffle=True, transform=[T.RandomCrop(5)])
        batches = [batch for loader in loaders for batch in loader]
        return {int(i): x.tobytes() for b in batches for x, i in zip(*b.values(), strict=True)}

    assert by_row(1) == by_row(3)


def test_several_ranks_demand_a_choice(monkeypatch):
    assert len(hr.Loader(counting(12), 2, distributed=True)) == 6
    early = hr.Loader(counting(12), 2)
    monkeypatch.setenv("WORLD_SIZE", "3")
    monkeypatch.setenv("RANK", "1")
    for use in (lambda: hr.Loader(counting(12), 2), lambda: next(iter(early))):
        with pytest.raises(ValueError, match=r"one of 3 ranks.*distributed=True"):
            use()
    assert rows(hr.Loader(counting(12), 2, distributed=True)) == [2, 3, 8, 9]
    assert len(hr.Loader(counting(12), 2, distributed=False)) == 6


def test_ranks_that_become_known_later_are_followed(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    loader = hr.Loader(counting(8), 2, distributed=True)
    with pytest.raises(ValueError, match="RANK is not set"):
        next(iter(loader))
    monkeypatch.setenv("RANK", "1")
    assert rows(loader) == [2, 3, 6, 7]


@pytest.mark.parametrize("distributed", [(2, 2), (0, 0), (-1, 2), "yes", (1,)])
def test_a_bad_rank_is_an_error(distributed):
    with pytest.raises(hr.Error, match=r"rank|world"):
        hr.Loader(counting(8), 2, distributed=distributed)


def test_the_ranks_of_a_host_share_its_cores(monkeypatch):
    alone = _native.default_threads()
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "4096")
    assert (alone >= 1, _native.default_threads()) == (True, 1)


@pytest.mark.parametrize("size", [2, 3])
def test_under_torchrun(size, tmp_path):
    torchrun(size, Path(__file__).with_name("rank_program.py"), tmp_path)
    results = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(size)]
    for epoch in range(2):
        assert sorted(row for each in results for row in each["epochs"][epoch]) == list(range(97))
    assert all(each["resumed"] == each["unbroken"] != [] for each in results)
    assert all("distributed=True" in each["undecided"] for each in results)
    assert sum("seed" in each["own_seed"] for each in results) == size - 1


def test_weights_balance_classes():
    labels = np.repeat([0, 1, 2, 3], [900, 90, 10, 5])
    weights = np.where(labels == 3, 0, 1 / np.bincount(labels)[labels])
    dataset = hr.from_arrays(label=labels)
    loader = hr.Loader(dataset, 100, weights=weights, epoch_size=30_000)
    counts = np.bincount(rows(loader, "label"), minlength=4)
    assert (len(loader), counts[3]) == (300, 0)
    assert stats.chisquare(counts[:3]).pvalue > 1e-3
    assert len(rows(hr.Loader(dataset, 100, weights=weights), "label")) == len(labels)


def test_ranks_share_one_series_of_draws():
    options = {"weights": np.arange(20), "epoch_size": 101}
    alone = hr.Loader(counting(20), 8, **options)
    first = rows(alone)
    shared = [row for loader in world(counting(20), 4, 3, **options) for row in rows(loader)]
    assert sorted(shared) == sorted(first)
    assert rows(alone) != first


def test_repeats_of_a_row_are_augmented_apart(arrays):
    (batch,) = hr.Loader(arrays[:1], 50, epoch_size=50, transform=[T.RandomCrop(3)])
    assert len({image.tobytes() for image in batch["image"]}) > 25


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1, 2], "3 numbers"), ([1, -1, 1], "row 1"), ([1, 1, np.nan], "row 2"), ([0, 0, 0], "zero")],
)
def test_bad_weights_are_an_error(weights, message):
    with pytest.raises(ValueError, match=message):
        hr.Loader(counting(3), 1, weights=weights)
