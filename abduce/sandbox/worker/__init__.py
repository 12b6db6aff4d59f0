"""The code inside the server and its forks, and the constants that both ends share.

The server imports this folder as a top-level package: use relative imports and the standard
library only. Whatever it imports delays the first answer.
"""

from collections.abc import Callable

Layer = Callable[[], object]
"""Puts the calling process under one restriction, or raises `OSError`."""

STOP = b"s"
STOP_AND_REPORT = b"r"
OUT_OF_MEMORY = 112
"""The exit status of a program that reached the memory limit."""
MAX_BATCH = 1024
MAX_ERROR = 600
