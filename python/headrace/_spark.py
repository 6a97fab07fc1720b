"""Spark's data frames."""

from collections.abc import Mapping
from typing import Any

from . import _arguments
from ._arguments import PathLike
from ._dataset import Dataset
from ._errors import ArgumentTypeError, ExistsError
from ._fields import Field
from ._open import open as open_dataset
from ._storage import Place, Storage

# A loader decodes a row group whole, and Spark's own are four times as large.
_ROW_GROUP_BYTES = 32 << 20


def from_spark(
    frame: Any,
    path: PathLike,
    *,
    schema: Mapping[str, Field] | None = None,
    storage: Storage = None,
) -> Dataset:
    """Has Spark write a data frame as Parquet, and opens that. MLlib's vectors become arrays.

    Args:
        frame: A `pyspark.sql.DataFrame`.
        path: A new folder, on S3 or on a disk that every executor reaches. Spark writes to S3 with
            its own settings, through s3a.
        schema: As for `open`.
        storage: As for `open`.
    """
    if not hasattr(frame, "sparkSession"):
        raise ArgumentTypeError(f"from_spark takes a Spark DataFrame, not {type(frame).__name__}")
    place = Place(path, storage).native
    if place.store.kind_of(place.path) != "none":
        raise ExistsError(f"{place.path} is there already; give a new path, or open that one")
    for field in frame.schema.fields:
        if type(field.dataType).__name__ == "VectorUDT":
            to_array = _arguments.require("pyspark.ml.functions", "from_spark").vector_to_array
            quoted = field.name.replace("`", "``")
            frame = frame.withColumn(field.name, to_array(f"`{quoted}`"))
    is_s3 = place.path.startswith("s3://")
    target = place.path.replace("s3", "s3a", 1) if is_s3 else f"file:{place.path}"
    frame.write.option("parquet.block.size", _ROW_GROUP_BYTES).parquet(target)
    return open_dataset(path, format="parquet", schema=schema, storage=storage)
