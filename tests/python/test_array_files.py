"""MNIST, CIFAR, NumPy's files, tokens, Zarr and HDF5."""

import gzip
import os
import pickle
import shutil

import h5py
import numpy as np
import pytest
import tensorstore as ts
from writers import idx_bytes, write_tar

import headrace as hr
from headrace._formats import arrays

RNG = np.random.default_rng(0)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_real_mnist(real_data):
    dataset = hr.open(real_data / "mnist")
    data = gzip.decompress((real_data / "mnist/t10k-images-idx3-ubyte.gz").read_bytes())
    assert dataset[9999]["image"].tobytes() == data[-784:]
    assert (dataset["label"][:5].tolist(), dataset.schema["image"]) == (
        [7, 2, 1, 0, 4],
        hr.Image("L"),
    )


def test_a_folder_of_both_splits_must_be_told_which(tmp_path):
    for name, count in (("train", 3), ("t10k", 2)):
        (tmp_path / f"{name}-images.idx3-ubyte").write_bytes(
            idx_bytes(np.zeros((count, 4, 4), np.uint8))
        )
        (tmp_path / f"{name}-labels.idx1-ubyte").write_bytes(
            idx_bytes(np.arange(count, dtype=np.uint8))
        )
    with pytest.raises(ValueError, match="test and train; pass split="):
        hr.open(tmp_path)
    assert hr.open(tmp_path, split="test")["label"].tolist() == [0, 1]
    assert len(hr.open(tmp_path / "train-images.idx3-ubyte")["label"]) == 3


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("archive", [False, True])
def test_cifar_100_as_it_is_downloaded(tmp_path, binary, archive):
    planes = RNG.integers(0, 256, (3, 3072), np.uint8)
    if binary:
        records = np.column_stack([np.uint8([0, 1, 0]), np.uint8([2, 0, 1]), planes])
        files = {"train.bin": records.tobytes(), "test.bin": records[:1].tobytes()}
        files |= {"fine_label_names.txt": b"a\nb\nc\n", "coarse_label_names.txt": b"x\ny\n"}
    else:
        batch = {b"filenames": [b"f.png"], b"fine_labels": [2, 0, 1], b"coarse_labels": [0, 1, 0]}
        names = {"fine_label_names": ["a", "b", "c"], "coarse_label_names": ["x", "y"]}
        trap = {b"batch_label": Trap(tmp_path / "ran")}
        train = pickle.dumps({**trap, **batch, b"data": planes}, 2)
        files = {"train": train, "test": train, "meta": pickle.dumps(names, 2)}
    if archive:
        name = f"cifar-100-{'binary' if binary else 'python'}.tar.gz"
        path = write_tar(tmp_path / name, [(f"cifar/{name}", data) for name, data in files.items()])
    else:
        for name, data in files.items():
            (tmp_path / name).write_bytes(data)
        path = tmp_path
    dataset = hr.open(path, split="train")
    assert (dataset.classes, dataset["label"].tolist()) == (["a", "b", "c"], [2, 0, 1])
    assert dataset.filter(coarse_label="y")["label"].tolist() == [0]
    assert np.array_equal(dataset[2]["image"], planes[2].reshape(3, 32, 32).transpose(1, 2, 0))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("loaded", [0, 1 << 20])
@pytest.mark.parametrize("dtype", ["<f4", ">i2", "?", "U2"])
@pytest.mark.parametrize("order", "CF")
def test_npy_and_npz_of_any_layout(tmp_path, monkeypatch, dtype, order, loaded):
    monkeypatch.setattr(arrays, "MAX_LOADED", loaded)
    array = np.asarray(RNG.integers(0, 3, 5 if dtype == "U2" else (5, 2, 3)), dtype, order)
    np.save(tmp_path / "a.npy", array)
    np.savez(tmp_path / "a.npz", data=array, version=3)
    for name in ("a.npy", "a.npz"):
        assert np.array_equal(hr.open(tmp_path / name)["data"], array)


def test_arrays_of_unequal_rows_must_be_picked_and_objects_are_refused(tmp_path):
    np.savez(
        tmp_path / "a.npz", x_train=np.zeros((3, 4, 4), np.uint8), y_train=[1, 2, 3], y_test=[4]
    )
    with pytest.raises(ValueError, match=r"y_train \(3\), y_test \(1\); pass columns="):
        hr.open(tmp_path / "a.npz")
    dataset = hr.open(
        tmp_path / "a.npz", columns=["x_train", "y_train"], schema={"x_train": hr.Image("L")}
    )
    assert next(iter(hr.Loader(dataset, 3)))["x_train"].shape == (3, 1, 4, 4)
    np.save(tmp_path / "o.npy", [Trap(tmp_path / "ran")], allow_pickle=True)
    with pytest.raises(ValueError, match="nothing is unpickled"):
        hr.open(tmp_path / "o.npy")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("loaded", [0, 1 << 20])
