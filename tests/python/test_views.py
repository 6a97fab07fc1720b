import pickle
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from running import counting, rows

import headrace as hr

bounds = st.one_of(st.none(), st.integers(-25, 25))
views = st.one_of(
    st.builds(slice, bounds, bounds, st.sampled_from([None, 2, 3, -1, -2])),
    st.lists(st.integers(-100, 100), max_size=25),
    st.integers(2, 4),
    st.just("twice"),
)


@given(st.lists(views, max_size=5))
def test_chains_of_views_pick_the_rows_that_numpy_does(steps):
    expected = np.arange(20)
    dataset = hr.from_arrays(index=expected, text=[str(i) for i in expected])
    for step in steps:
        if isinstance(step, slice):
            dataset, expected = dataset[step], expected[step]
        elif isinstance(step, list):
            picks = [i for i in step if -len(expected) <= i < len(expected)]
            dataset, expected = dataset.take(picks), expected[np.array(picks, int)]
        elif step == "twice":
            dataset, expected = hr.concat([dataset, dataset]), np.tile(expected, 2)
        else:
            dataset, expected = dataset.filter(expected % step == 0), expected[expected % step == 0]
    for each in (dataset, pickle.loads(pickle.dumps(dataset))):
        assert each["index"].tolist() == rows(hr.Loader(each, 3)) == expected.tolist()
        assert each["text"] == [row["text"] for row in each] == [str(i) for i in expected]


def test_views_read_no_image(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "copy")
    dataset = hr.open(tmp_path / "copy")
    shutil.rmtree(tmp_path / "copy")
    pets = dataset.filter(label=["cat", "eel"])
    assert pets["label"].tolist() == [0] * 10 + [2] * 10
    assert pets.classes == ["cat", "dog", "eel"]
    parts = hr.concat([pets, dataset]).split(a=0.5, b=0.5, stratify="label")
    assert [len(part) for part in parts.values()] == [25, 25]


def test_filter_takes_names_numbers_and_text(images):
    assert len(images.filter(label="dog")) == len(images.filter(label=np.int64(1))) == 10
    assert len(images.filter(label=["dog", 2])) == len(images.filter(label=range(2))) == 20
    assert len(images.filter(label=[])) == len(images.filter(path="none")) == 0
    assert images.filter(label="cat", path={"cat/01.jpg", "dog/11.jpg"})["path"] == ["cat/01.jpg"]
    table = hr.from_arrays(
        small=np.int8([-3, 0, 7]),
        wide=[-(2**62), 0, 2**62],
        x=np.float32([0.1, 1, 2]),
        ok=[True, False, True],
    )
    assert table.filter(small=[-3, 7, 253])["small"].tolist() == [-3, 7]
    assert table.filter(wide=[-(2**62), 2**62])["small"].tolist() == [-3, 7]
    assert table.filter(x=0.1)["small"].tolist() == [-3]
    assert table.filter(ok=False)["small"].tolist() == [0]
    assert len(table.filter(small=0.5)) == 0


def test_select_rename_and_with_column(images):
    weights = np.linspace(0, 1, 30)
    view = images.with_column("weight", weights).rename(label="path", path="label")
    weights[:] = 0
    view = view.select("weight", "label", "image")
    assert list(view.schema) == ["weight", "label", "image"]
    assert (view[29]["weight"], view[29]["label"]) == (1, "eel/29.jpg")
    assert np.array_equal(view[3]["image"], images[3]["image"])
    assert images.with_column("label", [7] * 30)["label"].tolist() == [7] * 30
    assert list(images.schema) == ["image", "label", "path"]


def test_split_is_disjoint_covers_and_follows_its_seed():
    def split(seed):
        parts = counting(1001).split(train=0.8, val=0.1, test=0.1, seed=seed)
        return {name: part["index"].tolist() for name, part in parts.items()}

    parts = split(0)
    assert {name: len(part) for name, part in parts.items()} == {
        "train": 801,
        "val": 100,
        "test": 100,
    }
    assert sorted(row for part in parts.values() for row in part) == list(range(1001))
    assert split(0) == parts != split(1)
    assert 400 < np.mean(parts["val"]) < 600


def test_a_stratified_split_keeps_each_class_in_proportion():
    labels = np.random.default_rng(0).permutation(np.repeat(range(5), [500, 3, 100, 20, 10]))
    parts = hr.from_arrays(label=labels).split(train=0.7, val=0.3, stratify="label")
    assert np.bincount(parts["val"]["label"])[[0, 2, 3, 4]].tolist() == [150, 30, 6, 3]
    assert len(parts["val"]) == 190


