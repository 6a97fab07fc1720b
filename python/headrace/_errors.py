"""Each error derives from `Error` and from the built-in that fits."""

import functools
from typing import Any, cast


class Error(Exception):
    """The base of every error that Headrace raises."""

    __module__ = "headrace"


class ArgumentError(Error, ValueError):
    pass


class ArgumentTypeError(Error, TypeError, ValueError):
    pass


class RowError(Error, IndexError):
    pass


class ColumnError(Error, KeyError, ValueError):
    __str__ = Exception.__str__  # KeyError would put the message in quotes.


class NotFoundError(Error, FileNotFoundError):
    pass


class AccessError(Error, PermissionError):
    pass


class StorageError(Error, OSError):
    pass


class DataError(Error, ValueError):
    """A file is not what its format demands."""


class ExistsError(Error, FileExistsError, ValueError):
    pass


class ConflictError(Error, RuntimeError):
    """Another writer's commit has changed what this one would mean. Nothing was committed."""

    __module__ = "headrace"


class MissingPackageError(Error, ImportError):
    pass


class WorkerError(Error, RuntimeError):
    """A worker process has died."""

    __module__ = "headrace"


class SkippedSampleWarning(UserWarning):
    """A bad sample was left out under `on_error="skip"`."""

    __module__ = "headrace"


class PoorMixWarning(UserWarning):
    """A shuffle of blocks leaves far fewer labels in a batch than an exact one would."""

    __module__ = "headrace"


class SampleError(Error, ValueError):
    """One sample cannot be read, decoded or transformed.

    If the user's own code raised, the error is also of that exception's class where Python allows
    it, and has that exception as its cause.
    """

    __module__ = "headrace"
    _also: type[Exception] | None = None

    def __init__(self, message: str, index: int, location: str) -> None:
        Exception.__init__(self, message)
        self.index = index
        """The sample's row in the data set."""
        self.location = location
        """Where it is stored, such as the path of its file."""
        self.stand_in: int | None = None
        """For a skipped sample: the row that was tried in its place, if any."""

    def __str__(self) -> str:
        return str(self.args[0])

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = (self._also, str(self), self.index, self.location)
        return _sample_error, arguments, {"stand_in": self.stand_in}

    def caused_by(self, cause: Exception) -> "SampleError":
        """The same error, which an `except` for the class of `cause` catches too."""
        error = _sample_error(type(cause), str(self), self.index, self.location)
        error.__cause__ = cause
        return error


@functools.cache
def _class_with(also: type) -> type[SampleError]:
    return type("SampleError", (SampleError, also), {"_also": also, "__module__": "headrace"})


def _sample_error(
    also: type[Exception] | None, message: str, index: int, location: str
) -> SampleError:
    # Those of iteration would end the user's loop without a word. The last two have fields that
    # Python reads when it prints them.
    unfit = (StopIteration, StopAsyncIteration, SyntaxError, UnicodeError)
    if also is not None and not issubclass(also, unfit):
        try:
            return _class_with(cast(type, also))(message, index, location)
        except TypeError:  # Not every class can be a second base.
            pass
    return SampleError(message, index, location)
