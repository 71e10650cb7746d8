"""The official SDKs, unchanged, against `holobiont serve`."""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import anthropic
import openai
import pytest
from pydantic import BaseModel
from support import ROOT, run_script

# `cargo build` makes it.
COMMAND = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug/holobiont"
CLIENT_KEY = "client-key-0123456789"
FRANCE = [{"role": "user", "content": "What is the capital of France?"}]
USAGE = {"prompt_tokens": 10, "completion_tokens": 5}


class Verdict(BaseModel):
    is_large: bool


@contextmanager
def serving(folder, models, **variables):
    (folder / "config.json").write_text(json.dumps({"models": models, "compete": ["solo"]}))
    command = [COMMAND, "serve", "--config", folder / "config.json", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | variables) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def clients(url, key=CLIENT_KEY):
    return openai.OpenAI(base_url=f"{url}/v1", api_key=key), anthropic.Anthropic(base_url=url, api_key=key)


@pytest.fixture(scope="module")
def real(llama, tmp_path_factory):
    """One real model under two names, one for each protocol."""
    access = {"api_key": llama["key"], "temperature": 0, "max_tokens": 24}
    models = {
        "by-openai": {"protocol": "openai", "base_url": f"{llama['url']}/v1", **access},
        "by-anthropic": {"protocol": "anthropic", "base_url": llama["url"], **access},
    }
    with serving(tmp_path_factory.mktemp("serve"), models, HOLOBIONT_API_KEY=CLIENT_KEY) as url:
        yield url


@pytest.fixture
def scripted(provider, tmp_path):
    with serving(tmp_path, {"m": {"protocol": "openai", "base_url": provider.url}}) as url:
        yield url


@pytest.mark.parametrize("model", ["by-openai", "by-anthropic"])
def test_a_real_model_answers_both_sdks_with_the_servers_own_counts(real, llama, model):
    chat, claude = clients(real)
    asked = {"model": model, "messages": FRANCE, "max_tokens": 8}
    direct = clients(llama["url"], llama["key"])[0].chat.completions.create(**asked | {"max_tokens": 1}).usage

    plain = chat.chat.completions.create(**asked)
    with chat.chat.completions.stream(**asked, stream_options={"include_usage": True}) as stream:
        pieces = [event.delta for event in stream if event.type == "content.delta"]
        usage = stream.current_completion_snapshot.usage
    assert "Paris" in plain.choices[0].message.content
    assert "Paris" in "".join(pieces)
    assert len(pieces) > 2
    assert plain.usage.prompt_tokens == usage.prompt_tokens == direct.prompt_tokens

    with claude.messages.stream(**asked) as stream:
        streamed = stream.get_final_message()
    for message in [claude.messages.create(**asked), streamed]:
        assert "Paris" in message.content[0].text
        assert message.usage.input_tokens + message.usage.cache_read_input_tokens == direct.prompt_tokens
        assert message.usage.output_tokens == plain.usage.completion_tokens
        assert chat.post("/feedback", body={"id": message.id, "quality": 1}, cast_to=object)["counted"]


def test_a_real_model_fills_in_a_schema_and_is_sent_unknown_fields(real):
    chat, claude = clients(real)
    asked = {
        "model": "by-openai",
        "max_tokens": 24,
        "messages": [{"role": "user", "content": "Is Paris large?"}],
    }
    assert isinstance(
        chat.chat.completions.parse(**asked, response_format=Verdict).choices[0].message.parsed, Verdict
    )
    assert isinstance(claude.messages.parse(**asked, output_format=Verdict).parsed_output, Verdict)
    choice = chat.chat.completions.create(
        **asked, logprobs=True, extra_body={"grammar": 'root ::= "Oui"'}
    ).choices[0]
    assert choice.message.content == "Oui"
    assert choice.logprobs.content[0].logprob < 0


def test_an_image_that_the_real_model_cannot_read_is_the_requests_fault(real):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    with pytest.raises(openai.BadRequestError, match="image"):
        clients(real)[0].chat.completions.create(
            model="holobiont", messages=[{"role": "user", "content": [image]}]
        )


