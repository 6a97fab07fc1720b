"""The one conformance suite of the formats."""

import itertools
import pickle
import shutil

import numpy as np
import pytest
from running import digests, rows
from writers import FORMATS, LABELS, ROWS, pixels

import headrace as hr
from headrace import transforms as T

pytestmark = pytest.mark.filterwarnings("ignore::headrace.PoorMixWarning")
RECIPE = [T.RandomResizedCrop(16), T.RandomHorizontalFlip()]


class Written:
    def __init__(self, name, folder):
        self.name, self.folder = name, folder
        self.path, self.options, self.names = FORMATS[name](folder)

    def open(self, root=None, **options):
        dataset = hr.open(f"{root or self.folder}/{self.path}", **self.options, **options)
        if self.names is None:
            return dataset.with_column("label", LABELS).select("image", "label")
        if self.name == "coco":
            dataset = dataset.with_column("image_id", dataset["image_id"] % 10)
        return dataset.rename(**self.names).select("image", "label")


@pytest.fixture(scope="module", params=FORMATS)
def written(request, tmp_path_factory):
    return Written(request.param, tmp_path_factory.mktemp("format"))


@pytest.fixture(scope="module")
def reference():
    return hr.from_arrays(image=pixels(), label=LABELS)


def check_batches(dataset, reference):
    for options in ({}, {"shuffle": "exact", "memory": 1}, {"epoch_size": 30}):
        ours, theirs = (hr.Loader(d, 5, transform=RECIPE, **options) for d in (dataset, reference))
        assert digests(ours) == digests(theirs)


def test_rows_are_those_that_were_written(written, reference):
    for dataset in (written.open(), written.open()):  # The second has its index from the cache.
        assert len(dataset) == ROWS
        assert (dataset["label"].dtype, dataset["label"].tolist()) == (np.int64, LABELS)
        for row in (22, 0, 9, 8, -2):
            assert np.array_equal(dataset[row]["image"], reference[row]["image"])
    check_batches(dataset, reference)


def test_views_and_pickles(written, reference):
    def view(dataset):
        return hr.concat([dataset.filter(label=[1, 4])[::-1], reference[:3], dataset[5:20]])

    check_batches(pickle.loads(pickle.dumps(view(written.open()))), view(reference))


@pytest.mark.parametrize("shuffle", [True, "blocks"])
def test_ranks_and_resume_give_each_sample_once(written, reference, shuffle):
    dataset, state, seen = written.open(), None, []
    for world, steps in ((2, 2), (3, 1), (1, None)):
        options = {"shuffle": shuffle, "shuffle_window": 6, "with_index": True, "layout": "NHWC"}
        loaders = [hr.Loader(dataset, 2, distributed=(r, world), **options) for r in range(world)]
        for loader in loaders:
            if state:
                loader.load_state_dict(state)
            seen += itertools.islice(loader, steps)
        state = loader.state_dict()
    assert sorted(rows(seen)) == [*range(ROWS)] != rows(seen)
    assert np.array_equal(np.concatenate([b["image"] for b in seen]), pixels()[rows(seen)])
    assert rows(seen, "label") == [LABELS[row] for row in rows(seen)]


def test_workers_and_the_memory_cache(written, reference):
    options = {"transform": [np.flipud, *RECIPE], "shuffle": "exact", "cache": "memory"}
    ours, theirs = (hr.Loader(d, 5, workers=2, **options) for d in (written.open(), reference))
    if written.name in ("zarr", "zarr3", "n5"):
        with pytest.raises(ValueError, match="forked process"):
            list(ours)
        ours = hr.Loader(written.open(), 5, **options)
    assert digests([*ours, *ours]) == digests([*theirs, *theirs])


def test_it_opens_from_s3(written, reference, s3):
    check_batches(written.open(s3.copy(written.folder)), reference)


def test_it_opens_from_a_web_server(written, reference, web):
    shutil.copytree(written.folder, web.folder / "d")
    check_batches(written.open(f"{web.url}/d"), reference)


def test_it_converts(written, reference, tmp_path):
    check_batches(hr.convert(written.open(), tmp_path / "packed"), reference)


def test_a_file_that_is_cut_off_is_an_error_that_names_it(written, tmp_path):
    copy = shutil.copytree(written.folder, tmp_path / "d")
    files = [file for file in copy.rglob("*") if file.is_file() and file.parent.name != "pictures"]
    file = max(files, key=lambda each: each.stat().st_size)
    data = file.read_bytes()
    for share in (0.31, 0.52, 0.77):
        end = int(len(data) * share) | 1
        # A list can end anywhere, so it shows only by the path that it cuts.
        end = data.index(b".jpg", end) if file.suffix in (".csv", ".txt") else end
        file.write_bytes(data[:end])
        with pytest.raises(hr.Error) as caught:
            list(hr.Loader(written.open(copy), 5))
        assert str(copy) in str(caught.value)
