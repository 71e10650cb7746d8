"""`holobiont serve` beside other gateways in one run: requests per CPU-second, and memory under open streams.

Needs Linux, `nginx`, `wrk`, a release build of the command, and `pip install 'litellm[proxy]' tensorzero`.
The upstream is nginx returning a fixed answer. Each gateway's CPU time is read from /proc.
"""

import argparse
import asyncio
import json
import os
import re
import resource
import secrets
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

KEY = f"sk-{secrets.token_hex(32)}"
HEADERS = {"content-type": "application/json", "authorization": f"Bearer {KEY}"}
# Each gateway that has keys checks one, and none reports home or fetches a list.
ENVIRONMENT = {
    "HOLOBIONT_API_KEY": KEY,
    "LITELLM_MASTER_KEY": KEY,
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
    "LITELLM_TELEMETRY": "False",
    "LITELLM_LOG": "ERROR",
    "TENSORZERO_DISABLE_PSEUDONYMOUS_USAGE_ANALYTICS": "1",
    "RUST_LOG": "error",
    "DO_NOT_TRACK": "1",
}
CONNECTIONS = 32
QUESTION = "Summarise this ticket in one line: the export button does nothing when the report has no rows."
WORDS = ["Export ", "fails ", "silently ", "on ", "empty ", "reports."]
USAGE = {"prompt_tokens": 30, "completion_tokens": 6, "total_tokens": 36}
HEAD = {"id": "chatcmpl-1", "created": 1, "model": "m"}

TENSORZERO = """
import sys, time
from tensorzero.tensorzero import _start_http_gateway
gateway = _start_http_gateway(
    config_file=sys.argv[1], clickhouse_url=None, postgres_url=None, valkey_url=None, async_setup=False)
open(sys.argv[2], "w").write(gateway.base_url)
time.sleep(1e6)
"""


def chunk(delta: dict[str, str], finish: str | None = None) -> str:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    usage = {"usage": USAGE} if finish else {}
    return (
        f"data: {json.dumps({**HEAD, 'object': 'chat.completion.chunk', 'choices': [choice], **usage})}\n\n"
    )


CHOICE = {"index": 0, "message": {"role": "assistant", "content": "".join(WORDS)}, "finish_reason": "stop"}
WHOLE = json.dumps({**HEAD, "object": "chat.completion", "choices": [CHOICE], "usage": USAGE})
END = chunk({}, "stop") + "data: [DONE]\n\n"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return int(taken.getsockname()[1])


def post(url: str, body: dict[str, Any]) -> Any:
    request = urllib.request.Request(url, json.dumps(body).encode(), HEADERS)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as response:
        return json.load(response)


@dataclass
class Gateway:
    pid: int
    base_url: str
    model: str

    def body(self, **more: Any) -> dict[str, Any]:
        return {"model": self.model, "messages": [{"role": "user", "content": QUESTION}], **more}

    def ask(self) -> Any:
        reply = post(f"{self.base_url}/chat/completions", self.body())
        assert reply["choices"][0]["message"]["content"] == "".join(WORDS), reply
        return reply

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def mebibytes(self) -> float:
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