def test_the_sdks_list_models_and_raise_their_own_errors(real):
    for sdk, client, stranger in zip([openai, anthropic], clients(real), clients(real, "wrong"), strict=True):
        assert [model.id for model in client.models.list()][:2] == ["holobiont", "by-openai"]
        assert client.models.retrieve("holobiont/sso").id == "holobiont/sso"
        with pytest.raises(sdk.AuthenticationError):
            stranger.models.list()
        create = client.chat.completions.create if sdk is openai else client.messages.create
        with pytest.raises(sdk.NotFoundError, match="there is no model named"):
            create(model="nope", messages=FRANCE, max_tokens=8)
        with pytest.raises(sdk.BadRequestError, match="`x_new`"):
            create(model="sso", messages=FRANCE, max_tokens=8, extra_body={"x_new": 1})


def test_the_sdks_put_streamed_tool_calls_together_and_send_them_back(provider, scripted):
    calls = [
        {"index": n, "id": f"c{n}", "function": {"name": "add", "arguments": f'{{"a":{n}}}'}} for n in (0, 1)
    ]
    asks = [
        {"choices": [{"delta": {"content": "Wait.", "tool_calls": calls}, "finish_reason": "tool_calls"}]}
    ]
    answers = (200, {"choices": [{"message": {"content": "3"}, "finish_reason": "stop"}], "usage": USAGE})
    provider.script += [asks, answers, asks, answers]
    (chat, claude), schema = clients(scripted), {"type": "object"}

    tools = [{"type": "function", "function": {"name": "add", "parameters": schema, "strict": True}}]
    with chat.chat.completions.stream(model="holobiont", messages=FRANCE, tools=tools) as stream:
        turn = stream.get_final_completion().choices[0].message
    results = [{"role": "tool", "tool_call_id": call.id, "content": "1"} for call in turn.tool_calls]
    chat.chat.completions.create(model="holobiont", messages=[*FRANCE, turn, *results], tools=tools)

    asked = {"model": "holobiont", "max_tokens": 9, "tools": [{"name": "add", "input_schema": schema}]}
    with claude.messages.stream(messages=FRANCE, **asked) as stream:
        blocks = stream.get_final_message().content
    assert [block.input for block in blocks[1:]] == [{"a": 0}, {"a": 1}]
    results = [{"type": "tool_result", "tool_use_id": block.id, "content": "1"} for block in blocks[1:]]
    turns = [*FRANCE, {"role": "assistant", "content": blocks}, {"role": "user", "content": results}]
    assert claude.messages.create(messages=turns, **asked).content[0].text == "3"

    assert provider.bodies[1]["messages"] == provider.bodies[3]["messages"]
    assert [turn.get("tool_call_id") for turn in provider.bodies[1]["messages"]] == [None, None, "c0", "c1"]


def test_a_stream_that_breaks_raises(provider, scripted):
    provider.script += 2 * [
        [{"choices": [{"delta": {"content": "Once"}}]}, {"error": {"message": "overloaded"}}]
    ]
    chat, claude = clients(scripted)
    for sdk, create in [(openai, chat.chat.completions.create), (anthropic, claude.messages.create)]:
        with pytest.raises(sdk.APIError, match="overloaded"):
            list(create(model="holobiont", messages=FRANCE, max_tokens=9, stream=True))


def test_the_manuals_example_runs(provider, scripted, monkeypatch):
    monkeypatch.setenv("HOLOBIONT_API_KEY", "unused")
    provider.script.append((200, {"choices": [{"message": {"content": "Lima"}, "finish_reason": "stop"}]}))
    example = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/serve.md").read_text(encoding="utf-8"), re.DOTALL
    )[0]
    assert run_script(example.replace("http://127.0.0.1:8765", scripted)) == "Lima\n"


def test_the_operations_example_keeps_what_it_learned_through_a_restart_and_into_a_fleet(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as models, socket.create_server(("127.0.0.1", 0)) as store:
        ports = {"8700": str(models.getsockname()[1]), "8701": str(store.getsockname()[1])}
    for file in (ROOT / "examples/operations").glob("*.*"):
        (tmp_path / file.name).write_text(re.sub("870[01]", lambda port: ports[port[0]], file.read_text()))
    path = {"PATH": f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"}
    script = [sys.executable, tmp_path / "walkthrough.py"]
    *stages, why = subprocess.check_output(script, env=os.environ | path, text=True, timeout=120).splitlines()
    assert [stage.split(": ")[1] for stage in stages] == 3 * ["repeat -> small, add -> large"]
    assert why.startswith("4. Why, from the other replica: Chose ")
