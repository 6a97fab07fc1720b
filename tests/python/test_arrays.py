import gc

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

import headrace as hr

dtypes = st.sampled_from(
    ["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", ">i4", ">f8"]
)


@given(npst.arrays(dtypes, npst.array_shapes(max_dims=4, min_side=0)), st.data())
def test_any_strided_view_gives_its_values(array, data):
    array = array.transpose(data.draw(st.permutations(range(array.ndim))))
    steps = [data.draw(st.sampled_from([1, 2, -1])) for _ in array.shape]
    array = array[tuple(slice(None, None, step) for step in steps)]
    dataset = hr.from_arrays(x=array)
    assert dataset.schema == {"x": hr.Tensor(array.dtype, array.shape[1:])}
    assert np.array_equal(dataset["x"], array, equal_nan=True)
    for start, batch in zip(range(0, len(array), 2), hr.Loader(dataset, 2), strict=True):
        assert batch["x"].dtype == array.dtype.newbyteorder("=")
        assert np.array_equal(batch["x"], array[start : start + 2], equal_nan=True)


def test_a_strided_memory_map_is_not_copied(tmp_path):
    records = np.memmap(tmp_path / "cifar.bin", np.uint8, "w+", shape=(6, 1 + 3 * 4 * 5))
    mapped = np.memmap(tmp_path / "cifar.bin", np.uint8, "r", shape=records.shape)
    pixels = mapped[:, 1:].reshape(6, 3, 4, 5)
    dataset = hr.from_arrays(image=pixels.transpose(0, 2, 3, 1), label=mapped[:, 0])
    records[:] = np.random.default_rng(0).integers(0, 256, records.shape)
    assert dataset.schema["image"] == hr.Image()
    (batch,) = hr.Loader(dataset, 6)
    assert np.array_equal(batch["image"], pixels)
    assert np.array_equal(batch["label"], records[:, 0])


def test_the_data_set_keeps_its_arrays_alive_and_unchanged():
    loader = hr.Loader(hr.from_arrays(x=np.arange(10**6).reshape(10, -1)), 10)
    gc.collect()
    loader.dataset[0]["x"][:] = 0
    loader.dataset["x"][:] = 0
    assert np.array_equal(next(iter(loader))["x"].ravel(), np.arange(10**6))


def test_lists_and_tensors_become_columns():
    dataset = hr.from_arrays(
        tensor=torch.ones(2, 3),
        mixed=[1, 2.5],
        nested=[[1, 2], [3, 4]],
        ragged=[[1], [2.5, 3]],
        text=np.array(["a", "bc"]),
        data=[b"\0", b""],
        other=[{"a": 1}, 2**70],
    )
    assert dataset.schema == {
        "tensor": hr.Tensor("float32", (3,)),
        "mixed": hr.Tensor("float64"),
        "nested": hr.Tensor("int64", (2,)),
        "ragged": hr.Tensor("float64", (None,)),
        "text": hr.Text(),
        "data": hr.Bytes(),
        "other": hr.Object(),
    }
    assert (dataset["text"], dataset["data"]) == (["a", "bc"], [b"\0", b""])
    assert dataset["other"] == [{"a": 1}, 2**70]


def test_large_integers_stay_exact():
    values = [2**63 + 1, -1, 2**53 + 1]
    assert [int(row["x"]) for row in hr.from_arrays(x=values)] == values
    assert [int(x) for x in next(iter(hr.Loader(hr.from_arrays(x=values), 3)))["x"]] == values


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({}, "at least one column"),
        ({"x": np.zeros(3), "y": np.zeros(4)}, "'y' has 4 rows, but column 'x' has 3"),
        ({"x": 3}, "must be an array or a list"),
        ({"x": np.zeros(3, complex)}, "unsupported dtype complex128"),
        ({"x": np.ma.masked_equal([1, 2], 2)}, "masked values"),
    ],
)
def test_bad_columns_are_clear_errors(columns, message):
    with pytest.raises(hr.Error, match=message):
        hr.from_arrays(**columns)
