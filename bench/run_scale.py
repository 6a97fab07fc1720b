"""Times the ingest of URLs, the latency of one image, and a rank's start on 400 million rows."""

import argparse
import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import image_server
import pyarrow as pa
import pyarrow.parquet as pq
from harness import QUIET, TIMEOUT_SECONDS, parse_options, python_of, run_script, stay_on_loopback
from PIL import Image
from works import CORES

import headrace as hr
from headrace._assembly import Assembly
from headrace._convert import Copier
from headrace._storage import Place

URLS, WAIT_SECONDS = 16_000, 2
SHARDS, SHARD_ROWS = 40_000, 10_000


def latency(options: argparse.Namespace) -> None:
    print("\nlatency of one image, in microseconds: median, 99th percentile")
    for name in ("headrace", "opencv", "torchvision", "pillow"):
        python = python_of(None if name == "headrace" else "augment", options)
        result = run_script(python, "measure_latency.py", [name, options.photos], options.data)
        print(f"  {name:12}{1e6 * result['median']:8.0f}{1e6 * result['p99']:8.0f}", flush=True)


def _timed(command: list[object], out: Path) -> float:
    shutil.rmtree(out, ignore_errors=True)
    start = time.perf_counter()
    timed = ["timeout", TIMEOUT_SECONDS, *command]
    subprocess.run(
        list(map(str, timed)), env={**os.environ, **QUIET}, check=True, capture_output=True
    )
    return URLS / (time.perf_counter() - start)


def ingest(options: argparse.Namespace) -> None:
    script = Path(__file__).with_name("image_server.py")
    with (
        tempfile.TemporaryDirectory(dir=options.data) as scratch,
        subprocess.Popen(
            [sys.executable, script, options.photos], stdout=subprocess.PIPE
        ) as server,
    ):
        try:
            server.stdout.readline()
            table, out = Path(scratch, "urls.parquet"), Path(scratch, "out")
            urls = [image_server.url_of(row) for row in range(URLS)]
            pq.write_table(
                pa.table({"url": urls, "caption": [f"row {url}" for url in urls]}), table
            )
            _ingest_both(table, out, options)
        finally:
            server.kill()


def _ingest_both(table: Path, out: Path, options: argparse.Namespace) -> None:
    ours = [sys.executable, "-m", "headrace", "ingest-urls", table, out, "--allow-private"]
    theirs = [options.peers / "img2dataset/bin/img2dataset", table, "--output_folder", out]
    theirs += ["--input_format=parquet", "--caption_col=caption", "--output_format=webdataset"]
    theirs += [f"--processes_count={CORES}", f"--number_sample_per_shard={URLS // CORES}"]
    theirs += ["--extract_exif=False", "--compute_hash=None"]
    works = {
        "checked and kept": ([], ["--resize_mode=no", "--skip_reencode=True"]),
        "the same, beside no check": ([], ["--disable_all_reencoding=True"]),
        "shrunk to 256": (
            ["--max-side=256"],
            [
                "--resize_mode=keep_ratio_largest",
                "--resize_only_if_bigger=True",
                "--encode_quality=90",
            ],
        ),
    }
    print("\ningest: URLs a second, over the whole command")
    for name, (our_flags, their_flags) in works.items():
        rate = _timed([*ours, f"--timeout={WAIT_SECONDS}", *our_flags], out)
        print(f"  {name}: Headrace {rate:,.0f} ({len(hr.open(out)):,} rows)", flush=True)
        if options.only == ["headrace"]:
            continue
        rates = [
            _timed(
                [*theirs, f"--timeout={WAIT_SECONDS}", *their_flags, f"--thread_count={threads}"],
                out,
            )
            for threads in (128, 384)
        ]
        print(
            f"    img2dataset {max(rates):,.0f}, for a ratio of {rate / max(rates):.1f}", flush=True
        )


def _write_400_million(folder: Path, photos: Path) -> None:
    """One shard of captioned images of 256 pixels, under 40,000 names."""
    files = []
    for path in sorted(photos.glob("*.[jJ]*")):
        image = Image.open(path).convert("RGB")
        image.thumbnail((256, 256))
        image.save(data := io.BytesIO(), "JPEG", quality=90)
        files.append(data.getvalue())
    rows = range(SHARD_ROWS)
    some = hr.from_arrays(
        image=[files[i % len(files)] for i in rows], caption=[f"{i:060}" for i in rows]
    )
    fields = {"image": hr.Image(), "caption": hr.Text()}
    with Assembly.create(Place(folder), fields) as assembly:
        [(name, *rest)], _ = Copier(fields, (True, "1GB")).part(some, assembly.ticket, rows)
        for number in range(SHARDS):
            (folder / f"shards/{name}-{number}.shard").hardlink_to(folder / f"shards/{name}.shard")
        assembly.commit([(f"{name}-{number}", *rest)] for number in range(SHARDS))


def rank(options: argparse.Namespace) -> None:
    folder = options.data / "400-million.hr"
    if not folder.exists():
        _write_400_million(folder, options.photos)
    print("\none rank of 1,024: seconds to its first batch; over 300 more, memory and CPU an image")
    for shuffle in ("exact", "blocks"):
        print(
            f"  {shuffle}:",
            run_script(Path(sys.executable), "measure_rank.py", [folder, shuffle], options.data),
        )


def main() -> None:
    stay_on_loopback()
    works = {"latency": latency, "ingest": ingest, "rank": rank}
    options = parse_options(__doc__, works)
    for name in options.works:
        works[name](options)


if __name__ == "__main__":
    main()
