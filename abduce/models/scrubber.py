"""Keeps keys out of what a server says, since some echo them."""

from collections.abc import Iterable

MAX_QUOTED_CHARACTERS = 300
MIN_SECRET_LENGTH = 8
"""Shorter keys are placeholders such as "ollama", which a reply may hold by chance."""


class Scrubber:
    def __init__(self, secrets: Iterable[str]) -> None:
        long_enough = (secret for secret in secrets if len(secret) >= MIN_SECRET_LENGTH)
        self._secrets = sorted(long_enough, key=len, reverse=True)

    def scrubbed(self, text: str) -> str:
        """Without keys, and without broken surrogate pairs."""
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def quoted(self, said: object) -> str:
        """Short and on one line, for an error's message."""
        # DSPy's hint on a timeout names a setting of its own.
        text = self.scrubbed(str(said)).partition("; this is lm15")[0]
        return " ".join(text.strip()[:MAX_QUOTED_CHARACTERS].split())
