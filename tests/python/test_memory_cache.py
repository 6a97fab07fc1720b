import shutil

import numpy as np
import pytest
from running import digests

import headrace as hr
from headrace import transforms as T


@pytest.mark.parametrize("memory", [None, "600KB", 1])
@pytest.mark.parametrize(
    "transform",
    [
        [T.RandomResizedCrop(32), T.RandomHorizontalFlip(), T.Normalize(0.5, 0.2)],
        [T.Resize(50, "bicubic"), T.RandomCrop(32), T.ToFloat()],
        [T.CenterCrop(100), T.RandomResizedCrop(32, interpolation="bicubic")],
        [T.CenterCrop(150), T.Resize(40), T.RandomResizedCrop(32)],
        [T.Resize(40), T.CenterCrop(32)],
        [T.CenterCrop(32)],
        [T.Resize((32, 32)), np.flipud, T.Cutout(4)],
    ],
)
def test_the_cache_changes_no_byte(images, transform, memory):
    def epochs(**options):
        loader = hr.Loader(images, 8, shuffle=True, transform=transform, **options)
        return [digests(loader) for _ in range(3)]

    assert epochs(cache="memory", memory=memory) == epochs()


@pytest.mark.parametrize("workers", [0, 2])
def test_a_cached_epoch_reads_no_file(folder, tmp_path, workers):
    shutil.copytree(folder, tmp_path / "copy")
    transform = [T.Resize(40), T.RandomCrop(32), np.flipud]
    loader = hr.Loader(
        hr.open(tmp_path / "copy"), 8, transform=transform, cache="memory", workers=workers
    )
    first = digests(loader)
    shutil.rmtree(tmp_path / "copy")
    assert len(set(digests(loader) + first)) == 8


@pytest.mark.parametrize(("memory", "least", "most"), [(None, 0, 0), ("400KB", 70, 90)])
def test_python_rows_are_kept_within_memory(memory, least, most):
    read = []

    class Rows:
        def __len__(self):
            return 100

        def __getitem__(self, row):
            read.append(row)
            return {"x": np.full(10_000, row, np.uint8), "meta": {"row": row}}

    loader = hr.Loader(hr.from_python(Rows()), 4, cache="memory", memory=memory)
    first = digests({"x": batch["x"]} for batch in loader)
    read.clear()
    batches = list(loader)
    assert digests({"x": batch["x"]} for batch in batches) == first
    assert batches[1]["meta"][0] == {"row": 4}
    assert least <= len(read) <= most


def test_rows_of_many_columns_are_kept(tmp_path, folder):
    copy = shutil.copytree(folder, tmp_path / "copy")
    dataset = hr.open(copy).select("image")
    for i in range(70):
        dataset = dataset.with_column(f"x{i}", np.arange(len(dataset)))
    loader = hr.Loader(dataset, 4, transform=[T.Resize((8, 8))], cache="memory")
    first = digests(loader)
    shutil.rmtree(copy)
    assert digests(loader) == first