class Bench:
    def __init__(self, folder: Path, binary: str) -> None:
        self.folder, self.binary = folder, binary

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return str(self.folder / name)

    @contextmanager
    def running(self, *command: str) -> Iterator[int]:
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(
                command, env=os.environ | ENVIRONMENT, stdout=log, stderr=log, cwd=self.folder
            )
        try:
            yield process.pid
        finally:
            process.kill()
            process.wait()

    def wait_for(self, port: int) -> None:
        for _ in range(3000):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return
            time.sleep(0.1)
        sys.exit((self.folder / "log").read_text())

    @contextmanager
    def nginx(self, location: str, head: str = "") -> Iterator[Gateway]:
        port, kinds = free_port(), ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        paths = "".join(f"{kind}_temp_path .;" for kind in kinds)
        config = f"""daemon off; master_process off; pid {port}.pid; error_log stderr; events {{}}
            http {{ access_log off; keepalive_requests 100000000; {paths}
                    {head} server {{ listen 127.0.0.1:{port}; location / {{ {location} }} }} }}"""
        with self.running(
            "nginx", "-p", ".", "-e", "stderr", "-c", self.write(f"{port}.conf", config)
        ) as pid:
            self.wait_for(port)
            yield Gateway(pid, f"http://127.0.0.1:{port}/v1", "m")

    def proxy(self, upstream: str) -> Any:
        pool = (
            f"upstream up {{ server {upstream.split('/')[2]}; keepalive 64; keepalive_requests 100000000; }}"
        )
        return self.nginx(
            'proxy_pass http://up; proxy_http_version 1.1; proxy_set_header Connection "";', pool
        )

    @contextmanager
    def holobiont(self, upstream: str, *options: str, head: str = "") -> Iterator[Gateway]:
        access = f'protocol = "openai"\nbase_url = "{upstream}"\napi_key = "sk-0123456789abcdefghijklmn"'
        models = [
            f"[models.{name}]\n{access}\ninput_price = {price}\noutput_price = {price}\n"
            for name, price in [("large", 3), ("small", 0.1)]
        ]
        port = free_port()
        config = self.write(f"{port}.toml", "\n".join([head, *models]))
        with self.running(self.binary, "serve", "--config", config, "--port", str(port), *options) as pid:
            self.wait_for(port)
            yield Gateway(pid, f"http://127.0.0.1:{port}/v1", "holobiont")

    @contextmanager
    def learning(self, upstream: str) -> Iterator[Gateway]:
        """A colony that has had feedback, so that it types and routes every request."""
        with self.holobiont(upstream, head='compete = ["solo"]') as gateway:
            for _ in range(50):
                post(f"{gateway.base_url}/feedback", {"id": gateway.ask()["id"], "quality": 1})
            yield gateway

    @contextmanager
    def litellm(self, upstream: str) -> Iterator[Gateway]:
        model = {
            "model_name": "m",
            "litellm_params": {"model": "openai/m", "api_base": upstream, "api_key": "k"},
        }
        config = self.write(
            "litellm.yaml", json.dumps({"model_list": [model], "litellm_settings": {"telemetry": False}})
        )
        port, program = free_port(), str(Path(sys.executable).with_name("litellm"))
        with self.running(program, "--config", config, "--host", "127.0.0.1", "--port", str(port)) as pid:
            self.wait_for(port)
            yield Gateway(pid, f"http://127.0.0.1:{port}/v1", "m")

    @contextmanager
    def tensorzero(self, upstream: str) -> Iterator[Gateway]:
        config = f"""[gateway]\ndisable_pseudonymous_usage_analytics = true\nobservability.enabled = false
            [models.m]\nrouting = ["up"]\n[models.m.providers.up]
            type = "openai"\nmodel_name = "m"\napi_base = "{upstream}/"\napi_key_location = "none" """
        address = Path(self.write("tensorzero.url", ""))
        with self.running(
            sys.executable, "-c", TENSORZERO, self.write("tensorzero.toml", config), str(address)
        ) as pid:
            for _ in range(600):
                if url := address.read_text():
                    break
                time.sleep(0.1)
            else:
                sys.exit((self.folder / "log").read_text())
            yield Gateway(pid, url.rstrip("/"), "tensorzero::model_name::m")

    def rate(self, gateway: Gateway, seconds: int, stream: bool) -> float:
        """Requests per CPU-second. Every one must succeed."""
        body = json.dumps(gateway.body(stream=stream))
        headers = "".join(f'wrk.headers["{name}"] = "{value}"\n' for name, value in HEADERS.items())
        script = f'wrk.method = "POST"\n{headers}wrk.body = [==[{body}]==]'
        load = [
            "wrk",
            "-t1",
            f"-c{CONNECTIONS}",
            f"-d{seconds}s",
            "--timeout",
            "60s",
            "-s",
            self.write("post.lua", script),
        ]
        before = gateway.cpu_seconds()
        report = subprocess.check_output([*load, f"{gateway.base_url}/chat/completions"], text=True)
        spent = gateway.cpu_seconds() - before
        assert "Non-2xx" not in report and "Socket errors" not in report, report
        # Those that were still running count as done, which favours a slow gateway.
        return (int(re.findall(r"(\d+) requests in", report)[0]) + CONNECTIONS) / spent


