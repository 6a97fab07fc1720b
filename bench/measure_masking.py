"""Times the masking and padding of stored tokens, on one thread. run_transforms.py starts it."""

import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from measure_transforms import best_seconds

BATCH_SIZE, VOCABULARY, MASK, SPECIAL = 64, 30_522, 4, range(5)


def with_headrace(rows: list[Any]) -> Callable[[], Any]:
    import headrace as hr
    from headrace import transforms as T

    steps = [T.MaskTokens(MASK, VOCABULARY, SPECIAL), T.PadBatch()]
    dataset = hr.from_arrays(input_ids=rows)
    loader = hr.Loader(dataset, BATCH_SIZE, batch_transform=steps, framework="torch", threads=1)
    return lambda: [None for _ in loader]


def with_collator(rows: list[Any], tensors: str, form: str) -> Callable[[], Any]:
    """`form` is "dicts", which come with the mask of their special tokens, or bare "arrays"."""
    import tokenizers
    import torch
    import transformers

    torch.set_num_threads(1)
    names = {f"{kind}_token": f"[{kind}]" for kind in ("pad", "unk", "cls", "sep", "mask")}
    words = [*names.values(), *map(str, range(len(names), VOCABULARY))]
    model = tokenizers.models.WordLevel({word: i for i, word in enumerate(words)}, "[unk]")
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer(model), **names
    )
    collator = transformers.DataCollatorForLanguageModeling(tokenizer, return_tensors=tensors)
    if form == "dicts":
        rows = [
            {"input_ids": r.tolist(), "special_tokens_mask": (1 * (r < 5)).tolist()} for r in rows
        ]
    elif tensors == "pt":
        rows = [torch.from_numpy(row) for row in rows]
    return lambda: [
        collator(rows[i : i + BATCH_SIZE]) and None for i in range(0, len(rows), BATCH_SIZE)
    ]


def main(name: str, longest: str, setting: str) -> None:
    rng = np.random.default_rng(0)
    lengths = rng.integers(int(longest) // 8, int(longest) - 1, 100 * BATCH_SIZE)
    rows = [np.r_[2, rng.integers(5, VOCABULARY, length), 3] for length in lengths]
    run = {"headrace": with_headrace, "collator": with_collator}[name](rows, **json.loads(setting))
    print(json.dumps({"rows": len(rows) / best_seconds(run)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
