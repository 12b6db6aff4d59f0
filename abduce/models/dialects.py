"""Reads replies in the four wire formats, whether streamed or whole.

DSPy builds the requests, but its readers cannot be trusted with a cache and a budget: they take
some cut or failed streams for whole replies, and drop usage that arrives in the first event.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Frame = dict[str, Any]
"""One event of a stream, or a whole body."""


class Tokens(NamedTuple):
    input: int = 0
    """Cached ones included."""
    output: int = 0
    """Reasoning included."""
    cache_read: int = 0
    cache_write: int = 0


@dataclass
class Reading:
    """What the frames have said so far. A reply is whole only once it has a `finish`."""

    pieces: list[str] = field(default_factory=list)
    finish: str | None = None
    """stop, length or content_filter. No tool is offered, so a call to one is only a stop."""
    refused: bool = False
    category: Any = None
    """Of a refusal."""
    continuation: Any = None
    usage: Frame = field(default_factory=dict)
    error: Any = None


class Dialect(NamedTuple):
    read: Callable[[Frame, Reading], None]
    tokens: Callable[[Frame], Tokens]
    is_output: Callable[[Frame], bool]
    """Whether a frame shows that the model has written or thought, and so that it bills."""


def at(data: Any, *path: str | int) -> Any:
    """`data[path[0]][path[1]]...`, or None where that leads nowhere."""
    try:
        for step in path:
            data = data[step]
    except (LookupError, TypeError):
        return None
    return data


def _count(usage: Frame, *path: str) -> int:
    value = at(usage, *path)
    return int(value) if isinstance(value, int | float) and 0 < value < 2**40 else 0


def _texts(blocks: Any, kind: str) -> list[str]:
    return [block["text"] for block in blocks or [] if at(block, "type") == kind]


_CHAT_FAILURES = ("error", "abort", "insufficient_system_resource")  # OpenRouter, vLLM, DeepSeek


def _read_chat(frame: Frame, reading: Reading) -> None:
    choice = at(frame, "choices", 0)
    message = at(choice, "delta") or at(choice, "message")
    content, finish = at(message, "content"), at(choice, "finish_reason")
    reading.pieces += [content] if isinstance(content, str) else _texts(content, "text")
    reading.refused |= bool(at(message, "refusal"))
    reading.usage |= frame.get("usage") or {}
    if frame.get("object") == "error":  # older vLLM
        reading.error = frame
    elif finish in _CHAT_FAILURES or at(choice, "error"):
        reading.error = at(choice, "error") or f"the reply ended with {finish!r}"
    elif finish:
        reading.finish = finish if finish in ("length", "content_filter") else "stop"


def _is_chat_output(frame: Frame) -> bool:
    message = at(frame, "choices", 0, "delta") or at(frame, "choices", 0, "message") or {}
    has_content = any(value for name, value in message.items() if name != "role")
    return has_content or _count(frame, "usage", "completion_tokens") > 0


def _chat_tokens(usage: Frame) -> Tokens:
    prompt, completion = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
    reasoning = _count(usage, "completion_tokens_details", "reasoning_tokens")
    # Some servers count reasoning apart from the completion, or only in the total.
    completion += reasoning if reasoning > completion else 0
    return Tokens(
        prompt,
        max(completion, _count(usage, "total_tokens") - prompt),
        _count(usage, "prompt_tokens_details", "cached_tokens"),
        _count(usage, "prompt_tokens_details", "cache_write_tokens"),
    )


def _read_responses(frame: Frame, reading: Reading) -> None:
    kind = frame.get("type")
    if kind == "response.output_text.delta":
        reading.pieces.append(frame["delta"])
    elif kind == "error":
        reading.error = frame
    response = frame.get("response") if kind else frame
    status = at(response, "status") or str(kind).removeprefix("response.")
    if status in ("failed", "cancelled"):
        reading.error = at(response, "error") or f"the response was {status}"
    elif status in ("completed", "incomplete"):
        output = at(response, "output") or []
        messages = [item["content"] or [] for item in output if at(item, "type") == "message"]
        if messages:
            texts = ("".join(_texts(content, "output_text")) for content in messages)
            reading.pieces = ["\n\n".join(texts)]
        filtered = at(response, "incomplete_details", "reason") == "content_filter"
        parts = [part for content in messages for part in content]
        reading.refused = filtered or any(at(part, "type") == "refusal" for part in parts)
        reading.finish = "stop" if status == "completed" else "length"
        reading.usage = at(response, "usage") or {}


def _is_responses_output(frame: Frame) -> bool:
    """Events on the response as a whole, such as response.created, carry it. The rest are parts."""
    response = frame.get("response") or frame
    is_part = str(frame.get("type")).startswith("response.") and "response" not in frame
    is_part &= frame.get("type") not in ("response.created", "response.in_progress")
    return is_part or bool(at(response, "output")) or _count(response, "usage", "output_tokens") > 0


def _responses_tokens(usage: Frame) -> Tokens:
    return Tokens(
        _count(usage, "input_tokens"),
        _count(usage, "output_tokens"),
        _count(usage, "input_tokens_details", "cached_tokens"),
        _count(usage, "input_tokens_details", "cache_write_tokens"),
    )


_ANTHROPIC_FINISHES = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}


def _read_anthropic(frame: Frame, reading: Reading) -> None:
    reading.pieces += _texts(frame.get("content") or [frame.get("content_block")], "text")
    reading.pieces += _texts([frame.get("delta")], "text_delta")
    # The first event counts the input. The last counts the output, and may leave the rest null.
    if opening := at(frame, "message", "usage"):
        reading.usage = opening | {"output_tokens": None}
    reading.usage |= {name: count for name, count in (frame.get("usage") or {}).items() if count}
    if reason := frame.get("stop_reason") or at(frame, "delta", "stop_reason"):
        reading.finish = _ANTHROPIC_FINISHES.get(reason, "stop")
        reading.category = at(frame.get("delta") or frame, "stop_details", "category")


def _is_anthropic_output(frame: Frame) -> bool:
    return str(frame.get("type")).startswith("content_block") or bool(frame.get("content"))


def _anthropic_tokens(usage: Frame) -> Tokens:
    read = _count(usage, "cache_read_input_tokens")
    written = _count(usage, "cache_creation_input_tokens")
    fresh = _count(usage, "input_tokens")
    return Tokens(fresh + read + written, _count(usage, "output_tokens"), read, written)


_GEMINI_FINISHES = {
    "MAX_TOKENS": "length",
    "CONTINUATION": "length",
    **dict.fromkeys(["STOP", "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"], "stop"),
    **dict.fromkeys(
        ["SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"],
        "content_filter",
    ),
}


def _read_gemini(frame: Frame, reading: Reading) -> None:
    candidate = at(frame, "candidates", 0)
    parts = at(candidate, "content", "parts") or []
    reading.pieces += [part.get("text", "") for part in parts if not part.get("thought")]
    reading.usage |= frame.get("usageMetadata") or {}
    reason = at(candidate, "finishReason")
    if blocked := at(frame, "promptFeedback", "blockReason"):
        reading.finish, reading.category = "content_filter", blocked
    elif reason in _GEMINI_FINISHES:
        reading.finish = _GEMINI_FINISHES[reason]
        reading.category = reason if reading.finish == "content_filter" else None
        reading.continuation = reason == "CONTINUATION" and at(candidate, "continuationToken")
    elif reason not in (None, "FINISH_REASON_UNSPECIFIED"):
        reading.error = f"the reply ended with {reason!r}"


def _is_gemini_output(frame: Frame) -> bool:
    parts = at(frame, "candidates", 0, "content", "parts") or []
    has_content = any(any(part.values()) for part in parts)
    return has_content or _gemini_tokens(frame.get("usageMetadata") or {}).output > 0


def _gemini_tokens(usage: Frame) -> Tokens:
    return Tokens(
        _count(usage, "promptTokenCount"),
        _count(usage, "candidatesTokenCount") + _count(usage, "thoughtsTokenCount"),
        _count(usage, "cachedContentTokenCount"),
    )


DIALECTS = {
    "openai-chat": Dialect(_read_chat, _chat_tokens, _is_chat_output),
    "openai-responses": Dialect(_read_responses, _responses_tokens, _is_responses_output),
    "anthropic": Dialect(_read_anthropic, _anthropic_tokens, _is_anthropic_output),
    "gemini": Dialect(_read_gemini, _gemini_tokens, _is_gemini_output),
}
"""By the names that DSPy's provider registry gives them."""
