"""A fast data loader for machine-learning training."""

from . import transforms
from ._convert import convert
from ._dataset import Dataset, concat
from ._errors import (
    ConflictError,
    Error,
    PoorMixWarning,
    SampleError,
    SkippedSampleWarning,
    WorkerError,
)
from ._fields import (
    Boxes,
    Bytes,
    ClassLabel,
    Field,
    Image,
    Json,
    Keypoints,
    Mask,
    Object,
    Tensor,
    Text,
)
from ._ingest import ingest_urls
from ._loader import Loader
from ._open import from_arrays, from_arrow, from_python, open
from ._pipeline import Pipeline
from ._spark import from_spark
from ._survey import survey
from ._versions import add_column, delete_rows, gc, history, verify
from ._writer import Writer, append, create

__version__ = "0.1.0"

__all__ = [
    "Boxes",
    "Bytes",
    "ClassLabel",
    "ConflictError",
    "Dataset",
    "Error",
    "Field",
    "Image",
    "Json",
    "Keypoints",
    "Loader",
    "Mask",
    "Object",
    "Pipeline",
    "PoorMixWarning",
    "SampleError",
    "SkippedSampleWarning",
    "Tensor",
    "Text",
    "WorkerError",
    "Writer",
    "add_column",
    "append",
    "concat",
    "convert",
    "create",
    "delete_rows",
    "from_arrays",
    "from_arrow",
    "from_python",
    "from_spark",
    "gc",
    "history",
    "ingest_urls",
    "open",
    "survey",
    "transforms",
    "verify",
]
