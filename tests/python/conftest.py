import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from pictures import picture

import headrace as hr
from headrace import _native

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_environment(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HEADRACE_CACHE", str(tmp_path_factory.mktemp("cache")))
    for name in ("RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def real_data():
    """Real sample files, which lie beside the project."""
    folder = Path(__file__).resolve().parents[3] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the folder of real sample files is absent")
    return folder


@pytest.fixture(params=_native.simd_targets())
def _each_simd_target(request):
    _native.use_simd_target(request.param)
    yield
    _native.use_simd_target(_native.simd_targets()[0])


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Three classes of ten JPEGs, of many sizes and kinds. Do not change it."""
    root = tmp_path_factory.mktemp("images")
    for i in range(30):
        path = root / ("cat", "dog", "eel")[i // 10] / f"{i:02}.jpg"
        path.parent.mkdir(exist_ok=True)
        image = picture(120 + 7 * i, 200 - 3 * i, seed=i)
        exif = image.getexif()
        exif[0x0112] = 1 + i % 8
        image = image.convert("L") if i % 7 == 3 else image
        image.save(path, quality=92, subsampling=i % 3, exif=exif)
    return root


@pytest.fixture
def images(folder):
    return hr.open(folder)


@pytest.fixture
def arrays():
    """Forty tiny images, whose labels are their rows."""
    pixels = np.random.default_rng(0).integers(0, 256, (40, 12, 10, 3), np.uint8)
    return hr.from_arrays(image=pixels, label=np.arange(40))
