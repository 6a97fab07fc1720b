"""The shuffle of blocks."""

import itertools
import json
import warnings

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from running import rows

import headrace as hr


def heavy(count, row_bytes, classes=1000):
    """Rows that take no memory, sorted into classes."""
    payload = np.broadcast_to(np.zeros(row_bytes, np.uint8), (count, row_bytes))
    index = np.arange(count)
    return hr.from_arrays(x=payload, index=index, label=index * classes // max(count, 1))


def light_loader(dataset, batch_size, column="index", **options):
    return hr.Loader(dataset, batch_size, as_tuple=[column], **{"shuffle": "blocks", **options})


legs = st.tuples(st.integers(1, 5), st.integers(2, 7), st.booleans(), st.integers(0, 6))


@pytest.mark.filterwarnings("ignore::headrace.PoorMixWarning")
@settings(max_examples=300)
@given(st.integers(0, 300), st.integers(1, 80), st.lists(legs, min_size=1, max_size=4))
def test_no_sample_is_lost_or_repeated_however_the_epoch_is_dealt_anew(count, window, legs):
    dataset, state, seen = heavy(count, 16_000), None, []
    for world, batch_size, drop_last, steps in [*legs, (2, 3, False, None)]:
        options = {
            "drop_last": drop_last,
            "shuffle_window": window,
            "even_steps": steps is not None,
        }
        states = []
        for rank in range(world):
            try:
                loader = light_loader(dataset, batch_size, distributed=(rank, world), **options)
                if state is not None:
                    loader.load_state_dict(json.loads(json.dumps(state)))
            except ValueError as error:
                assume("cannot be dealt" not in str(error))
                raise
            seen += rows(itertools.islice(loader, steps), 0)
            states.append(loader.state_dict())
        state = states[0]
        assume(steps is None or state["epoch"] == 0)
        assert all(each == state for each in states)
    assert sorted(seen) == [*range(count)]


@pytest.mark.filterwarnings("ignore::headrace.PoorMixWarning")
def test_resuming_at_any_step_gives_the_unbroken_run():
    options = {"distributed": (1, 3), "shuffle_window": 20}
    loader = light_loader(heavy(203, 16_000), 5, **options)
    batches, states = [], [loader.state_dict()]
    for (index,) in loader:
        batches.append(index.tolist())
        states.append(loader.state_dict())
    following = rows(loader, 0)
    assert following != rows(zip(batches), 0)
    for step, state in enumerate(states):
        resumed = light_loader(heavy(203, 16_000), 5, distributed=(1, 3))
        resumed.load_state_dict(state)
        assert [index.tolist() for (index,) in resumed] == batches[step:]
        assert rows(resumed, 0) == following


@pytest.mark.parametrize("world", [1, 8])
@pytest.mark.parametrize(
    ("count", "row_bytes"), [(1_280_000, 110_000), (50_000, 10_000), (4_000_000, 3_000)]
)
def test_sorted_classes_mix_nearly_as_under_an_exact_shuffle(count, row_bytes, world):
    dataset = heavy(count, row_bytes)

    def classes(shuffle):
        loader = light_loader(dataset, 256, "label", shuffle=shuffle, distributed=(0, world))
        return np.mean([len(set(labels)) for (labels,) in itertools.islice(loader, 20)])

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert classes("blocks") >= 0.85 * classes("exact")


def test_ranks_own_whole_blocks_of_about_400_kb():
    loader = light_loader(heavy(400_000, 10_000), 1000, distributed=(2, 4))
    assert loader.state_dict()["block_rows"] == 40
    own = np.sort(rows(loader, 0))
    assert np.count_nonzero(np.diff(own) > 1) <= len(own) / 40 + 2


def test_drop_last_leaves_out_other_rows_each_epoch():
    loader = light_loader(heavy(103, 16_000), 10, drop_last=True)
    assert len({row for _ in range(5) for row in rows(loader, 0)}) == 103


def test_a_poor_mix_of_labels_is_a_warning_that_names_the_cure():
    dataset = heavy(400_000, 10_000)
    loader = light_loader(dataset, 256, shuffle_window=1000)
    with pytest.warns(hr.PoorMixWarning, match="Raise shuffle_window"):
        next(iter(loader))
    assert "A batch has 1" in loader.report()

    mixed = dataset.with_column("label", np.random.default_rng(0).integers(0, 1000, 400_000))
    loader = light_loader(mixed, 256, shuffle_window=1000)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        next(iter(loader))
    assert "distinct labels" in loader.report() and "Raise shuffle" not in loader.report()


@pytest.mark.parametrize(
    "damage",
    [
        {"block_rows": 0},
        {"window_rows": "x"},
        {"dealings": []},
        {"dealings": [[0, 7, 2, False, True]]},
        {"dealings": [[0, 4, 0, False, True]]},
        {"dealings": [[-3, 4, 1, False, True]]},
        {"shuffle": "exact"},
    ],
)
def test_a_damaged_state_is_refused(damage):
    loader = light_loader(heavy(100, 16_000), 4)
    next(iter(loader))
    with pytest.raises(ValueError, match="state"):
        loader.load_state_dict({**loader.state_dict(), **damage})


def test_weights_cannot_shuffle_blocks():
    with pytest.raises(ValueError, match="cannot shuffle blocks"):
        light_loader(heavy(100, 1), 4, epoch_size=10)
