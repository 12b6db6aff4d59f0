"""Token counts without a tokenizer."""

import re

_CAUTIOUS = re.compile(r"[A-Za-z]{1,6}| {2,8}|[^A-Za-z ]| (?=\d)")
_FEWEST = re.compile(r"\d{1,3}|[^\W\d]+")
_SMALLEST_CUT = 1023


def estimate_tokens(text: str) -> int:
    """A cautious count, for fitting a context: every digit and sign is a token of its own."""
    return len(_CAUTIOUS.findall(text))


def was_cut_by_ollama(texts: list[str], tokens_read: int) -> bool:
    """Ollama drops the start of a long prompt, and only its count of tokens read shows it.

    By version, it keeps the whole context, one token less, or half and two or three more.
    """
    if tokens_read < _SMALLEST_CUT:
        return False
    text = "\n".join(texts)
    at_a_limit = any((tokens_read - extra).bit_count() == 1 for extra in (-1, 0, 2, 3))
    if at_a_limit and estimate_tokens(text) > 1.5 * tokens_read:
        return True
    return len(_FEWEST.findall(text)) > 1.1 * tokens_read
