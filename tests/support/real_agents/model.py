"""A model that follows a script, in the wire format of each maker."""

import json
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Turn:
    """What the model says, and the tool that it then calls, if any."""

    text: str = ""
    tool: str = ""
    arguments: dict | str = field(default_factory=dict)
    """Text for a tool that takes no JSON."""
    namespace: str = ""
    tokens: int = 100
    """How full it claims that its context is."""


class ScriptedModel(ThreadingHTTPServer):
    """Each request that offers tools gets the next turn. Others, as for a title, get a word."""

    def __init__(self, listener, turns):
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.turns, self.requests, self.asides = listener, list(turns), [], []

    def answer(self, body):
        if not body.get("tools"):
            self.asides.append(body)
            return Turn("Work on the repository")
        self.requests.append(body)
        turn = self.turns.pop(0) if self.turns else Turn("Done.")
        return turn(body) if callable(turn) else turn


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        path = self.path.partition("?")[0]
        events = next((events for end, events in _FORMATS.items() if path.endswith(end)), None)
        if events is None:
            return self.send_error(404)
        turn = self.server.answer(body)
        said = events(turn, f"{id(self.server):x}_{len(self.server.requests)}")
        self.send_response(200)
        if path.endswith(":generateContent"):
            self.send_header("content-type", "application/json")
            self.end_headers()
            return self.wfile.write(json.dumps(next(said)).encode())
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in said:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


def _anthropic(turn, key):
    usage = {"input_tokens": turn.tokens, "output_tokens": 10}
    message = {"id": f"msg_{key}", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": message | {"model": "scripted", "usage": usage}}
    blocks = []
    if turn.text:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": turn.text}))
    if turn.tool:
        use = {"type": "tool_use", "id": f"toolu_{key}", "name": turn.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn.arguments)}
        blocks.append((use, delta))
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "tool_use" if turn.tool else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def _openai(turn, key):
    yield {"type": "response.created", "response": {"id": f"resp_{key}"}}
    items = []
    if turn.text:
        content = [{"type": "output_text", "text": turn.text}]
        items.append({"type": "message", "role": "assistant", "content": content})
    if turn.tool:
        call = {"call_id": f"call_{key}", "name": turn.tool}
        call |= {"namespace": turn.namespace} if turn.namespace else {}
        if isinstance(turn.arguments, str):
            items.append(call | {"type": "custom_tool_call", "input": turn.arguments})
        else:
            items.append(call | {"type": "function_call", "arguments": json.dumps(turn.arguments)})
    for item in items:
        yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": turn.tokens, "output_tokens": 10, "total_tokens": turn.tokens + 10}
    yield {"type": "response.completed", "response": {"id": f"resp_{key}", "usage": usage}}


def _google(turn, key):
    parts = [{"text": turn.text}] if turn.text else []
    if turn.tool:
        parts.append({"functionCall": {"name": turn.tool, "args": turn.arguments}})
    yield {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": turn.tokens, "totalTokenCount": turn.tokens + 10},
        "responseId": key,
    }


_FORMATS = {"/messages": _anthropic, "/responses": _openai, "enerateContent": _google}
