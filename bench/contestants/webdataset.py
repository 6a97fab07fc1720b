from pathlib import Path

import torch
import webdataset as wds
from works import Work, image_files

from . import Epochs, torchvision_recipes

SHARDS = 4


def _shards(folder: Path) -> list[str]:
    if folder.suffix == ".tar":
        return sorted(map(str, folder.iterdir()))
    paths = [folder.with_name(f"{folder.name}-{i}.tar") for i in range(SHARDS)]
    for i, path in enumerate(paths):
        if not path.exists():
            with wds.TarWriter(str(path)) as writer:
                for file, label in image_files(folder)[i::SHARDS]:
                    data = Path(file).read_bytes()
                    writer.write({"__key__": Path(file).stem, "jpg": data, "cls": label})
    return [str(path) for path in paths]


def prepare(work: Work, folder: Path, workers: int, decoder: str) -> Epochs:
    torch.set_num_threads(1)
    dataset = (
        wds.WebDataset(_shards(folder), shardshuffle=SHARDS)
        .shuffle(100)
        .to_tuple("jpg", "cls")
        .map_tuple(torchvision_recipes.to_uint8(work, decoder), int)
        .batched(work.batch_size, torchvision_recipes.collate)
    )
    loader = wds.WebLoader(dataset, batch_size=None, num_workers=workers, persistent_workers=True)

    return torchvision_recipes.normalizing(work, loader)
