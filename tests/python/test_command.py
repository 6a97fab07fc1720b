import json
import subprocess
import sys
from pathlib import Path

import pytest
from pictures import picture
from PIL import Image
from running import run

import headrace as hr

HEADRACE = Path(sys.executable).with_name("headrace")


def test_info(folder):
    assert "30 images" in run([HEADRACE, "info", folder])
    facts = json.loads(run([sys.executable, "-m", "headrace", "info", folder, "--json"]))
    assert (facts["rows"], facts["classes"]) == (30, {"cat": 10, "dog": 10, "eel": 10})
    assert list(facts["columns"]) == ["image", "label", "path"]


def test_a_name_cannot_steer_the_terminal(tmp_path):
    (tmp_path / "\x1b[2J\n").mkdir()
    picture(8, 8).save(tmp_path / "\x1b[2J\n" / "a.png")
    output = run([HEADRACE, "info", tmp_path])
    assert "\x1b" not in output
    assert r"\x1b[2J\n" in output


@pytest.mark.parametrize("recipe", ["train", "val", "decode"])
def test_bench_prints_the_rate_and_the_report(folder, recipe):
    output = run([HEADRACE, "bench", folder, "--recipe", recipe])
    assert "images/s" in output
    assert "Bound by" in output
    assert "90 samples" in output


def test_bench_sweeps_plots_and_traces(folder, tmp_path):
    files = ["--plot", tmp_path / "a.png", "--trace", tmp_path / "a.json"]
    sweep = ["--batch-size", "4,8", "--threads", "1", "2", "--epochs", "1", "--json"]
    result = json.loads(run([HEADRACE, "bench", folder, *sweep, *files]))
    settings = [(each["batch_size"], each["threads"]) for each in result["runs"]]
    assert settings == [(4, 1), (4, 2), (8, 1), (8, 2)]
    assert result["images_per_second"] == max(each["images_per_second"] for each in result["runs"])
    assert len(Image.open(tmp_path / "a.png").getcolors(10**6)) > 10
    assert json.loads((tmp_path / "a.json").read_text())["traceEvents"]


def test_a_failure_is_one_line_and_an_exit_code(tmp_path):
    (tmp_path / "a.jpg").touch()
    cases = [
        (["info", tmp_path / "nothing"], "no such file or folder"),
        (["bench", tmp_path], "pass --skip-errors"),
        (["bench", tmp_path, "--batch-size", "0"], "batch_size must be at least 1"),
    ]
    for arguments, message in cases:
        done = subprocess.run([HEADRACE, *arguments], capture_output=True, text=True)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
        assert message in done.stderr


def test_help_version_and_types():
    assert "--json" in run([HEADRACE, "bench", "--help"])
    assert run([HEADRACE, "--version"]) == f"headrace {hr.__version__}\n"
    assert {"py.typed", "_native.pyi"} <= {path.name for path in Path(hr.__file__).parent.iterdir()}
