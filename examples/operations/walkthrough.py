"""Serves two models, restarts, adds a replica, and asks why a request went where it did.

It needs `holobiont` and `valkey-server` on the PATH, and `pip install openai`. See docs/serve.md.
"""

import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from openai import OpenAI
from openai.types.chat import ChatCompletion

HERE = Path(__file__).resolve().parent
VALKEY_PORT = "8701"
FLEET = f"redis://127.0.0.1:{VALKEY_PORT}"
KEY = secrets.token_hex(24)


@contextmanager
def running(*command: str | Path, ready: str) -> Iterator[str]:
    """Gives the line by which the program says that it is ready, and ends it with SIGTERM."""
    environment = os.environ | {"HOLOBIONT_API_KEY": KEY}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as program:
        try:
            lines = (line for line in program.stdout or () if ready in line)
            yield next(lines, None) or sys.exit(f"{command[0]} did not start")
        finally:
            program.terminate()
            program.communicate()


@contextmanager
def serving(state: str) -> Iterator[OpenAI]:
    options = ["--config", HERE / "holobiont.toml", "--state", state, "--port", "0"]
    with running("holobiont", "serve", *options, ready="Listening on") as line:
        yield OpenAI(base_url=f"{line.split()[-1]}/v1", api_key=KEY)


def ask(server: OpenAI, task_type: str, text: str) -> ChatCompletion:
    return server.chat.completions.create(
        model="holobiont",
        messages=[{"role": "user", "content": text}],
        extra_headers={"x-holobiont-type": task_type},
    )


def rate(server: OpenAI, reply: ChatCompletion, expected: str) -> None:
    quality = float(reply.choices[0].message.content == expected)
    server.post("/feedback", body={"id": reply.id, "quality": quality}, cast_to=object)


def work(server: OpenAI, rounds: int) -> str:
    """Sends traffic with feedback, and says which model answered most of each type."""
    models: dict[str, list[str]] = {"repeat": [], "add": []}
    for n in range(1, rounds + 1):
        for task_type, text, expected in [("repeat", f"Repeat {n}", n), ("add", f"Add {n} 7", n + 7)]:
            reply = ask(server, task_type, text)
            rate(server, reply, str(expected))
            models[task_type].append(reply.model)
    return ", ".join(f"{name} -> {max(used, key=used.count)}" for name, used in models.items())


def main(folder: str) -> None:
    state = f"{folder}/colony.db"
    with serving(state) as server:
        print("1. One server:", work(server, 60))

    with serving(state) as server:
        print("2. Restarted:", work(server, 5))
        unrated = ask(server, "repeat", "Repeat later")

    store = ["--bind", "127.0.0.1", "--port", VALKEY_PORT, "--dir", folder, "--appendonly", "yes"]
    with running("valkey-server", *store, ready="Ready to accept"):
        subprocess.run(["holobiont", "migrate", state, "--to", FLEET], check=True, stdout=subprocess.DEVNULL)
        with serving(FLEET) as second:
            with serving(FLEET) as first:
                rate(second, unrated, "later")
                print("3. A new replica:", work(second, 5))
                reply = ask(first, "add", "Add 2 2")

            decision = second.get(f"/decisions/{reply.id}", cast_to=dict[str, object])
            print("4. Why, from the other replica:", decision["explanation"])


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        running(sys.executable, HERE / "mock_models.py", ready="Listening"),
    ):
        main(folder)
