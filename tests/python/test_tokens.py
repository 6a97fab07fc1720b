import pickle

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from running import digests
from scipy import stats
from words import WORDS, word_tokenizer

import headrace as hr
from headrace import transforms as T


@pytest.fixture
def tokenizer():
    return word_tokenizer()


def texts(count, longest=30):
    rng = np.random.default_rng(0)
    return [" ".join(rng.choice(WORDS, rng.integers(0, longest))) for _ in range(count)]


def sequences(count, longest=30, dtype=np.uint16):
    rng = np.random.default_rng(1)
    return [rng.integers(0, 100, rng.integers(0, longest)).astype(dtype) for _ in range(count)]


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("pairs", [False, True])
def test_tokens_and_padding_are_the_tokenizers_own(tokenizer, side, pairs):
    dataset = hr.from_arrays(a=texts(21), b=texts(21)[::-1], label=np.arange(21))
    steps = [
        T.Tokenize(tokenizer, ("a", "b") if pairs else "a", 25),
        T.PadBatch(1, multiple_of=8, side=side),
    ]
    tokenizer.truncation = tokenizers.Truncation(25)
    tokenizer.padding = tokenizers.Padding(side, 1, pad_to_multiple_of=8)
    for batch in hr.Loader(dataset, 4, batch_transform=steps, framework="torch"):
        rows = [dataset[row] for row in batch["label"].tolist()]
        expected = tokenizer.compile().encode_batch(
            [(r["a"], r["b"]) if pairs else r["a"] for r in rows]
        )
        assert batch["input_ids"].tolist() == [each.ids for each in expected]
        assert batch["attention_mask"].tolist() == [each.attention_mask for each in expected]
        assert not pairs or batch["token_type_ids"].tolist() == [each.type_ids for each in expected]
        assert "a" not in batch


def test_the_steps_of_text_may_stand_in_either_list(tokenizer):
    dataset = hr.from_arrays(line=texts(20))
    steps = [T.Tokenize(tokenizer), T.MaskTokens.for_tokenizer(tokenizer), T.PadBatch(1)]
    assert steps[1] == T.MaskTokens(4, 100, [0, 1, 2, 3, 4])
    expected = digests(hr.Loader(dataset, 8, batch_transform=steps))
    assert digests(hr.Loader(dataset, 8, transform=steps)) == expected
    by_column = pickle.loads(
        pickle.dumps(hr.Loader(dataset, 8, transform={"line": steps}, workers=2))
    )
    assert digests(by_column) == expected
    assert list(next(iter(by_column))) == ["line", "labels", "attention_mask"]
    with pytest.raises(hr.Error, match="Tokenize: there is no column of text named 'text'"):
        hr.Loader(dataset, 8, batch_transform=T.Tokenize(tokenizer, "text"))


@pytest.mark.parametrize("pads_first", [False, True])
def test_masking_is_80_10_10_of_15_percent_and_spares_special_tokens(pads_first):
    stored = sequences(600, 700)
    steps = [T.MaskTokens(4, 1000, range(5)), T.PadBatch(77)][:: -1 if pads_first else 1]
    names = ("tokens", "labels", "attention_mask")
    loader = hr.Loader(hr.from_arrays(tokens=stored), 600, batch_transform=steps, as_tuple=names)
    (ids, labels, seen), (_, later, _) = [next(iter(loader)) for _ in range(2)]
    chosen, real = labels != -100, seen == 1
    original = np.where(chosen, labels, ids)
    assert ids.dtype == labels.dtype == np.int64
    assert np.array_equal(original[real], np.concatenate(stored))
    assert (ids[~real] == 77).all()
    assert not chosen[~real | (original < 5)].any()
    eligible = real & (original >= 5)
    fates = [ids == 4, ids == original, (ids != 4) & (ids != original)]
    counts = [(eligible & ~chosen).sum(), *((chosen & fate).sum() for fate in fates)]
    assert stats.chisquare(counts, np.array([0.85, 0.12, 0.015, 0.015]) * sum(counts)).pvalue > 1e-3
    assert stats.kstest(ids[chosen & fates[2]], "uniform", (0, 1000)).pvalue > 1e-3
    assert (later[chosen] != -100).mean() == pytest.approx(0.15, abs=0.01)
    assert (
        chosen[:, 1:] & eligible[:, :-1] & chosen[:, :-1]
    ).sum() / chosen.sum() == pytest.approx(0.14, abs=0.01)
    assert np.array_equal(
        np.concatenate(loader.dataset["tokens"]), np.concatenate(sequences(600, 700))
    )


