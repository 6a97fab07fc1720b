"""A fast data loader for machine-learning training."""

from . import transforms
from ._dataset import Dataset, concat
from ._errors import Error, SampleError, SkippedSampleWarning, WorkerError
from ._fields import Bytes, ClassLabel, Field, Image, Object, Tensor, Text
from ._loader import Loader
from ._open import from_arrays, from_python, open

__version__ = "0.1.0"

__all__ = [
    "Bytes",
    "ClassLabel",
    "Dataset",
    "Error",
    "Field",
    "Image",
    "Loader",
    "Object",
    "SampleError",
    "SkippedSampleWarning",
    "Tensor",
    "Text",
    "WorkerError",
    "concat",
    "from_arrays",
    "from_python",
    "open",
    "transforms",
]
