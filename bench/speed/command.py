"""The `holobiont` command as a contender. Its model is a server on loopback, whose time is not counted."""

import json
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice
from pathlib import Path

from contenders import COMMAND, ENVIRONMENT, Timing
from workloads import REPLY_BYTES, Job

REPLY = ("lorem ipsum " * REPLY_BYTES)[:REPLY_BYTES]
BODY = json.dumps(
    {"choices": [{"message": {"role": "assistant", "content": REPLY}, "finish_reason": "stop"}]}
)
RESPONSE = f"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {len(BODY)}\r\n\r\n{BODY}"


def cpu_seconds(*command: str | Path) -> float:
    """Of a whole process."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=ENVIRONMENT, text=True, **pipes) as process:
        complaint = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"`{' '.join(map(str, command))}` failed:\n{complaint}")
    return usage.ru_utime + usage.ru_stime


class Upstream(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        self.server.sizes.append(len(self.rfile.read(int(self.headers["content-length"]))))
        self.wfile.write(RESPONSE.encode())


class Server(ThreadingHTTPServer):
    request_queue_size = 128


class Command:
    name = column = "Command"

    def __init__(self, folder: Path) -> None:
        self.config, self.tasks, self.out = (folder / name for name in ["config.json", "tasks.jsonl", "run"])
        self.server = Server(("127.0.0.1", 0), Upstream)
        self.server.sizes = []
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def take(self, job: Job, action: str) -> bool:
        """Prepares a job, and tells whether the command offers that action on it."""
        self.job = job
        if job["subject"] == "compare":
            self.tasks.write_text("".join(f"{json.dumps(row)}\n" for row in job["config"]))
            return True
        if job["subject"] != "colony" or action not in ("use", "page") or job.keys() & {"listen", "at_once"}:
            return False
        endpoint = {"protocol": "openai", "base_url": f"http://127.0.0.1:{self.server.server_port}/v1"}
        config = job["config"] | {"models": [model | endpoint for model in job["config"]["models"]]}
        if "cards" in config:
            self.config.with_name("cards.json").write_text(json.dumps(config["cards"]))
            config["cards"] = ["cards.json"]
        self.config.write_text(json.dumps(config))
        self.start_up = min(self.run(1) for _ in range(3))
        if action == "page":
            self.run(len(job["text"]))
        return True

    def run(self, count: int) -> float:
        # A check would be a process of its own, so an expected answer scores the tasks.
        scoring = {"expected": REPLY} if self.job["check"] else {}
        tasks = islice(zip(cycle(self.job["text"]), cycle(self.job["options"])), count)
        self.tasks.write_text(
            "".join(f"{json.dumps({'text': text} | rest | scoring)}\n" for text, rest in tasks)
        )
        shutil.rmtree(self.out, ignore_errors=True)
        self.server.sizes.clear()
        state = ["--state", self.job["state"]] if "state" in self.job else []
        return cpu_seconds(COMMAND, "run", self.tasks, "--config", self.config, "--out", self.out, *state)

    def do(self, action: str, count: int) -> Timing:
        """Tasks are timed in one run, less a run of one task. All else is timed with its start-up."""
        if action == "use":
            seconds, share = self.run(count + 1), count / (count + 1)
            answers = (self.out / "answers.jsonl").read_bytes().count(b"\n") - 1
            sizes = self.server.sizes
            return Timing(self.start_up, seconds, len(sizes) * share, sum(sizes) * share, answers)
        arguments = ["viz", self.out] if action == "page" else ["eval", "compare", self.tasks, "--seeds=2"]
        return Timing(0, sum(cpu_seconds(COMMAND, *arguments) for _ in range(count)), 0, 0, count)

    def close(self) -> None:
        self.server.shutdown()
