"""What a model's replies show about its token limit: that it is ignored, or that it is too low."""

import threading

from abduce.errors import ProviderError
from abduce.models.profile import Profile
from abduce.models.replies import Reply

RUNAWAY_TOKENS = 128_000
"""How far past its limit a reply is assumed to be able to run."""
TRUNCATIONS_TO_STOP = 4
TRUNCATED_SHARE_TO_STOP = 0.5
TRUNCATED_SHARE_TO_STOP_IF_FREE = 0.9
_KEEP_TO_THE_LIMIT = ("openai", "openai-chat", "anthropic", "gemini")


class Overruns:
    """Keeps room in the budget in case a server ignores the limit.

    A call is sent only if those in flight could all run away and still fit, so the cap can be
    passed by the last one alone. Each reply within the limit halves that room, and a reply that
    was cut at the limit shows that none is needed. A reply past the limit restores it for good.
    """

    def __init__(self, profile: Profile) -> None:
        endpoint = profile.endpoint
        self._ignores_limit = "grok" in endpoint.model.lower()  # it does not cover xAI's reasoning
        is_known = endpoint.is_home and endpoint.provider in _KEEP_TO_THE_LIMIT
        is_known &= not profile.users_lm or profile.users_lm.has_stock_engine
        self._doubt = 0.0 if is_known else 1.0
        self._prices = profile.prices
        self._guard = threading.Lock()
        self.largest_usd = 0.0
        """The most by which a reply has cost more than was reserved."""

    def margin_usd(self) -> float:
        runaway = self._prices.most(0, RUNAWAY_TOKENS)
        return max(runaway, self.largest_usd) if self._ignores_limit else runaway * self._doubt

    def note(self, reply: Reply, paid: float, most: float) -> None:
        with self._guard:
            self.largest_usd = max(self.largest_usd, paid - most)
            self._ignores_limit |= paid > most and reply.tokens.output > (reply.limit or 0)
            was_cut = reply.tokens.output == reply.limit
            self._doubt = 0.0 if was_cut else self._doubt / 2


class Truncations:
    """Counts the replies to tasks, to stop a job that mostly buys useless ones."""

    def __init__(self) -> None:
        self._replies = self._cut = 0
        self._guard = threading.Lock()

    def note(self, profile: Profile, reply: Reply) -> None:
        is_cut = reply.finish == "length"
        # An older reply that was cut at a lower limit says nothing of this limit.
        if profile.kind and (not is_cut or reply.serves(profile.max_tokens)):
            with self._guard:
                self._replies += 1
                self._cut += is_cut

    def check(self, profile: Profile) -> None:
        share = TRUNCATED_SHARE_TO_STOP_IF_FREE if profile.is_free else TRUNCATED_SHARE_TO_STOP
        if (
            not profile.kind
            or self._cut < TRUNCATIONS_TO_STOP
            or self._cut <= share * self._replies
        ):
            return
        limit = profile.max_tokens
        if not limit:
            where, change = "by its server", "Give the server a larger context"
        elif limit >= (profile.facts.get("max_output_tokens") or limit + 1):
            where, change = f"at {limit:,} tokens, its ceiling", "Choose another model"
        else:
            where, change = f"at {limit:,} tokens", "Raise --max-tokens (max_tokens in the config)"
        raise ProviderError(
            f"{self._cut} of {self._replies} replies of {profile.name} were truncated {where}. "
            f"{change}, or lower --effort. A higher limit buys no finished reply again"
        )
