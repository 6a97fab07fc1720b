import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import counting, rows
from scipy import stats

import headrace as hr


def valued(count):
    return counting(count).with_column("size", np.random.default_rng(0).integers(1, 1000, count))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shuffle": True},
        {"shuffle": "blocks"},
        {"shuffle": True, "distributed": (1, 4)},
        {"epoch_size": 20_000},
    ],
    ids=str,
)
def test_batches_are_alike_inside_and_come_in_random_order(options):
    loader = hr.Loader(valued(20_480), 32, group_by="size", **options)
    first, second = list(loader), list(loader)
    sizes = [batch["size"] for batch in first]
    assert sum(each.sum() for each in sizes) / sum(each.max() * len(each) for each in sizes) > 0.97
    if options:
        means = [each.mean() for each in sizes]
        assert abs(np.corrcoef(means[1:], means[:-1])[0, 1]) < 0.25
        assert not {frozenset(b["index"]) for b in first} & {frozenset(b["index"]) for b in second}


dealings = st.tuples(st.integers(2, 9), st.integers(1, 3), st.integers(0, 90))


@given(st.sampled_from([False, "exact", "blocks"]), st.lists(dealings, min_size=1, max_size=3))
def test_each_row_comes_once_however_often_the_epoch_is_dealt_anew(shuffle, runs):
    dataset, state, seen = valued(9001), None, []
    for number, (batch_size, ranks, steps) in enumerate(runs):
        options = {"shuffle": shuffle, "group_by": "size", "shuffle_window": 700}
        loaders = [
            hr.Loader(dataset, batch_size, distributed=(r, ranks), **options) for r in range(ranks)
        ]
        taken = []
        for loader in loaders:
            if state:
                loader.load_state_dict(state)
            limit = range(10**6 if number == len(runs) - 1 else steps)
            taken.append([batch for _, batch in zip(limit, loader, strict=False)])
        assert len({len(each) for each in taken}) == 1
        seen += [row for each in taken for row in rows(each)]
        state = json.loads(json.dumps(loaders[-1].state_dict()))
    assert sorted(seen) == list(range(9001))


@pytest.mark.parametrize("shuffle", ["exact", "blocks"])
def test_resuming_gives_the_same_batches_and_needs_the_same_values(shuffle):
    dataset = valued(3000)
    whole, resumed = (hr.Loader(dataset, 8, shuffle=shuffle, group_by="size") for _ in range(2))
    batches = iter(whole)
    for _ in range(70):
        next(batches)
    state = whole.state_dict()
    resumed.load_state_dict(state)
    assert rows(resumed) == rows(batches)
    with pytest.raises(hr.Error, match="group_by"):
        hr.Loader(dataset, 8, shuffle=shuffle).load_state_dict(state)


def test_what_drop_last_leaves_out_is_not_the_longest():
    dataset = valued(100)
    loader = hr.Loader(dataset, 30, shuffle=True, drop_last=True, group_by="size")
    counts = np.bincount([row for _ in range(300) for row in set(range(100)) - set(rows(loader))])
    assert stats.chisquare(counts).pvalue > 1e-3


@pytest.mark.parametrize("column", ["text", "tokens"])
@pytest.mark.parametrize("shuffle", [False, True])
def test_text_and_sequences_in_parquet_go_by_length(tmp_path, column, shuffle):
    sizes = np.arange(640) * 7 % 10
    table = {"text": ["x" * n for n in sizes], "tokens": [[1] * n for n in sizes]}
    pq.write_table(pa.table(table), tmp_path / "a.parquet", row_group_size=50)
    dataset = hr.open(tmp_path / "a.parquet")
    batches = list(hr.Loader(dataset, 16, shuffle=shuffle, group_by=column, with_index=True))
    assert sorted(rows(batches)) == list(range(640))
    assert all({len(each) for each in b[column]} == set(sizes[b["index"]]) for b in batches)
    assert {len(set(sizes[batch["index"]])) for batch in batches} == {1}


def test_images_go_by_aspect_ratio_so_that_they_stack():
    shapes = [(4, 8, 3), (8, 4, 3), (6, 6, 3)] * 12
    dataset = hr.from_arrays(image=[np.zeros(shape, np.uint8) for shape in shapes])
    assert len(list(hr.Loader(dataset, 4, shuffle=True, group_by="image"))) == 9


@pytest.mark.parametrize(
    ("group_by", "message"),
    [("width", "no column 'width'"), ([1, 2], "must be 3 numbers"), ([1, np.nan, 2], "finite")],
)
def test_bad_values_are_refused(group_by, message):
    with pytest.raises(hr.Error, match=message):
        hr.Loader(counting(3), 2, group_by=group_by)
