"""Makes the benchmarks' data. Run alone, it makes the folder of images for `make demo`."""

import io
import shutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from PIL import Image

FILES = 4000
LARGE_FILES = 320
CLASSES = 10


def _encoded(image: Image.Image, **options: int) -> bytes:
    stream = io.BytesIO()
    image.save(stream, "JPEG", **options)
    return stream.getvalue()


def numbered(jpeg: bytes, number: int) -> bytes:
    """A copy with a comment of its own, so that no cache knows it from another."""
    return jpeg[:2] + b"\xff\xfe\x00\x0c" + b"%010d" % number + jpeg[2:]


def write_copies(folder: Path, originals: Iterable[bytes], count: int) -> None:
    files = list(originals)
    for i in range(count):
        path = folder / f"class{i % CLASSES}" / f"{i:06}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(numbered(files[i % len(files)], i))


def _noise(count: int, side: int) -> Iterable[bytes]:
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield _encoded(Image.fromarray(rng.integers(0, 256, (side, side, 3), np.uint8)), quality=75)


def _mosaics(photos: list[Path], count: int, across: int) -> Iterable[bytes]:
    """Of `across` x `across` photographs, with a sensor's noise, saved as a phone would."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        canvas = Image.new("RGB", (1000 * across, 750 * across))
        for i, index in enumerate(rng.choice(len(photos), across**2)):
            tile = Image.open(photos[index]).convert("RGB").resize((1000, 750), Image.BICUBIC)
            canvas.paste(tile, (i % across * 1000, i // across * 750))
        pixels = np.asarray(canvas) + rng.normal(0, 2, (*canvas.size[::-1], 1)).astype(np.float32)
        yield _encoded(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), quality=92)


def _textures(count: int) -> Iterable[bytes]:
    """Noise at many scales, which compresses about as ImageNet's photographs do."""
    rng = np.random.default_rng(0)
    for i in range(count):
        pixels = np.full((375, 500, 3), 128, np.float32)
        for cells, strength in ((4, 40), (16, 20), (64, 12), (250, 7)):
            for channel, layer in enumerate(rng.normal(0, strength, (3, cells, cells))):
                smooth = Image.fromarray(layer.astype(np.float32)).resize((500, 375), Image.BICUBIC)
                pixels[..., channel] += np.asarray(smooth)
        image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
        yield _encoded(image, quality=94, subsampling=2 if i % 4 == 0 else 0)


def _recoded(folder: Path, photos: list[Path], ending: str, **options: int) -> None:
    """Each file is cropped in its own way, so that no cache knows it from another."""
    for i in range(512):
        image = Image.open(photos[i % len(photos)]).convert("RGB")
        path = folder / f"class{i % CLASSES}" / f"{i:06}.{ending}"
        path.parent.mkdir(exist_ok=True)
        image.crop((i // len(photos), 0, *image.size)).save(path, **options)


def _tiny_pngs(folder: Path, photos: list[Path]) -> None:
    """As CIFAR-10 is often kept."""
    images = [Image.open(path).convert("RGB").resize((48, 48)) for path in photos]
    for i in range(4096):
        path = folder / f"class{i % CLASSES}" / f"{i:06}.png"
        path.parent.mkdir(exist_ok=True)
        x, y = divmod(i // len(images) % 256, 16)
        images[i % len(images)].crop((x, y, x + 32, y + 32)).save(path)


def _arrays(folder: Path, count: int, side: int, channels: int) -> None:
    rng = np.random.default_rng(0)
    np.save(folder / "images.npy", rng.integers(0, 256, (count, side, side, channels), np.uint8))
    np.save(folder / "labels.npy", rng.integers(0, CLASSES, count))


def _links(folder: Path, originals: Path, count: int) -> None:
    files = sorted(originals.glob("*/*.jpg"))
    for i in range(count):
        path = folder / f"class{i % 1000}" / f"{i:06}.jpg"
        path.parent.mkdir(exist_ok=True)
        path.hardlink_to(files[i % len(files)])


def coco_images(instances: Path) -> Path:
    return instances.parents[1] / instances.stem.rpartition("_")[2]


def ready(folder: Path, fill: Callable[[Path], None]) -> Path:
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        fill(draft)
        draft.rename(folder)
    for path in folder.rglob("*.*"):  # So that whoever goes first does not pay for the disk.
        path.read_bytes()
    return folder


def make(name: str, root: Path, photo_folder: Path) -> Path:
    photos = sorted(p for p in photo_folder.iterdir() if p.suffix.lower() in (".jpg", ".jpeg"))
    tiny = (_encoded(Image.open(p).convert("RGB").resize((32, 32)), quality=90) for p in photos)
    makers: dict[str, Callable[[Path], None]] = {
        "photos": lambda to: write_copies(to, (p.read_bytes() for p in photos), FILES),
        "some": lambda to: write_copies(to, (p.read_bytes() for p in photos), 1024),
        "noise": lambda to: write_copies(to, _noise(FILES, 256), FILES),
        "small": lambda to: write_copies(to, _noise(500, 250), 50_000),
        "large": lambda to: write_copies(to, _mosaics(photos, 8, 4), LARGE_FILES),
        "huge": lambda to: write_copies(to, _mosaics(photos, 2, 10), 24),
        "tenfold": lambda to: write_copies(to, (p.read_bytes() for p in photos), 10 * FILES),
        "million": lambda to: _links(to, make("tiny", root, photo_folder), 1_000_000),
        "some-noise": lambda to: write_copies(to, _noise(1024, 256), 1024),
        "tiny-png": lambda to: _tiny_pngs(to, photos),
        "tiny": lambda to: write_copies(to, tiny, 45_000),
        "many": lambda to: _links(to, make("photos", root, photo_folder), 45_000),
        "progressive": lambda to: _recoded(to, photos, "jpg", quality=90, progressive=1),
        "png": lambda to: _recoded(to, photos, "png"),
        "webp": lambda to: _recoded(to, photos, "webp"),
        "cifar": lambda to: _arrays(to, 50_000, 32, 3),
        "mnist": lambda to: _arrays(to, 60_000, 28, 1),
    }
    return ready(root / name, makers[name])


if __name__ == "__main__":
    ready(Path(sys.argv[1]), lambda to: write_copies(to, _textures(50), FILES))