def test_other_sequences_come_with_their_lengths_and_none_is_cut_unasked():
    sounds = [np.ones((n, 2), np.float32) for n in (3, 0, 5)]
    dataset = hr.from_arrays(sound=sounds, point=np.ones((3, 2)), name=["a", "b", "c"])
    batch = next(iter(hr.Loader(dataset, 3, batch_transform=T.PadBatch(-0.5))))
    assert list(batch) == ["sound", "point", "name", "sound_lengths"]
    assert batch["sound"][..., 0].tolist() == [[1, 1, 1, -0.5, -0.5], [-0.5] * 5, [1] * 5]
    assert batch["sound_lengths"].tolist() == [3, 0, 5]
    with pytest.raises(hr.Error, match=r"PadBatch: a row of 'sound' has 5 items.*truncate=True"):
        list(hr.Loader(dataset, 3, batch_transform=T.PadBatch(length=4)))
    cut = next(iter(hr.Loader(dataset, 3, batch_transform=T.PadBatch(length=4, truncate=True))))
    assert (cut["sound"].shape, cut["sound_lengths"].tolist()) == ((3, 4, 2), [3, 0, 4])
    with pytest.raises(hr.Error, match="PadBatch: a row of 'sound' is missing"):
        list(hr.Loader(hr.from_arrays(sound=[None, sounds[0]]), 2, batch_transform=T.PadBatch()))


def packed_by_numpy(stored, length, separator, pad):
    ends = [] if separator is None else [separator]
    flat = np.concatenate([[], *(np.append(each, ends) for each in stored)])
    if pad is not None:
        flat = np.append(flat, [pad] * (-len(flat) % length))
    return flat[: len(flat) // length * length].reshape(-1, length)


@given(
    st.integers(1, 40), st.integers(1, 70), st.sampled_from([None, 500]), st.sampled_from([None, 0])
)
def test_packing_keeps_every_token_in_order(count, length, separator, pad):
    stored = [np.uint16([7]), *sequences(count)]
    packed = hr.from_arrays(tokens=stored).pack("tokens", length, separator, pad)
    assert packed.schema == {"tokens": hr.Tensor("uint16", (length,))}
    assert np.array_equal(packed["tokens"], packed_by_numpy(stored, length, separator, pad))


@pytest.mark.parametrize("kind", ["native", "parquet", "filtered"])
def test_packed_rows_come_once_an_epoch_across_ranks_and_a_restart(tmp_path, kind):
    stored = sequences(700, 900, np.int32)
    pq.write_table(pa.table({"ids": stored}), tmp_path / "a.parquet", row_group_size=64)
    dataset = hr.open(tmp_path / "a.parquet")
    if kind == "native":
        hr.convert(dataset, tmp_path / "set")
        dataset = hr.open(tmp_path / "set")
    if kind == "filtered":
        dataset, stored = dataset[::3], stored[::3]
    packed = pickle.loads(pickle.dumps(dataset.pack("ids", 128, separator=100)))
    options = {"shuffle": True, "batch_transform": T.MaskTokens(4, 101, [100]), "with_index": True}
    first = hr.Loader(packed, 16, distributed=False, **options)
    batches = [batch for _, batch in zip(range(5), first, strict=False)]
    for rank in range(3):
        resumed = hr.Loader(packed, 7, distributed=(rank, 3), **options)
        resumed.load_state_dict(first.state_dict())
        batches += resumed
    found = np.concatenate([np.where(b["labels"] < 0, b["ids"], b["labels"]) for b in batches])
    order = np.argsort(np.concatenate([batch["index"] for batch in batches]))
    assert np.array_equal(found[order], packed_by_numpy(stored, 128, 100, None))


def test_packing_refuses_what_is_not_tokens():
    with pytest.raises(hr.Error, match="'text' holds text"):
        hr.from_arrays(text=["a"]).pack("text", 4)
    with pytest.raises(hr.Error, match="70000 does not fit uint16"):
        hr.from_arrays(tokens=sequences(3)).pack("tokens", 4, separator=70_000)


def test_padding_counts_as_special():
    rows = {"input_ids": [[7, 8, 9], [7]], "special_tokens_mask": [[1, 0, 0], [0]]}
    (batch,) = hr.Loader(hr.from_arrays(**rows), 2, batch_transform=T.PadBatch(5))
    assert batch["special_tokens_mask"].tolist() == [[1, 0, 0], [0, 1, 1]]
