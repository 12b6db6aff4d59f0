"""The three batch APIs behind one interface.

DSPy has clients for them, but they name requests by position, which cannot tell one batch from
another, and they parse replies with the readers that `dialects` explains we cannot use.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from dspy.lm15 import Message, Request

from abduce.dspy_private import multipart_form_body
from abduce.models.dialects import Frame, at
from abduce.models.profile import Profile
from abduce.models.wire import Wire, message_for

TIMEOUT_SECONDS = 300
"""No model thinks while we wait, and a laptop that slept may hold a dead connection."""
CLOCK_SLACK_SECONDS = 3600
"""How far this machine's clock may be ahead of the provider's."""
# Gemini gives a failed request the code of a gRPC status.
_HTTP_STATUS_OF_GRPC = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 11: 400, 16: 401}


class Outcome(NamedTuple):
    """Of one request: the body of its reply, or an error and its HTTP status if that is known."""

    body: Frame | None = None
    error: Any = None
    status: int = 200


@dataclass
class Ended:
    state: str
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    error: Any = None
    """Why the batch as a whole was refused."""

    @property
    def may_have_billed_the_rest(self) -> bool:
        """Whether a request with no outcome may have run."""
        return self.state not in ("expired", "failed")


class Undecided(Exception):
    """A batch that is still running may be the one that is sought."""


class BatchApi(ABC):
    """Its methods raise what `Wire` does, and `wire.MALFORMED` for an answer of the wrong shape."""

    def __init__(self, profile: Profile) -> None:
        self.wire = Wire(profile)
        self._endpoint = profile.endpoint
        self._key = profile.key()
        self._base = self._endpoint.base_url or self._endpoint.home or ""
        # It has the provider's headers, and the path of an ordinary request.
        sample = Request(self._endpoint.model, (Message.user("."),))
        self._template = message_for(profile, sample, self._key, stream=False)

    def body(self, profile: Profile, request: Request) -> Frame:
        """That of an ordinary request, less what a batch decides itself."""
        body = json.loads(message_for(profile, request, self._key, stream=False).body)
        left_out = ("stream", "service_tier", "serviceTier")
        return {name: value for name, value in body.items() if name not in left_out}

    @abstractmethod
    def submit(self, label: str, bodies: dict[str, Frame]) -> str:
        """The provider's id for a new batch of requests, which are given by their names."""

    @abstractmethod
    def ended(self, id: str) -> Ended | None:
        """None while it runs."""

    @abstractmethod
    def find(self, label: str, size: int, since: float) -> str | None:
        """The id of a batch whose submission got no answer; None if it never arrived."""

    def _fetch(self, path: str, data: bytes | None = None, content_type: str = "") -> bytes:
        headers = [pair for pair in self._template.headers if pair[0].lower() != "content-type"]
        headers += [("content-type", content_type or "application/json")] if data else []
        method, url = "POST" if data else "GET", f"{self._base}/{path}"
        message = replace(self._template, method=method, url=url, headers=headers, body=data or b"")
        with self.wire.opened(replace(message, read_timeout=TIMEOUT_SECONDS)) as response:
            return b"".join(response)

    def _json(self, path: str, body: Frame | None = None) -> Any:
        return json.loads(self._fetch(path, json.dumps(body).encode() if body else None))

    def _lines(self, path: str) -> list[Any]:
        return [json.loads(line) for line in self._fetch(path).splitlines() if line.strip()]

    def _listed(self, path: str, cursor: str) -> Iterator[Any]:
        """Newest first, as OpenAI and Anthropic page."""
        page = self._json(f"{path}?limit=100")
        yield from page["data"]
        while page.get("has_more") and page["data"]:
            page = self._json(f"{path}?limit=100&{urlencode({cursor: page['data'][-1]['id']})}")
            yield from page["data"]