def test_token_files(tmp_path, monkeypatch, loaded):
    monkeypatch.setattr(arrays, "MAX_LOADED", loaded)
    np.arange(11, dtype=np.uint16).tofile(tmp_path / "train.bin")
    with pytest.raises(ValueError, match="pass dtype="):
        hr.open(tmp_path / "train.bin")
    (batch,) = hr.Loader(hr.open(tmp_path / "train.bin", dtype="uint16", length=4), 2)
    assert batch["tokens"].tolist() == [[0, 1, 2, 3], [4, 5, 6, 7]]
    with pytest.raises(ValueError, match="cut off at byte 22"):
        hr.open(tmp_path / "train.bin", dtype="uint32")


def test_real_zarr_arrays(real_data, web):
    shutil.copytree(real_data / "zarr", web.folder / "z")
    paths = list((real_data / "zarr").glob("v?/*"))
    assert paths
    for path in paths:
        expected = (
            ts.open({"driver": "auto", "kvstore": f"file://{path}/"}).result().read().result()
        )
        for place in (path, f"{web.url}/z/{path.parent.name}/{path.name}"):
            assert np.array_equal(hr.open(place)["data"], expected)


def test_each_chunk_is_fetched_and_decoded_once_an_epoch(tmp_path, s3):
    array = RNG.integers(0, 256, (60, 100_000), np.uint8)
    array[20:25] = 0  # Such chunks are not stored.
    spec = {"driver": "zarr3", "kvstore": f"file://{tmp_path}/"}
    layout = ts.ChunkLayout(chunk_shape=[5, 50_000])
    ts.open(spec, create=True, dtype="uint8", shape=array.shape, chunk_layout=layout).result()[
        ...
    ] = array
    dataset = hr.open(s3.copy(tmp_path), storage={"cache_size": 0})
    s3.proxy.requests.clear()
    for data, index in hr.Loader(
        dataset, 7, shuffle=True, shuffle_window=15, as_tuple=("data", "index")
    ):
        assert np.array_equal(data, array[index])
    fetched = [each.path for each in s3.proxy.requests]
    assert len(fetched) == len(set(fetched)) == 24


def test_hdf5_groups_text_and_what_is_refused(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["train/x"] = np.arange(6, dtype=">f4").reshape(3, 2)
        file["train/name"] = ["é", "b", "c"]
        file["note"] = 5
        file["link"] = h5py.ExternalLink("other.h5", "/")
    assert hr.open(tmp_path / "a.h5")["train/name"] == ["é", "b", "c"]
    assert hr.open(tmp_path / "a.h5")[2]["train/x"].tolist() == [4, 5]
    with h5py.File(tmp_path / "a.h5", "a") as file:
        file.create_dataset("outside", (3,), "u1", external=[(str(tmp_path / "other"), 0, 3)])
    with pytest.raises(ValueError, match="lie in that file; pass columns="):
        hr.open(tmp_path / "a.h5")
    assert len(hr.open(tmp_path / "a.h5", columns="train/name")) == 3


def test_shards_that_sort_out_of_order_are_never_paired_with_other_labels(tmp_path):
    for i in range(12):
        np.save(tmp_path / f"x-{i}.npy", np.full(2, i))
    np.save(tmp_path / "y.npy", np.arange(24) // 2)
    with pytest.raises(hr.Error, match="do not sort by their numbers"):
        hr.open(tmp_path)
    named = hr.open([tmp_path / "x-{0..11}.npy", tmp_path / "y.npy"])
    assert np.array_equal(named["x"], named["y"])


def test_idx_files_of_two_data_sets_are_an_error(tmp_path):
    for name in ("digits", "fashion"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "train-images-idx3-ubyte").write_bytes(
            idx_bytes(np.zeros((2, 3, 3), "u1"))
        )
    with pytest.raises(hr.Error, match="several data sets"):
        hr.open(tmp_path, split="train")
    (tmp_path / "fashion/train-images-idx3-ubyte").rename(
        tmp_path / "fashion/t10k-images-idx3-ubyte"
    )
    assert len(hr.open(tmp_path, split="test")) == 2
