import json
import socket
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).parents[2]
PATIENCE = 30
KEY = "sk-not-a-real-key-123"


def say(text):
    return lambda request: text


def prompt(request):
    return request.messages[-1]["content"]


def eventually(condition):
    limit = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < limit, "it never happened"
        time.sleep(0.005)


def run_script(source, *arguments, cwd=None):
    """Runs it in a fresh interpreter, and returns what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(source), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=4 * PATIENCE, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


class HttpError(Exception):
    """Shaped like the exceptions of httpx and requests."""

    def __init__(self, status, code="", headers=None):
        body = json.dumps({"error": {"code": code, "message": "no"}})
        self.response = SimpleNamespace(status_code=status, headers=headers or {}, text=body)


class Provider(ThreadingHTTPServer):
    """Answers each request with the next of `script`: a status and a body, or a list of events.

    With no script left, `chat(body)` gives the text of an OpenAI reply.
    """

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.bodies = [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def completion(text):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.bodies.append(request)
        step = self.server.script.pop(0) if self.server.script else completion(self.server.chat(request))
        if isinstance(step, list):
            named = ((f"event: {event['type']}\n" if "type" in event else "", event) for event in step)
            status, kind = 200, "text/event-stream"
            body = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in named)
        else:
            status, kind, body = step[0], "application/json", json.dumps(step[1])
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("retry-after-ms", "20")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def valkey_in(folder, *options):
    """A real valkey-server with its files in `folder`, and its `url`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = ["--bind", "127.0.0.1", "--port", str(port), "--save", "", "--requirepass", "SECRET", *options]
    with subprocess.Popen(["valkey-server", *options], cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            assert any(b"Ready to accept" in line for line in server.stdout)
            server.url = f"redis://:SECRET@127.0.0.1:{port}?name=test"
            yield server
        finally:
            server.kill()
