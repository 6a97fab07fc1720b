"""A small tokenizer."""

import tokenizers

SPECIAL = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = [f"wörd{i}" for i in range(95)]


def word_tokenizer():
    vocabulary = {word: i for i, word in enumerate(SPECIAL + WORDS)}
    made = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "[UNK]"))
    made.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    made.add_special_tokens(SPECIAL)
    single = [{"ids": [2]}, {"seq": "A"}, {"ids": [3]}]
    second = [{"seq": "B", "type_id": 1}, {"ids": [3], "type_id": 1}]
    made.post_processor = tokenizers.processors.TemplateProcessing(single, single + second)
    return made