class OpenAI(BatchApi):
    def submit(self, label: str, bodies: dict[str, Frame]) -> str:
        url = "/v1" + self._template.url.removeprefix(self._base)
        lines = [
            json.dumps({"custom_id": name, "method": "POST", "url": url, "body": body}) + "\n"
            for name, body in bodies.items()
        ]
        file = "file", f"{label}.jsonl", "application/jsonl", "".join(lines).encode()
        content_type, form = multipart_form_body(fields=[("purpose", "batch")], files=[file])
        batch = {
            "input_file_id": json.loads(self._fetch("files", form, content_type))["id"],
            "endpoint": url,
            "completion_window": "24h",
            "metadata": {"abduce": label},
        }
        return str(self._json("batches", batch)["id"])

    def ended(self, id: str) -> Ended | None:
        batch = self._json(f"batches/{quote(id)}")
        if batch["status"] not in ("completed", "expired", "cancelled", "failed"):
            return None
        ended = Ended(batch["status"])
        if ended.state == "failed":
            ended.error = at(batch, "errors", "data", 0)
        for file in filter(None, [batch.get("error_file_id"), batch.get("output_file_id")]):
            for line in self._lines(f"files/{quote(file)}/content"):
                status, body = at(line, "response", "status_code"), at(line, "response", "body")
                failure = Outcome(None, line.get("error") or at(body, "error"), status or 200)
                ended.outcomes[line["custom_id"]] = Outcome(body) if status == 200 else failure
        return ended

    def find(self, label: str, size: int, since: float) -> str | None:
        for batch in self._listed("batches", "after"):
            if at(batch, "metadata", "abduce") == label:
                return str(batch["id"])
            if batch["created_at"] < since - CLOCK_SLACK_SECONDS:
                break
        return None


class Anthropic(BatchApi):
    def submit(self, label: str, bodies: dict[str, Frame]) -> str:
        requests = [{"custom_id": name, "params": body} for name, body in bodies.items()]
        return str(self._json("messages/batches", {"requests": requests})["id"])

    def ended(self, id: str) -> Ended | None:
        batch = self._json(f"messages/batches/{quote(id)}")
        if batch["processing_status"] != "ended":
            return None
        # The key follows no address but the model's own.
        usual, given = f"messages/batches/{quote(id)}/results", batch.get("results_url") or ""
        path = given.removeprefix(f"{self._base}/") if given.startswith(f"{self._base}/") else usual
        ended = Ended("completed")
        for line in self._lines(path):
            result = line["result"]
            error = at(result, "error", "error") or f"its request was {result['type']}"
            ended.outcomes[line["custom_id"]] = Outcome(result.get("message"), error)
        return ended

    def find(self, label: str, size: int, since: float) -> str | None:
        """Anthropic keeps no label, so a batch is known only by its results' names."""
        is_any_running = False
        for batch in self._listed("messages/batches", "after_id"):
            created = datetime.fromisoformat(batch["created_at"]).timestamp()
            if created < since - CLOCK_SLACK_SECONDS:
                break
            if sum(batch["request_counts"].values()) == size:
                ended = self.ended(batch["id"])
                if ended and any(name.startswith(label) for name in ended.outcomes):
                    return str(batch["id"])
                is_any_running |= not ended
        if is_any_running:
            raise Undecided
        return None


class Gemini(BatchApi):
    def submit(self, label: str, bodies: dict[str, Frame]) -> str:
        requests = [{"request": body, "metadata": {"key": name}} for name, body in bodies.items()]
        batch = {"displayName": label, "inputConfig": {"requests": {"requests": requests}}}
        model = self._template.url.removeprefix(f"{self._base}/").rpartition(":")[0]
        return str(self._json(f"{model}:batchGenerateContent", {"batch": batch})["name"])

    def ended(self, id: str) -> Ended | None:
        operation = self._json(quote(id))
        state = str(at(operation, "metadata", "state")).rpartition("_")[2].lower()
        if state not in ("succeeded", "expired", "cancelled", "failed"):
            return None
        ended = Ended(state, error=operation.get("error") if state == "failed" else None)
        output = at(operation, "metadata", "output") or operation.get("response")
        inlined = at(output, "inlinedResponses")
        items = at(inlined, "inlinedResponses") if isinstance(inlined, dict) else inlined
        if state == "succeeded" and not items:
            raise ValueError("the batch has ended, but holds no responses")
        for item in items or []:
            status = _HTTP_STATUS_OF_GRPC.get(at(item, "error", "code"), 200)
            outcome = Outcome(item.get("response"), item.get("error"), status)
            ended.outcomes[item["metadata"]["key"]] = outcome
        return ended

    def find(self, label: str, size: int, since: float) -> str | None:
        query = {"pageSize": "100"}
        while True:
            page = self._json(f"batches?{urlencode(query)}")
            for operation in page.get("operations", []):
                if at(operation, "metadata", "displayName") == label:
                    return str(operation["name"])
            if not page.get("nextPageToken"):
                return None
            query["pageToken"] = page["nextPageToken"]


APIS: dict[str, type[OpenAI | Anthropic | Gemini]] = {
    "openai": OpenAI,
    "openai-chat": OpenAI,
    "anthropic": Anthropic,
    "gemini": Gemini,
}
"""By provider."""
