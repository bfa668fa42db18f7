"""An OpenAI-compatible server on loopback, which answers as a test tells it to."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG, TRICKLE, BREAK_OFF = object(), object(), object()


@dataclass
class Http:
    """A whole response. A body that is no text is sent as JSON."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def material(self):
        return json.loads(self.body["messages"][1]["content"])


def completion(said, *, finish_reason="stop", tokens=100):
    message = {"role": "assistant", "content": said if isinstance(said, str) else json.dumps(said)}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return Http(200, {"choices": [choice], "usage": {"total_tokens": tokens}})


class LlmServer:
    """Gives its answers in turn, and the last one from then on.

    An answer is what the model says (a text or a dict), an `Http`, HANG, TRICKLE, BREAK_OFF, or
    a function from the `Request` to one of those.
    """

    def __init__(self, *answers):
        self.answers, self.requests = list(answers), []
        self.was_asked, self.closing = threading.Event(), threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def settings(self, provider="custom", **llm):
        """Personal settings that name this server. `llm` goes in the `[llm]` table."""
        lines = [f"{name} = {json.dumps(value)}" for name, value in llm.items()]
        table = [f"[llm.{provider}]", f'base_url = "{self.url}"', 'api_key = "loopback-key"']
        return "\n".join(["[llm]", *lines, *table, ""])

    def answer(self, request):
        self.requests.append(request)
        self.was_asked.set()
        answer = self.answers.pop(0) if self.answers[1:] else self.answers[0]
        answer = answer(request) if callable(answer) else answer
        return completion(answer) if isinstance(answer, str | dict) else answer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        owner = self.server.owner
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = owner.answer(Request(self.path, headers, body))
        with contextlib.suppress(ConnectionError):
            if answer is HANG:
                owner.closing.wait()
            elif answer is TRICKLE or answer is BREAK_OFF:
                self._send(200, {}, 1_000_000, b'{"choices": [')
                while answer is TRICKLE and not owner.closing.wait(0.02):
                    self.wfile.write(b" ")
            else:
                text = answer.body if isinstance(answer.body, str) else json.dumps(answer.body)
                self._send(answer.status, answer.headers, len(text.encode()), text.encode())

    def _send(self, status, headers, length, start):
        self.send_response(status)
        for name, value in {"content-type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.send_header("content-length", str(length))
        self.end_headers()
        self.wfile.write(start)

    def log_message(self, *_):
        pass
