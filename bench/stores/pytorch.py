"""A folder of files, as it is. On S3, each worker fetches the files of a batch at once."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import boto3
from works import Work, image_files

from .with_torch import Samples, row_batches, training


def stream(url: str, work: Work, workers: int, original: str) -> Any:
    """It is spared the listing, which it takes from the `original` folder."""
    files = image_files(Path(original), work)
    bucket, _, prefix = url.removeprefix("s3://").partition("/")

    def share(worker: int, count: int) -> Samples:
        client = boto3.client("s3") if url.startswith("s3://") else None

        def read(row: int) -> tuple[bytes, int]:
            path, label = files[row]
            if client is None:
                return Path(path).read_bytes(), label
            key = prefix + path.removeprefix(original)
            return client.get_object(Bucket=bucket, Key=key)["Body"].read(), label

        with ThreadPoolExecutor(10) as pool:
            for rows in row_batches(range(len(files)), worker, count, work.batch_size):
                yield from (pool.map if client else map)(read, rows)

    return training(work, share, workers)