def compare(bench: Bench, rounds: int, seconds: int, stream: bool, peers: bool) -> None:
    kind = "text/event-stream" if stream else "application/json"
    answer = "".join(chunk({"content": word}) for word in WORDS) + END if stream else WHOLE
    with ExitStack() as stack:
        upstream = stack.enter_context(bench.nginx(f"default_type {kind}; return 200 '{answer}';")).base_url
        starts = {"nginx": bench.proxy(upstream), "holobiont": bench.holobiont(upstream)}
        if not stream:
            starts["holobiont, learning"] = bench.learning(upstream)
        starts["holobiont --state"] = bench.holobiont(upstream, "--state", f"{stream}.db")
        if peers:
            starts |= {"TensorZero": bench.tensorzero(upstream), "LiteLLM": bench.litellm(upstream)}
        gateways = {name: stack.enter_context(start) for name, start in starts.items()}
        for gateway in gateways.values():
            if not stream:
                gateway.ask()
            bench.rate(gateway, 2, stream)
        rates: dict[str, list[float]] = {name: [] for name in gateways}
        for _ in range(rounds):
            for name, gateway in gateways.items():
                rates[name].append(bench.rate(gateway, seconds, stream))
        print(
            f"\n{'Streamed' if stream else 'Plain'}: requests per CPU-second, the median of {rounds} rounds"
        )
        for name, measured in rates.items():
            ratio = median(rates["holobiont"]) / median(measured)
            spread = f"({min(measured):,.0f} to {max(measured):,.0f})"
            size = f"{gateways[name].mebibytes():4.0f} MiB"
            print(f"  {name:22}{median(measured):9,.0f} {spread:22} holobiont is {ratio:6.2f}x, {size}")


async def hold_streams(bench: Bench, count: int, seconds: int, waves: int) -> None:
    """Opens `count` streams, each of which gets a word a second, and does so again once they have ended."""
    feeds: list[asyncio.StreamWriter] = []

    async def upstream(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        head = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
        writer.write(
            b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n" + word
        )
        feeds.append(writer)

    async def client(gateway: Gateway) -> int:
        body = json.dumps(gateway.body(stream=True))
        reader, writer = await asyncio.open_connection(*gateway.base_url.split("/")[2].split(":"))
        headers = HEADERS | {"host": "localhost", "connection": "close", "content-length": str(len(body))}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        writer.write(f"POST /v1/chat/completions HTTP/1.1\r\n{head}\r\n{body}".encode())
        heard = await reader.read()
        writer.close()
        assert b"[DONE]" in heard, heard[-500:]
        return heard.count(b"word ")

    word = chunk({"content": "word "}).encode()
    server = await asyncio.start_server(upstream, "127.0.0.1", 0, backlog=count)
    with bench.holobiont(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1") as gateway:
        print(f"\n{count:,} open streams: resident MiB, from {gateway.mebibytes():.0f} when idle")
        for wave in range(1, waves + 1):
            clients = asyncio.gather(*(client(gateway) for _ in range(count)))
            while len(feeds) < count and not clients.done():
                await asyncio.sleep(0.1)
            sizes = []
            for _ in range(seconds):
                for feed in feeds:
                    feed.write(word)
                await asyncio.sleep(1)
                sizes.append(gateway.mebibytes())
            while feeds:
                feeds[-1].write(END.encode())
                feeds.pop().close()
            assert await clients == [seconds + 1] * count
            print(
                f"  wave {wave}: {sizes[0]:.0f} once all are open, {sizes[-1]:.0f} after {seconds} words each"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path(__file__).parents[1] / "target/release/holobiont")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=4)
    parser.add_argument("--streams", type=int, default=5000)
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), str(args.binary.resolve()))
        for stream in [False, True] if args.rounds else []:
            compare(bench, args.rounds, args.seconds, stream, not args.no_peers)
        if args.streams:
            asyncio.run(hold_streams(bench, args.streams, seconds=10, waves=8))


if __name__ == "__main__":
    main()
