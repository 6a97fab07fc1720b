"""Where data lies, and how to reach it."""

import functools
import numbers
import os
from collections.abc import Mapping
from typing import Any

from . import _arguments, _native
from ._errors import ArgumentError, ArgumentTypeError

Storage = Mapping[str, Any] | None
_TEXTS = ("endpoint_url", "region", "profile", "addressing_style")
_KEYS = (*_TEXTS, "anonymous", "ca_bundle", "retry_seconds", "cache_dir", "cache_size")


class Place:
    """A path or a URL with its settings, as a pickle holds them."""

    def __init__(self, path: Any, storage: Storage = None) -> None:
        if not isinstance(storage, Mapping | None):
            raise ArgumentTypeError(f"storage must be a dict, not {type(storage).__name__}")
        self._text = _arguments.path(path, urls=True)
        self._given = os.fsdecode(path)
        self.settings = {key: value for key, value in (storage or {}).items() if value is not None}
        options = _native.StorageOptions()
        for key, value in self.settings.items():
            _set(options, _arguments.choice("a key of storage", key, _KEYS), value)
        self.native = _native.Location(self._text, options)

    def __str__(self) -> str:
        """Without a URL's password and query."""
        return self.native.path if "://" in self._text else self._given

    def __reduce__(self) -> tuple[Any, ...]:
        return Place, (self._text, self.settings)


def _set(options: _native.StorageOptions, key: str, value: Any) -> None:
    if key == "cache_dir":
        options.set_cache_folder(_arguments.path(value))
    elif key == "cache_size":
        options.set_cache_size(_arguments.byte_size(key, value))
    elif key == "ca_bundle":
        options.ca_bundle = _arguments.path(value)
    elif key == "anonymous":
        options.anonymous = bool(_arguments.choice(key, value, (True, False)))
    elif key in _TEXTS and isinstance(value, str):
        setattr(options, key, value)
    elif key == "retry_seconds" and isinstance(value, numbers.Real):
        options.retry_seconds = float(value)
    else:
        raise ArgumentError(f"{key} must be {'text' if key in _TEXTS else 'a number'}")


@functools.cache
def _botocore_credentials(profile: str, environment: tuple[tuple[str, str], ...]) -> Any:
    import botocore.session

    return botocore.session.Session(profile=profile or None).get_credentials()


# Its locks and connections do not survive a fork.
os.register_at_fork(after_in_child=_botocore_credentials.cache_clear)


def from_botocore(profile: str) -> tuple[str, str, str] | str | None:
    """Called by the library. Botocore renews what is about to expire. Text is a failure."""
    environment = tuple(item for item in os.environ.items() if item[0].startswith("AWS_"))
    try:
        credentials = _botocore_credentials(profile, environment)
        if credentials is None:
            _botocore_credentials.cache_clear()
            return None
        frozen = credentials.get_frozen_credentials()
    except ModuleNotFoundError:
        return None
    except Exception as error:  # Its text may repeat what a credential process has printed.
        name = type(error).__name__
        return f"botocore cannot get credentials ({name}); `aws sts get-caller-identity` says why"
    return frozen.access_key, frozen.secret_key, frozen.token or ""