def test_concat_merges_classes_by_name():
    a = hr.from_arrays(label=["dog", "cat"]).encode_labels("label", ["dog", "cat"])
    b = hr.from_arrays(label=["eel", "cat", "ant"]).encode_labels("label")
    both = hr.concat([a, b])
    assert both.classes == ["ant", "cat", "dog", "eel"]
    assert [both.classes[i] for i in both["label"]] == ["dog", "cat", "eel", "cat", "ant"]
    assert hr.concat([a, a]).classes == ["dog", "cat"]


def test_concat_joins_files_with_arrays_and_unequal_shapes(images, arrays):
    both = hr.concat([images.select("image")[:2], arrays.select("image")[:2]])
    (batch,) = hr.Loader(both, 4, transform=[hr.transforms.Resize((12, 10))], layout="NHWC")
    assert np.array_equal(batch["image"][3], arrays[1]["image"])
    ragged = hr.concat([hr.from_arrays(x=np.ones((1, 2))), hr.from_arrays(x=np.ones((1, 3)))])
    assert ragged.schema == {"x": hr.Tensor("float64", (None,))}
    assert [len(x) for x in ragged["x"]] == [2, 3]


def test_encode_labels_renumbers_to_match_another_set(images):
    view = images.filter(label=["cat", "eel"]).encode_labels("label", ["eel", "fox", "cat"])
    assert view["label"].tolist() == [2] * 10 + [0] * 10
    assert hr.from_arrays(label=[1, 0]).encode_labels("label", ["a", "b"]).classes == ["a", "b"]


def test_bad_views_are_clear_errors(images):
    cases = [
        (lambda: images.take([30]), "row 30 is out of range"),
        (lambda: images.take([0.5]), "list of integers"),
        (lambda: images.take(np.uint64([2**64 - 1])), "out of range"),
        (lambda: images.filter(np.ones(29, bool)), "30 booleans"),
        (lambda: images.filter([0, 1] * 15), "30 booleans"),
        (lambda: images.filter(lambda row: True), "30 booleans"),
        (lambda: images.filter(label="cta"), "no class 'cta'; it has cat, dog, eel"),
        (lambda: images.filter(path=3), "holds text"),
        (lambda: images.filter(image=3), "cannot filter by 'image'"),
        (lambda: images.select("name"), "no column 'name'"),
        (lambda: images.rename(label="path"), "two columns are named 'path'"),
        (lambda: images.with_column("x", [1]), "has 1 rows, but the data set has 30"),
        (lambda: images.split(a=0.5, b=0.4), "sum to 1"),
        (lambda: images.encode_labels("label", ["cat"]), "row 10.*'dog'.*not among"),
        (lambda: images.encode_labels("label", ["cat", "cat"]), "listed twice"),
        (lambda: hr.concat([]), "at least one"),
        (lambda: hr.concat([images, images.select("image")]), "part 1 has no column 'label'"),
        (lambda: hr.concat([images, images.with_column("label", [0.5] * 30)]), "float64"),
    ]
    for make, message in cases:
        with pytest.raises(hr.Error, match=message):
            make()


def test_a_pickle_notices_changed_files(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "copy")
    view = hr.open(tmp_path / "copy").filter(label="dog").split(a=0.5, b=0.5, seed=3)["b"]
    data = pickle.dumps(view)
    assert pickle.loads(data)["path"] == view["path"]
    (tmp_path / "copy/cat/00.jpg").unlink()
    with pytest.raises(ValueError, match="changed since it was pickled"):
        pickle.loads(data)


@pytest.mark.parametrize("start", [None, "fork", "spawn"])
def test_a_dataset_works_under_pytorchs_data_loader(images, start):
    running = iter(hr.Loader(images, 1, stack_images=False))
    next(running)  # Its threads are there when the workers fork.
    view = images[::4]
    loader = torch.utils.data.DataLoader(
        view, num_workers=2 if start else 0, multiprocessing_context=start
    )
    for sample, batch in zip(view, loader, strict=True):
        assert np.array_equal(batch["image"][0], sample["image"])
        assert (batch["label"].item(), batch["path"]) == (sample["label"], [sample["path"]])


def test_filter_takes_every_uint64():
    dataset = hr.from_arrays(hash=np.array([5, 2**63 + 5, 2**64 - 1], np.uint64))
    assert dataset.filter(hash=2**63 + 5)["hash"].tolist() == [2**63 + 5]
    assert len(dataset.filter(hash=-1)) == 0
