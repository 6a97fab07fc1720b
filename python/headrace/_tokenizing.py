"""Text to tokens, through a Hugging Face tokenizer."""

import copy
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _arguments
from ._errors import ArgumentError, ArgumentTypeError, ColumnError, DataError
from ._transform import CLASSES, Transform


class _Encoder:
    """A tokenizer that does not pad. From version 1 on, tokenizers are compiled and then fixed."""

    def __init__(self, name: str, tokenizer: Any, max_length: int | None = None) -> None:
        given = getattr(tokenizer, "backend_tokenizer", tokenizer)
        self.backend = given.compile() if hasattr(given, "compile") else copy.deepcopy(given)
        if not hasattr(self.backend, "encode_batch"):
            raise ArgumentTypeError(
                f"{name}: it takes a tokenizers.Tokenizer or a fast tokenizer of transformers, not "
                f"{type(tokenizer).__name__}"
            )
        self._options: dict[str, Any] = {}
        self._compiled = not hasattr(self.backend, "no_padding")
        if self._compiled:
            self._options["padding"] = None
            if max_length is not None:
                self._options["truncation"] = sys.modules["tokenizers"].Truncation(max_length)
        else:
            self.backend.no_padding()
            if max_length is not None:
                self.backend.enable_truncation(max_length)

    def __call__(self, texts: list[Any], add_special_tokens: bool = True) -> Any:
        # The quick one leaves out the offsets into the text.
        encode = getattr(self.backend, "encode_batch_fast", self.backend.encode_batch)
        return encode(texts, add_special_tokens=add_special_tokens, **self._options)

    def arrays(self, encodings: Any, name: str) -> list[Any]:
        if self._compiled:
            return [np.from_dlpack(getattr(each, f"{name}_dlpack")).copy() for each in encodings]
        return [np.array(getattr(each, name), np.int64) for each in encodings]

    def special_ids(self) -> set[int]:
        backend = self.backend
        added = backend.added_tokens if self._compiled else backend.get_added_tokens_decoder()
        # Those that it puts around a text need not be marked as special.
        return {number for number, token in added.items() if token.special} | {*self([""])[0].ids}


class Tokenize:
    """Replaces a column of text with the list "input_ids", a batch at a time. It never pads.

    Args:
        tokenizer: A `tokenizers.Tokenizer`, or a fast tokenizer of transformers. It is copied.
        column: The text, or two columns for pairs, which also give "token_type_ids". None takes
            the only column of text.
        max_length: Longer rows are cut to this. None leaves that to the tokenizer's own setting.
        add_special_tokens: Whether to add such as [CLS] and [SEP].
        output: The name of the new column.
    """

    def __init__(
        self,
        tokenizer: Any,
        column: str | Sequence[str] | None = None,
        max_length: int | None = None,
        add_special_tokens: bool = True,
        output: str = "input_ids",
    ) -> None:
        if max_length is not None:
            max_length = _arguments.integer("Tokenize: max_length", max_length, 1)
        self._encoder = _Encoder("Tokenize", tokenizer, max_length)
        self._columns = [column] if isinstance(column, str) else list(column or ())
        if len(self._columns) > 2:
            raise ArgumentError(f"Tokenize: column must be one name or two, not {column!r}")
        self._add_special_tokens = bool(add_special_tokens)
        self._output = output

    def _bound(self, texts: list[str] | None, column: str | None) -> "Tokenize":
        """`texts` are the columns of text, if known. In the list of a `column`, it replaces it."""
        bound = copy.copy(self)
        if column is not None:
            bound._columns, bound._output = [column], column
        elif not self._columns and texts is not None:
            bound._columns = ["text"] if "text" in texts else texts
            if len(bound._columns) != 1:
                raise ArgumentError(f"Tokenize: pass column, since those of text are {texts}")
        for name in set(bound._columns) - set(bound._columns if texts is None else texts):
            raise ColumnError(f"Tokenize: there is no column of text named {name!r}")
        return bound

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        names = self._columns or ["text"]
        for name in names:
            if not all(isinstance(text, str) for text in batch[name]):
                raise DataError(f"Tokenize: a row of {name!r} is missing, or is not text")
        texts = [batch[name] for name in names]
        inputs = texts[0] if len(texts) == 1 else list(zip(*texts, strict=True))
        encodings = self._encoder(inputs, self._add_special_tokens)
        result = {name: value for name, value in batch.items() if name not in names}
        result[self._output] = self._encoder.arrays(encodings, "ids")
        if len(texts) == 2:
            result["token_type_ids"] = self._encoder.arrays(encodings, "type_ids")
        return result


def masking_for(tokenizer: Any, **options: Any) -> Transform:
    """Takes the mask token, the size of the vocabulary and the special tokens from a tokenizer."""
    encoder = _Encoder("MaskTokens", tokenizer)
    backend = encoder.backend
    names = (str(getattr(tokenizer, "mask_token", "")), "[MASK]", "<mask>")
    masks = [each for each in map(backend.token_to_id, names) if each is not None]
    if not masks and "mask_token_id" not in options:
        raise ArgumentError("MaskTokens: the tokenizer has no mask token; pass mask_token_id")
    special = encoder.special_ids().union(getattr(tokenizer, "all_special_ids", ()))
    found = {
        "mask_token_id": masks[0] if masks else None,
        "vocab_size": backend.get_vocab_size(),
        "special_ids": sorted(special),
    }
    return CLASSES["MaskTokens"](**{**found, **options})
