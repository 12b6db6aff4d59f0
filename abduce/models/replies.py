"""Replies as the cache keeps them: by their tokens, and apart from the limit that was sent."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from dspy.lm15 import Request

from abduce.cache import cache_dir, digest, open_store
from abduce.errors import InputError
from abduce.models.dialects import Tokens
from abduce.models.profile import Profile

VERSION = 2
"""Of an entry. One of version 1 is a single reply with its price, under a key with its limit."""


@dataclass(frozen=True)
class Reply:
    text: str
    finish: str
    """stop, length or content_filter."""
    tokens: Tokens
    seconds: float
    limit: int | None
    """The max_tokens that was sent."""
    reported_usd: float = 0.0
    """What was billed, where the tokens do not tell: OpenRouter's figure, or a flex call's that was
    served at the usual price."""
    category: str = ""
    """Of a refusal."""
    continuation: str = ""
    """With this, Gemini goes on with a reply that it has paused."""
    origin: str = ""
    """For a reply from an entry of version 1, the identity that its model had then."""

    @property
    def is_counted(self) -> bool:
        """Whether the provider gave its usage."""
        is_empty = not (self.text or self.finish == "length")
        return bool(self.tokens.input and (self.tokens.output or is_empty))

    def serves(self, limit: int | None) -> bool:
        """Whether this could have been the reply under `limit`."""
        if limit == self.limit:
            return True
        if self.finish == "length":
            return bool(limit) and (limit or 0) <= (self.limit or self.tokens.output)
        return limit is None or self.tokens.output <= limit

    def cost(self, profile: Profile, input_bound: int) -> float:
        """At the profile's prices, which may not be those that it was bought at."""
        if self.reported_usd and not profile.config.price:
            return self.reported_usd
        if self.is_counted:
            return profile.prices.cost(self.tokens)
        # Unreported is not free.
        return profile.prices.most(input_bound, self.limit or profile.max_tokens or 0)

    def followed_by(self, rest: "Reply") -> "Reply":
        tokens = Tokens(*map(sum, zip(self.tokens, rest.tokens, strict=True)))
        text, seconds = self.text + rest.text, self.seconds + rest.seconds
        return replace(rest, text=text, tokens=tokens, seconds=seconds)


class Call:
    """One sample of one request, and its place in the cache."""

    def __init__(self, profile: Profile, request: Request, sample: Any) -> None:
        self.profile, self.request = profile, request
        self._name: tuple[Any, ...] = _content(request), sample
        if profile.is_greedy(request):
            self._name += ("greedy",)
        self.key = digest(profile.reply_identity, profile.effort, *self._name)
        self.input_bound = profile.input_bound(request)

    def key_of_version_1(self, identity: str) -> str:
        return digest(identity, *self._name)


class Replies:
    def __init__(self) -> None:
        self.store = open_store(cache_dir() / "replies")

    def find(self, call: Call) -> Reply | None:
        """The oldest reply that serves the call."""
        profile, kept = call.profile, self.all_of(call.key)
        # Version 0.1 would have used its own reply, whatever the defaults have become since.
        own = next((reply for reply in kept if reply.origin == profile.identity), None)
        serving = [reply for reply in kept if reply.serves(profile.max_tokens)]
        return own or next(iter(serving), None) or self._migrated(call)

    def all_of(self, key: str) -> list[Reply]:
        entry = self.store.get(key) or {"replies": []}
        return [Reply(**item | {"tokens": Tokens(*item["tokens"])}) for item in entry["replies"]]

    def add(self, key: str, reply: Reply) -> None:
        """It takes the place of a paused reply, which is its own beginning."""

        def added(entry: Any) -> Any:
            kept = [item for item in (entry or {}).get("replies", []) if not item["continuation"]]
            new = asdict(reply) | {"tokens": [*reply.tokens]}
            return {"version": VERSION, "replies": kept if new in kept else [*kept, new]}

        self.store.update(key, added)

    def _migrated(self, call: Call) -> Reply | None:
        """A reply that version 0.1 bought under this limit, the config's or its default."""
        profile = call.profile
        limits = [profile.config.max_tokens, profile.endpoint.config.max_tokens]
        # A model that was free then may have been given a price since.
        for limit in dict.fromkeys([*filter(None, limits), profile.first_default_limit, None]):
            identity = profile.identity_at(limit)
            if not (entry := self.store.get(call.key_of_version_1(identity))):
                continue
            tokens = _tokens_of_version_1(entry, profile)
            reply = Reply(entry["text"], entry["finish"], tokens, entry["seconds"], limit)
            reported = entry["cost_usd"] if profile.endpoint.provider == "openrouter" else 0.0
            reply = replace(reply, origin=identity, reported_usd=reported)
            has_same_effort = bool(profile.config.reasoning_effort or not profile.effort)
            if has_same_effort:
                self.add(call.key, reply)
            if identity == profile.identity or (
                has_same_effort and reply.serves(profile.max_tokens)
            ):
                return reply
        return None


def _tokens_of_version_1(entry: dict[str, Any], profile: Profile) -> Tokens:
    """It kept no count of cached input, but its price shows that, if the rates are the same."""
    plain = Tokens(entry["input_tokens"], entry["output_tokens"])
    prices = replace(profile.prices, share=1.0)
    for field in ("cache_read", "cache_write"):
        if most := prices.cost(plain._replace(**{field: plain.input})) - prices.cost(plain):
            share = (entry["cost_usd"] - prices.cost(plain)) / most
            if 0 < share <= 1:
                return plain._replace(**{field: round(share * plain.input)})
    return plain


def _content(request: Request) -> list[Any]:
    """The request in our own terms, so that cache keys outlive changes to DSPy's types."""
    turns = [[message.role, *map(_part, message.parts)] for message in request.messages]
    return [request.system, *turns]


def _part(part: Any) -> str:
    if part.type == "text":
        return str(part.text)
    if part.type == "image" and part.data:
        return str(part.data)
    raise InputError("a metered model takes only text and inline pictures, whose cost it can bound")
