"""The wheel in dist/, as a new user meets it. `make test-wheel` builds it first."""

import itertools
import re
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
MAIN_JOB = """
import hashlib, sys, headrace as hr
from headrace import transforms as T
steps = [T.RandomResizedCrop(224), T.RandomHorizontalFlip(), T.Normalize(0.5, 0.5)]
(batch,) = hr.Loader(hr.open(sys.argv[1]), 8, shuffle=True, transform=steps)
print(batch["image"].shape, hashlib.sha1(batch["image"]).hexdigest())
"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def environment(folder, requirement):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", requirement)
    return folder / "bin/python"


@pytest.fixture(autouse=True)
def _outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HEADRACE_CACHE", str(tmp_path))


@pytest.fixture(scope="module")
def wheel():
    return max(ROOT.glob("dist/*.whl"), key=lambda path: path.stat().st_mtime)


@pytest.fixture(scope="module")
def python(wheel, tmp_path_factory):
    return environment(tmp_path_factory.mktemp("venv"), wheel)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """A folder of images, and what the checkout's own build makes of them."""
    folder = tmp_path_factory.mktemp("images")
    for i, ending in enumerate(("jpg", "png", "webp")):
        pixels = np.random.default_rng(i).integers(0, 256, (90, 70, 3), np.uint8)
        Image.fromarray(pixels).save(folder / f"{i}.{ending}")
    return folder, run(sys.executable, "-c", MAIN_JOB, folder)


def test_with_only_numpy_it_runs_the_main_job(python, job):
    installed = run(python, "-m", "pip", "freeze").splitlines()
    assert [re.split("[ =]", line)[0] for line in installed] == ["headrace", "numpy"]
    assert run(python, "-c", MAIN_JOB, job[0]) == job[1]
    assert "3 images" in run(python.with_name("headrace"), "info", job[0])


@pytest.mark.timeout(1200)
def test_so_does_an_install_from_git(tmp_path, job):
    assert (
        run(environment(tmp_path / "venv", f"git+file://{ROOT}"), "-c", MAIN_JOB, job[0]) == job[1]
    )


def test_it_exports_one_symbol_and_carries_its_libraries_with_their_licences(wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path)
    (module,) = tmp_path.glob("headrace/_native*.so")
    assert run("nm", "-D", "--defined-only", "--format=just-symbols", module).split() == [
        "PyInit__native"
    ]
    outside = {
        line.split(".")[0].strip()
        for line in run("ldd", module).splitlines()
        if str(tmp_path) not in line and "=>" in line
    }
    assert outside <= {"libc", "libm", "libstdc++", "libgcc_s", "libz"}
    licences = [path.name for path in tmp_path.glob("*.dist-info/licenses/third-party/*")]
    for library in (tmp_path / "headrace.libs").iterdir():
        stem = re.match("lib[a-z0-9]{3}", library.name.replace("crypto", "ssl"))[0]
        assert any(name.startswith(stem) for name in licences), library.name


@pytest.mark.parametrize(
    ("code", "package"),
    [
        ("hr.Loader(hr.from_arrays(x=[1]), 1, framework='torch')", "torch"),
        ("hr.from_arrow(None)", "pyarrow"),
        ("hr.from_arrays(x=[1]).sql('')", "(duckdb|pyarrow)"),
        ("hr.convert(hr.from_arrays(x=[1]), 'out', engine='ray')", "ray"),
    ],
)
def test_a_missing_extra_names_its_install_line(python, code, package):
    done = subprocess.run(
        [python, "-c", f"import headrace as hr; {code}"], capture_output=True, text=True
    )
    assert re.search(f"needs `pip install {package}`", done.stderr)


NEIGHBOURS = """
import io, cv2, numpy as np, PIL.Image, pyarrow, tensorflow as tf, torch, torchvision
pixels = np.zeros((8, 8, 3), np.uint8)
data = cv2.imencode(".jpg", pixels)[1].tobytes()
assert tf.io.decode_jpeg(data).shape == np.shape(PIL.Image.open(io.BytesIO(data))) == (8, 8, 3)
assert pyarrow.decompress(pyarrow.compress(data, "zstd"), len(data), "zstd") == data
"""
ORDERS = list(itertools.permutations(["torch", "tensorflow", "cv2, PIL.Image, pyarrow"]))


@pytest.mark.parametrize(
    ("order", "place"), [(ORDERS[0], 0), (ORDERS[1], 1), (ORDERS[4], 2), (ORDERS[5], 3)]
)
def test_it_lives_beside_other_packages_in_any_order(python, job, order, place):
    names = [*order[:place], "headrace", *order[place:]]
    others = f"import sys; sys.path.append({sysconfig.get_path('platlib')!r})"
    assert (
        run(python, "-c", f"{others}\nimport {', '.join(names)}\n{MAIN_JOB}{NEIGHBOURS}", job[0])
        == job[1]
    )
