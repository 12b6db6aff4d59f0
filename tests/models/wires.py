"""A loopback server that sends given bytes, and replies in each provider's format.

The shapes follow the providers' API references and the types in their official Python SDKs.
"""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from dspy.lm15 import ImagePart, Message, Request, TextPart

from abduce.models import Config, Models, receipt_of

KEY = "canary-7f3a9c1e5b2d4086"
PNG = "iVBORw0KGgo="
PRICE = {"input": 2.0, "output": 10.0}

RESPONSES = {"model": "openai/gpt-6.2-sol"}
CHAT = RESPONSES | {"api": "chat"}
ANTHROPIC = {"model": "anthropic/claude-sonnet-5-5"}
GEMINI = {"model": "gemini/gemini-3.1-pro-preview"}
OPENROUTER = {"model": "openrouter/deepseek/deepseek-v4-flash"}
OLLAMA = {"model": "ollama_chat/gpt-oss:20b"}
VLLM = {"model": "hosted_vllm/mine", "price": PRICE, "max_tokens": 1000}


@dataclass
class Raw:
    body: bytes
    status: int = 200
    headers: dict = field(default_factory=dict)
    endless: bool = False
    """Send the body again and again."""


class Received(NamedTuple):
    path: str
    headers: dict
    body: dict


class WireServer:
    """Sends each of `replies` in turn, and the last from then on."""

    def __init__(self, replies):
        self.received = []
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                headers = {name.lower(): value for name, value in self.headers.items()}
                reply = replies[min(len(server.received), len(replies) - 1)]
                server.received.append(Received(self.path, headers, body))
                self.send_response(reply.status)
                for name, value in reply.headers.items():
                    self.send_header(name, value)
                self.end_headers()
                with suppress(ConnectionError):
                    self.wfile.write(reply.body)
                    while reply.endless:
                        time.sleep(0.005)
                        self.wfile.write(reply.body)

            def do_CONNECT(self):
                server.received.append(Received(self.path, dict(self.headers), {}))
                self.send_error(502)

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.host = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.002,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def caller(self, settings, **more):
        usual = {"api_base": f"{self.host}/v1", "api_key_env": "CANARY_KEY", "retries": 0}
        return Caller(Models(config=Config(models={"m": usual | settings | more})))


class Caller:
    def __init__(self, models):
        self.budget, self.profile, self._lm = models.budget, models.profile("m"), models.lm("m")

    def __call__(self, system="The puzzle.", text="The question.", picture=False, sample=0):
        parts = [*([ImagePart(data=PNG)] if picture else []), TextPart(text)]
        request = Request(model=self._lm.model, system=system, messages=(Message.user(parts),))
        self.reservation = self.profile.most_for(request)
        response = self._lm(request, rollout_id=sample)
        self.receipt = receipt_of(response)
        return response.message.parts[0].text, response.finish_reason


def stream(*frames):
    lines = [
        (f"event: {frame['type']}\n" if isinstance(frame, dict) and "type" in frame else "")
        + f"data: {frame if isinstance(frame, str) else json.dumps(frame)}\n\n"
        for frame in frames
    ]
    return Raw("".join(lines).encode(), headers={"content-type": "text/event-stream"})


def whole(data, status=200, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw(json.dumps(data).encode(), status, {"content-type": "application/json"} | headers)


def error(status, message, /, headers=None, **fields):
    return whole({"error": {"message": message, **fields}}, status, **headers or {})


# Every format's default usage: 1,000 tokens in, 600 of them cached; 300 out, 250 of them thought.

CHAT_USAGE = {
    "prompt_tokens": 1000,
    "completion_tokens": 300,
    "total_tokens": 1300,
    "prompt_tokens_details": {"cached_tokens": 600},
    "completion_tokens_details": {"reasoning_tokens": 250},
}


def chunk(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "c", "object": "chat.completion.chunk", "choices": [choice], "usage": None}


def chat_frames(finish="stop", usage=CHAT_USAGE):
    deltas = [chunk(role="assistant"), chunk(reasoning="Hm."), chunk(content="Hel")]
    return [*deltas, chunk(content="lo"), chunk(finish), {"choices": [], "usage": usage}, "[DONE]"]


def completion(finish="stop", usage=CHAT_USAGE, **message):
    message = {"role": "assistant", "content": "Hello"} | message
    return {"choices": [{"index": 0, "message": message, "finish_reason": finish}], "usage": usage}


def response(status="completed", content=None, **fields):
    message = {"type": "message", "content": content or [{"type": "output_text", "text": "Hello"}]}
    usage = {
        "input_tokens": 1000,
        "input_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 0},
        "output_tokens": 300,
        "output_tokens_details": {"reasoning_tokens": 250},
        "total_tokens": 1300,
    }
    output = [{"type": "reasoning", "summary": []}, message]
    usual = {"object": "response", "error": None, "output": output, "usage": usage}
    return usual | {"status": status} | fields


def response_frames(status="completed", content=None, **fields):
    return [
        {"type": "response.created", "response": response("in_progress", output=[], usage=None)},
        {"type": "response.reasoning_summary_text.delta", "output_index": 0, "delta": "Hm."},
        {"type": "response.output_text.delta", "output_index": 1, "delta": "Hel"},
        {"type": "response.output_text.delta", "output_index": 1, "delta": "lo"},
        {"type": "response.output_item.done", "item": {"type": "message", "status": "completed"}},
        {"type": f"response.{status}", "response": response(status, content, **fields)},
    ]


def message(stop_reason="end_turn", content=None, **usage):
    content = content or [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "text", "text": "Hello"},
    ]
    usage = {"input_tokens": 400, "cache_read_input_tokens": 600, "output_tokens": 300} | usage
    return {"type": "message", "content": content, "stop_reason": stop_reason, "usage": usage}


def message_frames(stop_reason="end_turn", **usage):
    def delta(index, **fields):
        return {"type": "content_block_delta", "index": index, "delta": fields}

    opening = message(None, output_tokens=1, **usage) | {"content": []}
    closing = {"input_tokens": None, "output_tokens": 300}
    return [
        {"type": "message_start", "message": opening},
        {"type": "ping"},
        delta(0, type="thinking_delta", thinking="Hm."),
        {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}},
        delta(1, type="text_delta", text="Hel"),
        delta(1, type="text_delta", text="lo"),
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": closing},
        {"type": "message_stop"},
    ]


def candidate(*parts, finish=None, **usage):
    usual = {
        "promptTokenCount": 1000,
        "cachedContentTokenCount": 600,
        "candidatesTokenCount": 50,
        "thoughtsTokenCount": 250,
    }
    body = {"content": {"role": "model", "parts": list(parts)}} if parts else {}
    body |= {"finishReason": finish} if finish else {}
    return {"candidates": [body], "usageMetadata": usual | usage}


def candidate_frames(finish="STOP", **usage):
    return [
        candidate({"text": "Hm.", "thought": True}, candidatesTokenCount=0),
        candidate({"text": "Hel"}, candidatesTokenCount=25),
        {"usageMetadata": {"promptTokenCount": 1000}},
        candidate({"text": "lo", "thoughtSignature": "c2ln"}, finish=finish, **usage),
    ]
