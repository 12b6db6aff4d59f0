"""The three batch APIs on loopback, with a scripted model behind them. It proves plumbing only.

The shapes follow the types in the official Python SDKs. The lines of OpenAI's result files have
no type there, and follow its guide.
"""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from abduce.models import Config, Models
from tests.models import wires as w

PRICE = {"input": 2.0, "output": 10.0}
FULL_USD = (1000 * 2 + 300 * 10) / 1e6
"""Of every reply, outside a batch."""
MODELS = {"openai": w.RESPONSES, "chat": w.CHAT, "anthropic": w.ANTHROPIC, "gemini": w.GEMINI}


@dataclass
class Batch:
    id: str
    label: str | None
    bodies: dict
    endpoint: str = ""
    created: float = field(default_factory=time.time)


class BatchServer:
    """`fate(batch number, position)` is "reply", "busy", "too long" or "expired"."""

    def __init__(self, provider, text=lambda body: "Hello"):
        self.provider, self.text = provider, text
        self.fate = lambda batch, position: "reply"
        self.on_submit = lambda: True
        """Called when a batch has been made. If it returns False, the answer is dropped."""
        self.refusals = []
        """Statuses with which to turn away the next submissions."""
        self.is_running = False
        self.batches, self.files, self.keys, self.log = [], {}, set(), []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        version = "v1beta" if provider == "gemini" else "v1"
        self.url = f"http://127.0.0.1:{self._server.server_port}/{version}"
        threading.Thread(target=self._server.serve_forever, args=(0.002,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def sizes(self):
        return [len(batch.bodies) for batch in self.batches]

    def settings(self, **more):
        own = {"api_base": self.url, "price": PRICE, "max_tokens": 1000}
        return MODELS[self.provider] | own | more

    def models(self, budget=5.0, batch=True, **more):
        return Models(
            config=Config(models={"m": self.settings(**more)}), budget=budget, batch=batch
        )

    def _handler(server):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self._send(server._get(self.path.split("/", 2)[2].partition("?")[0]))

            def do_POST(self):
                data = self.rfile.read(int(self.headers["content-length"]))
                if self.path.endswith("/files"):
                    self._send(server._upload(self.headers["content-type"], data))
                elif server.refusals:
                    self._send({"error": {"message": "Not now."}}, server.refusals.pop(0))
                else:
                    server.log.append((self.path, json.loads(data)))
                    batch = server._create(json.loads(data))
                    if server.on_submit():
                        self._send(server._described(batch))

            def _send(self, answer, status=200):
                server.log.append((self.path, answer))
                names = ("authorization", "x-api-key", "x-goog-api-key")
                server.keys.add(next(filter(None, map(self.headers.get, names))))
                lines = answer if isinstance(answer, list) else [answer]
                self.send_response(404 if answer is None else status)
                self.end_headers()
                self.wfile.write("\n".join(map(json.dumps, lines)).encode())

            def log_message(self, *args):
                pass

        return Handler

    def _upload(self, content_type, data):
        form = message_from_bytes(f"content-type: {content_type}\n\n".encode() + data)
        purpose, file = (part.get_payload(decode=True) for part in form.get_payload())
        assert purpose == b"batch"
        self.files[id := f"file-{len(self.files)}"] = list(map(json.loads, file.splitlines()))
        usual = {"object": "file", "purpose": "batch", "status": "processed", "created_at": 0}
        return usual | {"id": id, "bytes": len(file), "filename": "batch.jsonl"}

    def _create(self, body):
        number = len(self.batches)
        if self.provider == "anthropic":
            bodies = {item["custom_id"]: item["params"] for item in body["requests"]}
            batch = Batch(f"msgbatch_{number}", None, bodies)
        elif self.provider == "gemini":
            items = body["batch"]["inputConfig"]["requests"]["requests"]
            bodies = {item["metadata"]["key"]: item["request"] for item in items}
            batch = Batch(f"batches/{number}", body["batch"]["displayName"], bodies)
        else:
            lines = self.files[body["input_file_id"]]
            assert {line["url"] for line in lines} == {body["endpoint"]}
            bodies = {line["custom_id"]: line["body"] for line in lines}
            batch = Batch(f"batch_{number}", body["metadata"], bodies, body["endpoint"])
        assert all(re.fullmatch(r"[\w-]{1,64}", name) for name in bodies)
        self.batches.append(batch)
        return batch

    def _get(self, path):
        if path.endswith("batches"):
            described = [self._described(batch) for batch in reversed(self.batches)]
            is_gemini = self.provider == "gemini"
            return (
                {"operations": described} if is_gemini else {"data": described, "has_more": False}
            )
        for batch in self.batches:
            if path.endswith(batch.id):
                return self._described(batch)
            if path.endswith(f"{batch.id}/results"):
                return [self._anthropic_line(*item) for item in reversed(self._fates(batch))]
            if found := re.fullmatch(rf"files/{batch.id}-(output|error)/content", path):
                wanted = found[1] == "output"
                items = [item for item in self._fates(batch) if (item[2] == "reply") == wanted]
                return [self._openai_line(*item) for item in reversed(items)]
        return None

    def _fates(self, batch):
        number = self.batches.index(batch)
        items = enumerate(batch.bodies.items())
        return [(name, body, self.fate(number, position)) for position, (name, body) in items]

    def _described(self, batch):
        fates = self._fates(batch)
        has_expired = any(fate == "expired" for _, _, fate in fates)
        when = datetime.fromtimestamp(batch.created, UTC).isoformat()
        if self.provider == "anthropic":
            counts = dict.fromkeys(["canceled", "errored", "expired", "processing", "succeeded"], 0)
            counts["processing" if self.is_running else "succeeded"] = len(fates)
            return {
                "id": batch.id,
                "type": "message_batch",
                "created_at": when,
                "expires_at": when,
                "processing_status": "in_progress" if self.is_running else "ended",
                "request_counts": counts,
                "results_url": f"{self.url}/messages/batches/{batch.id}/results",
            }
        if self.provider == "gemini":
            state = "RUNNING" if self.is_running else "EXPIRED" if has_expired else "SUCCEEDED"
            about = {
                "displayName": batch.label,
                "state": f"BATCH_STATE_{state}",
                "createTime": when,
            }
            if state == "SUCCEEDED":
                items = [self._gemini_item(*item) for item in fates]
                about["output"] = {"inlinedResponses": {"inlinedResponses": items}}
            return {"name": batch.id, "metadata": about, "done": not self.is_running}
        files = {f"{kind}_file_id": f"{batch.id}-{kind}" for kind in ("output", "error")}
        return ({} if self.is_running else files) | {
            "id": batch.id,
            "object": "batch",
            "completion_window": "24h",
            "created_at": int(batch.created),
            "endpoint": batch.endpoint,
            "input_file_id": "file-0",
            "metadata": batch.label,
            "status": "in_progress"
            if self.is_running
            else "expired"
            if has_expired
            else "completed",
        }

    def _openai_line(self, name, body, fate):
        line = {"id": "batch_req_0", "custom_id": name, "response": None, "error": None}
        if fate == "expired":
            return line | {"error": {"code": "batch_expired", "message": "It ran out of time."}}
        status, answer = {"busy": 500, "too long": 400}.get(fate, 200), {"error": {"message": fate}}
        usual = {"id": "0", "model": body["model"]}
        if fate == "reply" and self.provider == "chat":
            answer = w.completion(content=self.text(body)) | usual
            answer |= {"object": "chat.completion", "created": 0}
        elif fate == "reply":
            content = [{"type": "output_text", "text": self.text(body), "annotations": []}]
            message = {"id": "0", "type": "message", "role": "assistant", "status": "completed"}
            answer = w.response(output=[message | {"content": content}], created_at=0) | usual
            answer |= {"parallel_tool_calls": False, "tool_choice": "auto", "tools": []}
        return line | {"response": {"status_code": status, "request_id": "0", "body": answer}}

    def _anthropic_line(self, name, body, fate):
        result = {"type": "expired"}
        if fate == "reply":
            message = w.message(content=[{"type": "text", "text": self.text(body)}])
            message |= {"id": "0", "model": body["model"], "role": "assistant"}
            result = {"type": "succeeded", "message": message}
        elif fate != "expired":
            kind = "overloaded_error" if fate == "busy" else "invalid_request_error"
            error = {"type": "error", "error": {"type": kind, "message": fate}}
            result = {"type": "errored", "error": error}
        return {"custom_id": name, "result": result}

    def _gemini_item(self, name, body, fate):
        item = {"metadata": {"key": name}}
        if fate == "reply":
            return item | {"response": w.candidate({"text": self.text(body)}, finish="STOP")}
        return item | {"error": {"code": 14 if fate == "busy" else 3, "message": fate}}
