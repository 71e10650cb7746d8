"""`holobiont mcp`, through the protocol's official client."""

import asyncio
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import mcp
import pytest
from support import ROOT

BINARY = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug/holobiont"
SHOP = ROOT / "examples/shop"


class Model(BaseHTTPRequestHandler):
    """Gives one answer to everything, but hangs on the word "hang" until its caller leaves."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        self.server.bodies.append(body)
        if "please hang" in body:
            self.server.hanging.set()
            self.rfile.read(1)
            self.server.abandoned.set()
            return
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        choice = {"message": {"role": "assistant", "content": "A fine bike."}, "finish_reason": "stop"}
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def model(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.bodies, server.hanging, server.abandoned = [], threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        config = {
            "models": {"m": {"protocol": "openai", "base_url": f"http://127.0.0.1:{server.server_port}/v1"}},
            "cards": str(SHOP / "cards"),
            "personas": str(SHOP / "mira.md"),
            "functions": {"order_status": "echo noise >&2; echo On its way."},
            "compete": ["solo"],
        }
        (tmp_path / "c.json").write_text(json.dumps(config))
        server.arguments = ["mcp", "--config", str(tmp_path / "c.json"), "--state", str(tmp_path / "s.db")]
        yield server
        server.shutdown()


def session(model, script, *more, **options):
    async def run():
        server = mcp.StdioServerParameters(command=str(BINARY), args=[*model.arguments, *more])
        async with mcp.Client(server, read_timeout_seconds=60, **options) as client:

            async def call(name, fails=None, **arguments):
                result = await client.call_tool(name, arguments)
                assert bool(result.is_error) == bool(fails), result
                assert (fails or "") in result.content[0].text
                return result.structured_content

            await script(call, client)

    asyncio.run(run())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_every_tool_and_argument_is_described_and_in_the_manual(model, mode):
    async def script(_, client):
        tools = (await client.list_tools()).tools
        assert len(tools) == 12
        for tool in tools:
            assert len(tool.description) > 60
            assert all(field["description"] for field in tool.input_schema.get("properties", {}).values())
            assert f"`{tool.name}`" in (ROOT / "docs/serve.md").read_text(encoding="utf-8")

    session(model, script, mode=mode)


def test_tasks_cards_and_feedback(model):
    async def script(call, _):
        assert (await call("run_task", text="Where is my order?"))["answer"] == "On its way."
        assert not model.bodies
        result = await call("run_task", text="Who won the cup?", type="sport")
        assert (result["calls"], result["knowledge"]["support"]) == (1, "unverified")
        assert [(await call("feedback", id=result["id"], quality=1))["counted"] for _ in "12"] == [
            True,
            False,
        ]
        await call("feedback", "0 to 1", id=result["id"], quality=7)
        assert (await call("blind_spots"))["blind_spots"][0]["question"] == "Who won the cup?"

        route = await call("route", question="could you reimburse this helmet")
        assert (route["state"], route["answer"]) == ("defer", None)
        assert "30 days" in route["context"]
        await call("route_feedback", question="could you reimburse this helmet", card="refund", right=True)
        assert (await call("route", question="could you reimburse this helmet"))["state"] == "accept"

        for days, support in ((30, "anchored"), (90, "unverified")):
            answer = f"We refund unused goods within {days} days."
            assert (await call("verify", answer=answer, question="refund?"))["support"] == support
        assert (await call("contemplate", text="hello"))["rounds"][0]["verdict"] == "unsure"
        status = await call("status")
        assert (status["cards"]["count"], status["personas"], status["spent"]["calls"]) == (7, ["mira"], 1)

    session(model, script)


def test_memory_outlasts_the_server_and_is_kept_to_its_user(model, tmp_path):
    async def first(call, _):
        await call("remember", text="Ana lives in Lisbon", key="home", user="ana")
        await call("remember", text="Ana moved to Porto", key="home", user="ana")
        await call("remember", text="Bo lives in Oslo", user="bo")
        await call("route", question="Who won the cup?", user="bo")

    async def second(call, _):
        [memory] = (await call("recall", query="where does she live"))["memories"]
        assert memory["text"] == "Ana moved to Porto"
        await call("recall", "kept to one user", user="bo")
        assert (await call("blind_spots"))["blind_spots"] == []
        await call("forget", "give either")
        assert (await call("forget", id=memory["id"]))["erased"] == 1
        await call("forget", everything=True)
        assert (await call("recall"))["memories"] == []

    session(model, first)
    session(model, second, "--user", "ana")
    saved = (tmp_path / "s.db").read_bytes()
    assert [town in saved for town in (b"Lisbon", b"Porto", b"Oslo")] == [False, False, True]


def test_a_persona_follows_each_users_conversation(model):
    async def script(call, _):
        assert (await call("persona_chat", persona="mira", message="Mine is purple"))[
            "answer"
        ] == "A fine bicycle."
        for user, knows in ((None, True), ("bo", False)):
            await call("persona_chat", persona="mira", message="And now?", user=user)
            assert "You are Mira" in model.bodies[-1]
            assert ("purple" in model.bodies[-1]) == knows
        await call("forget", everything=True, user="me")
        await call("persona_chat", persona="mira", message="Mine is what?")
        assert "purple" not in model.bodies[-1]
        await call("persona_chat", "there are: mira", persona="nobody", message="Hi")

    session(model, script)


def test_cancelling_a_call_aborts_the_models(model):
    async def script(call, _):
        waiting = asyncio.ensure_future(call("run_task", text="please hang"))
        assert await asyncio.to_thread(model.hanging.wait, 60)
        assert (await call("status"))["running"] == 1
        waiting.cancel()
        assert await asyncio.to_thread(model.abandoned.wait, 60)
        assert (await call("status"))["running"] == 0

    session(model, script)


def test_only_the_protocol_is_printed_and_the_end_of_input_ends_it(model):
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    messages = [
        {"id": 0, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {
            "id": 1,
            "method": "tools/call",
            "params": {"name": "run_task", "arguments": {"text": "order status"}},
        },
        {
            "id": 2,
            "method": "tools/call",
            "params": {"name": "run_task", "arguments": {"text": "please hang"}},
        },
    ]
    with subprocess.Popen(
        [BINARY, *model.arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        server.stdin.write("".join(json.dumps({"jsonrpc": "2.0"} | it) + "\n" for it in messages).encode())
        server.stdin.flush()
        assert model.hanging.wait(60)
        lines = server.communicate(timeout=60)[0].splitlines()
    assert server.returncode == 0
    assert [json.loads(line)["id"] for line in lines][:2] == [0, 1]
    assert model.abandoned.wait(60)
