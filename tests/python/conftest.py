import inspect
import os
import re
from pathlib import Path

import numpy as np
import pytest
import servers
from hypothesis import HealthCheck, settings
from pictures import picture

import headrace as hr
from headrace import _native

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"  # Tests share the cores, and PyTorch's idle threads spin.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """A busy machine makes the loader send requests twice, so tests that count them run alone."""
    for item in items:
        counts = re.search(r"proxy\.(take_|requests)", inspect.getsource(item.function))
        if counts or item.path.stem in ("test_diagnosis", "test_shutdown"):
            item.add_marker("alone")


@pytest.fixture(autouse=True)
def _own_environment(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HEADRACE_CACHE", str(tmp_path_factory.mktemp("cache")))
    settings = [name for name in os.environ if name.startswith("AWS_") or "proxy" in name.lower()]
    for name in ("RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", *settings):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, os.devnull)


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    if not servers.MINIO.exists() and not os.environ.get("HEADRACE_REQUIRE_MINIO"):
        pytest.skip("MinIO is absent; `make minio` installs it")
    with servers.Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def s3(minio, monkeypatch):
    """A new bucket, which the AWS variables reach through a proxy."""
    with servers.Proxy(minio.port) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", servers.KEY_ID)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", servers.SECRET)
        yield servers.Bucket(minio, proxy)


@pytest.fixture
def web(tmp_path):
    """Serves a folder of its own."""
    with servers.Files(tmp_path / "www") as server:
        yield server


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
