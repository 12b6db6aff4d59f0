"""Token counts without a tokenizer."""

import re

from dspy.lm15 import Request

FRAMING_TOKENS = 64
"""Per message: more than any chat template adds."""
PICTURE_TOKENS = 16_384
"""The most that Qwen's models count for a picture. Hosted models count fewer, but for one."""
GPT_4O_MINI_PICTURE_TOKENS = 50_000
"""It counts 2,833 and up to eight tiles of 5,667."""

_CAUTIOUS = re.compile(r"[A-Za-z]{1,6}| {2,8}|[^A-Za-z ]| (?=\d)")
_FEWEST = re.compile(r"\d{1,3}|[^\W\d]+")
_SMALLEST_CUT = 1023


def texts_of(request: Request) -> list[str]:
    parts = [part for message in request.messages for part in message.parts]
    return [request.system or "", *(part.text for part in parts if part.type == "text")]


def most_input_tokens(request: Request, model: str) -> int:
    """No tokenizer makes more than one token of a byte."""
    pictures = sum(part.type != "text" for turn in request.messages for part in turn.parts)
    each = GPT_4O_MINI_PICTURE_TOKENS if "4o-mini" in model else PICTURE_TOKENS
    framing = FRAMING_TOKENS * (len(request.messages) + 1)
    return framing + len("".join(texts_of(request)).encode()) + pictures * each


def estimate_tokens(text: str) -> int:
    """A cautious count, for fitting a context: every digit and sign is a token of its own."""
    return len(_CAUTIOUS.findall(text))


def was_cut_by_ollama(texts: list[str], tokens_read: int) -> bool:
    """Ollama drops the start of a long prompt, and only its count of tokens read shows it.

    By version, it keeps the whole context, one token less, or half and two or three more. Of a
    chat it drops whole turns, which can leave any number.
    """
    is_chat = len(texts) > 2
    if tokens_read < _SMALLEST_CUT and not (is_chat and tokens_read):
        return False
    text = "\n".join(texts)
    at_a_limit = tokens_read >= _SMALLEST_CUT and any(
        (tokens_read - extra).bit_count() == 1 for extra in (-1, 0, 2, 3)
    )
    if at_a_limit and estimate_tokens(text) > 1.5 * tokens_read:
        return True
    return len(_FEWEST.findall(text)) > 1.1 * tokens_read
