"""A scripted model behind a real OpenAI-compatible server on loopback. It proves plumbing only."""

import json
import re
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from abduce.models import Config, Models

# A phrase that only this step's prompt ends with or holds, whatever its instructions have become.
_STEP_MARKS = {
    "judge": "FIRST: the letter",
    "summarize": "Most rules to list:",
    "explore": "Runs left:",
    "decompose": "block of stubs",
    "repair": "Its first failure:",
    "implement": "Suggested rule:",
    "write": "the whole program in one",
    "answer_all": "a line for each test input",
    "answer": "Test input:",
    "propose": "one paragraph that starts",
}


@dataclass
class Request:
    body: dict
    headers: dict
    number: int
    """From 0, in order of arrival."""

    @property
    def text(self):
        return "\n\n".join(self.parts("text"))

    @property
    def is_chat(self):
        """Whether it is a direct answer with the examples as turns."""
        return "Reply with the output only." in self.parts("text")[0]

    @property
    def puzzle(self):
        """The task's own examples as the plain form words them, wherever they stand."""
        system, *turns = self.parts("text")
        if self.is_chat:
            pairs = zip(turns[:-1:2], turns[1::2], strict=True)
            turns = [f"Input: {given}\nOutput: {output}" for given, output in pairs]
        elif "</other_puzzle>" not in system:
            return system
        return "\n\n".join(["A puzzle", *turns])

    @property
    def demos(self):
        return "".join(re.findall("<other_puzzle>.*?</other_puzzle>", self.text, re.DOTALL))

    @property
    def test_input(self):
        """Of a direct answer to a text task, in either layout."""
        if self.is_chat:
            return self.parts("text")[-1]
        return json.loads(self.text.rpartition("Test input: ")[2].partition("\n")[0])

    @property
    def step(self):
        if self.is_chat:
            return "answer"
        own = self.text.rpartition("</other_puzzle>")[2]
        return next((step for step, mark in _STEP_MARKS.items() if mark in own), "other")

    def parts(self, kind):
        contents = [message["content"] for message in self.body["messages"]]
        lists = [[{"text": c}] if isinstance(c, str) else c for c in contents]
        return [part[kind] for parts in lists for part in parts if kind in part]


@dataclass
class Reply:
    text: str = ""
    finish: str = "stop"
    usage: dict | None = None
    status: int = 200
    headers: dict = field(default_factory=dict)
    drop: bool = False
    """Close the connection with no answer."""


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class ScriptedModel:
    """`script` is a reply, a dict of replies by step, or a function of the `Request`.

    A reply is a string or a `Reply`; in a dict it may be a function too.
    """

    def __init__(self, script, latency=0.0):
        self.script = script
        self.latency = latency
        self.requests = []
        self.most_at_once = 0
        self._at_once = 0
        self._guard = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def steps(self):
        return [request.step for request in self.requests]

    def settings(self, **more):
        """Its table in abduce.toml."""
        price = {"input": 1.0, "output": 4.0}
        fixed = {"model": "hosted_vllm/scripted", "api_base": self.url, "max_tokens": 1000}
        return fixed | {"price": price} | more

    def config(self, **more):
        return Config.model_validate({"models": {"scripted": self.settings(**more)}})

    def models(self, budget=5.0, **more):
        return Models(config=self.config(**more), budget=budget)

    def toml(self, name="scripted", **more):
        lines = [f"{key} = {_toml(value)}" for key, value in self.settings(**more).items()]
        return "\n".join([f"[models.{name}]", *lines, ""])

    def _answer(self, body, headers):
        with self._guard:
            request = Request(body, headers, len(self.requests))
            self.requests.append(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            time.sleep(self.latency)
            reply = self.script[request.step] if isinstance(self.script, dict) else self.script
            reply = reply(request) if callable(reply) else reply
        finally:
            with self._guard:
                self._at_once -= 1
        return request, Reply(reply) if isinstance(reply, str) else reply

    def _handler(model):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                headers = {name.lower(): value for name, value in self.headers.items()}
                request, reply = model._answer(body, headers)
                if reply.drop:
                    return
                content_type, data = _encoded(request, reply)
                self.send_response(reply.status)
                sent = {"content-type": content_type, "content-length": len(data)} | reply.headers
                for name, value in sent.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *args):
                pass

        return Handler


def _encoded(request, reply):
    if reply.status != 200:
        return "application/json", json.dumps({"error": {"message": reply.text}}).encode()
    usage = reply.usage
    if usage is None:
        usage = {"prompt_tokens": len(request.text) // 4, "completion_tokens": len(reply.text) // 4}
    streamed = request.body.get("stream")
    message = {"delta" if streamed else "message": {"role": "assistant", "content": reply.text}}
    choices = [{"index": 0, "finish_reason": reply.finish} | message]
    body = json.dumps({"id": "0", "model": "scripted", "choices": choices, "usage": usage})
    if streamed:
        return "text/event-stream", f"data: {body}\n\ndata: [DONE]\n\n".encode()
    return "application/json", body.encode()


def _toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value)


def program(expression, argument="text"):
    """A reply whose program returns `expression`."""
    return f"Here it is.\n```python\ndef transform({argument}):\n    return {expression}\n```"


def answer(value):
    """A direct reply to a text or value task."""
    return f"Rule: as the examples show.\n```\n{json.dumps(value)}\n```"


def answers(*values):
    """A direct reply for several inputs at once."""
    lines = "\n".join(f"{number}. {json.dumps(value)}" for number, value in enumerate(values, 1))
    return f"Rule: as the examples show.\n```\n{lines}\n```"
