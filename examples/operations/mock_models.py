"""Scripted stand-ins for two models. Both can repeat a word, and only `large` can add."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def answer(model: str, question: str) -> str:
    verb, *words = question.split()
    if verb == "Repeat":
        return words[0]
    return str(sum(map(int, words))) if model == "large" else "0"


class Models(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        message = {"content": answer(request["model"], request["messages"][-1]["content"])}
        usage = {"prompt_tokens": 10, "completion_tokens": 2}
        reply = {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_: object) -> None:
        pass


with ThreadingHTTPServer(("127.0.0.1", 8700), Models) as server:
    print("Listening", flush=True)
    server.serve_forever()
