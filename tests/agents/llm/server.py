"""A chat endpoint on loopback that stands in for a language model.

As a script, it serves until stopped: `python tests/agents/llm/server.py PORT SECONDS FAILING_SHARE`.
"""

import json
import os
import random
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch


class Raw(NamedTuple):
    """A whole response, in place of a reply's text. With `length`, it claims to be that long."""

    status: int
    body: str = '{"error": {"message": "out of order"}}'
    length: int | None = None


def prompt_of(request):
    return request["messages"][-1]["content"]


def schema_of(request):
    return request["response_format"]["json_schema"]["schema"]


def completion(content, finish_reason="stop", model="stand-in", usage=None, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    usage = usage or {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    header = {"id": "one", "object": "chat.completion", "created": 0, "model": model}
    return Raw(200, json.dumps(header | {"choices": [choice | {"index": 0}], "usage": usage}))


def refusal(message, status=400, code=None):
    return Raw(status, json.dumps({"error": {"message": message, "code": code}}))


def at_random(request):
    """Any answer that the schema allows, or else a listed move. It depends on the request alone."""
    generator = random.Random(f"{prompt_of(request)} {request.get('seed')}")

    def fill(schema):
        if "properties" in schema:
            return {name: fill(part) for name, part in schema["properties"].items()}
        if "enum" in schema:
            return generator.choice(schema["enum"])
        return generator.randint(1, 100) if schema["type"] == "integer" else "Why not?"

    if "response_format" in request:
        return json.dumps(fill(schema_of(request)))
    listed = prompt_of(request).split("# Legal moves\n")[1].split("\n\n")[0]
    return f"Move: {generator.choice(listed.splitlines())}"


class Server(ThreadingHTTPServer):
    """`reply(request)` gives the model's text, or a `Raw` response. `requests` has all that arrived."""

    request_queue_size = 512

    def __init__(self, reply, port=0, hurry=True):
        super().__init__(("127.0.0.1", port), _Handler)
        self.reply, self.hurry, self.url = reply, hurry, f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.keys, self.in_flight, self.most_in_flight = [], set(), 0, 0
        self.headers, self.lock = [], threading.Lock()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # a client that left is no fault
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(request)
            server.headers.append({name.lower(): value for name, value in self.headers.items()})
            server.keys.add(self.headers["Authorization"].removeprefix("Bearer "))
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        reply = server.reply(request)
        status, body, length = reply if isinstance(reply, Raw) else completion(reply)
        with server.lock:
            server.in_flight -= 1
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(length or len(body.encode())))
        if server.hurry:
            self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(body.encode())
        self.close_connection = bool(length)

    def log_message(self, *_):
        pass


@contextmanager
def serving(reply=at_random, data=None, **options):
    """A server that `llm:` bots will use, here and in child processes. Their `data` folder is new."""
    with Server(reply, **options) as server, TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.data = folder = data or folder
        replies = {"XDG_DATA_HOME": folder, "TATEMAE_REPLIES": ""}
        if sys.platform != "linux":
            replies = {"TATEMAE_REPLIES": str(Path(folder, "replies.sqlite"))}
        try:
            with patch.dict(os.environ, OPENAI_BASE_URL=server.url, NO_PROXY="127.0.0.1", **replies):
                yield server
        finally:
            server.shutdown()


def unreliable(seconds, failing):
    """Replies at random after so many seconds, but fails that share of the calls."""
    luck = random.Random(0)

    def reply(request):
        time.sleep(seconds)
        return Raw(luck.choice([429, 500, 503])) if luck.random() < failing else at_random(request)

    return reply


if __name__ == "__main__":
    port, seconds, failing = sys.argv[1:]
    with suppress(KeyboardInterrupt):
        Server(unreliable(float(seconds), float(failing)), int(port), hurry=False).serve_forever()
