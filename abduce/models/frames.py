"""A response's body as JSON frames, whether it is an event stream or one document."""

import json
import time
from collections.abc import Iterable, Iterator
from itertools import chain

from abduce.dspy_private import LineSplitter, parse_sse
from abduce.models.dialects import Frame

MAX_FRAME_BYTES = 16 * 2**20


class Overlong(Exception):
    """More than any reply that could be used."""


class Stalled(Exception):
    """The connection is kept alive, but no output comes."""


class Frames:
    """Goes by the body, since some servers ignore `stream` or mislabel what they send."""

    def __init__(self, chunks: Iterable[bytes], timeout: float) -> None:
        self._chunks = chunks
        self._timeout = timeout
        self._last_progress = time.monotonic()
        self._unframed = 0
        self.ended = False
        """Whether the server marked the end, rather than only falling silent."""

    def __iter__(self) -> Iterator[Frame]:
        """Raises `ValueError` for what is not JSON, `Overlong` and `Stalled`."""
        lines = LineSplitter.iterate(self._limited())
        first = next((line for line in lines if line.strip()), b"")
        if first.lstrip().startswith((b"{", b"[")):
            document = json.loads(b"".join([first, *lines]))
            self.ended = True
            yield from document if isinstance(document, list) else [document]
            return
        for event in parse_sse(chain([first], lines)):
            if event.data.strip() == "[DONE]":
                self.ended = True
            elif event.data:
                self._unframed = 0
                yield json.loads(event.data)

    def note_progress(self) -> None:
        self._last_progress = time.monotonic()

    def text(self) -> str:
        return b"".join(self._limited()).decode(errors="replace")

    def _limited(self) -> Iterator[bytes]:
        for chunk in self._chunks:
            self._unframed += len(chunk)
            if self._unframed > MAX_FRAME_BYTES:
                # An event stream's comments start with a colon.
                is_idle = not chunk.strip() or b"\n:" in chunk
                raise Stalled("it sent only keep-alives") if is_idle else Overlong
            yield chunk
            if time.monotonic() - self._last_progress > self._timeout:
                raise Stalled(f"it sent only keep-alives for {self._timeout:g} s")
