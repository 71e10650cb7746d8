"""The real SDKs: against a real llama-server, and against a loopback script for what it cannot do."""

import asyncio
import pickle
from typing import Literal

import anthropic
import openai
import pydantic
import pytest
from support import KEY

from holobiont import Colony, Model, ModelError

CLIENTS = [openai.OpenAI, openai.AsyncOpenAI, anthropic.Anthropic, anthropic.AsyncAnthropic]
OPENAI, ANTHROPIC = CLIENTS[:2], CLIENTS[2:]


def colony_of(cls, url, key=KEY, **settings):
    if cls in OPENAI:
        return Colony({"m": Model.openai(cls(base_url=f"{url}/v1", api_key=key), "small", **settings)})
    return Colony({"m": Model.anthropic(cls(base_url=url, api_key=key), "small", **settings)})


@pytest.mark.llama
@pytest.mark.parametrize("cls", CLIENTS)
def test_a_real_server_answers_streams_and_counts(cls, llama):
    colony = colony_of(cls, **llama, temperature=0, max_tokens=24)
    result = colony.run("What is the capital of France?")
    stream = colony.stream("What is the capital of France?")
    pieces = list(stream)
    assert "Paris" in result.answer
    assert len(pieces) > 1
    assert "Paris" in "".join(pieces) == stream.result.answer
    assert not result.estimated and not stream.result.estimated
    assert stream.result.input_tokens == result.input_tokens > stream.result.call_log[0].cached_tokens > 0
    assert colony.run("Tell me a long story.", max_tokens=3).stopped.code == "reply_truncated"


@pytest.mark.llama
def test_a_real_server_fills_in_a_pydantic_model(llama):
    class Capital(pydantic.BaseModel):
        city: Literal["Paris", "Rome"]

    colony = colony_of(openai.AsyncOpenAI, **llama, temperature=0, max_tokens=40)
    assert isinstance(asyncio.run(colony.arun("The capital of France?", output=Capital)).output, Capital)


@pytest.mark.llama
@pytest.mark.parametrize("cls", CLIENTS)
def test_a_real_server_refuses_a_wrong_key(cls, llama):
    with pytest.raises(ModelError) as caught:
        colony_of(cls, llama["url"], KEY).run("Hello")
    assert (caught.value.code, type(caught.value.__cause__).__name__) == (
        "unauthorized",
        "AuthenticationError",
    )


def completion(content, finish="stop", **message):
    return 200, {
        "choices": [{"message": {"content": content, **message}, "finish_reason": finish}],
        "novel": 1,
    }


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def message(text, stop="end_turn", **usage):
    content = [{"type": "novel_block"}, {"type": "text", "text": text}]
    return 200, {"type": "message", "content": content, "stop_reason": stop, "usage": usage, "novel": 1}


def opening(**usage):
    return {"type": "message_start", "message": {"content": [], "usage": usage}}


def block(index, start, *deltas):
    events = [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
    return [{"type": "content_block_start", "index": index, "content_block": start}, *events]


def text_block(*pieces):
    return block(
        0, {"type": "text", "text": ""}, *({"type": "text_delta", "text": piece} for piece in pieces)
    )


def closing(stop="end_turn", **usage):
    return {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}


def answer(cls, text, stop):
    return completion(text, stop) if cls in OPENAI else message(text, stop)


@pytest.mark.parametrize("cls", ANTHROPIC)
def test_cached_tokens_that_are_reported_twice_count_once(cls, provider):
    usage = {"input_tokens": 3, "cache_read_input_tokens": 1000, "output_tokens": 2}
    provider.script = [[opening(**usage), *text_block("ok"), closing(**usage)], message("ok", **usage)]
    colony = colony_of(cls, provider.url, input_price=1000, output_price=0, cached_price=100)
    stream = colony.stream("Go")
    assert list(stream) == ["ok"]
    assert (stream.result.input_tokens, stream.result.call_log[0].cached_tokens) == (1003, 1000)
    assert stream.result.cost == colony.run("Go").cost == pytest.approx(0.103)


@pytest.mark.parametrize("cls", CLIENTS)
def test_the_colony_retries_and_the_sdk_does_not(cls, provider):
    limited = 429, {"error": {"type": "rate_limit_error", "message": "slow down"}}
    empty = 429, {"error": {"type": "insufficient_quota", "message": f"no money on {KEY}"}}
    provider.script = [limited, answer(cls, "ok", "a_novel_reason"), empty]
    colony = colony_of(cls, provider.url)
    result = colony.run("Go")
    assert (result.answer, result.stopped) == ("ok", None)
    assert [call.failure for call in result.call_log] == ["rate_limited", None]
    with pytest.raises(ModelError, match=r"no money on \[key\]") as caught:
        colony.run("Go")
    assert (caught.value.code, len(provider.bodies)) == ("quota_exhausted", 3)
    assert KEY.encode() not in pickle.dumps(colony)


def test_an_sdks_exception_from_a_plain_callback_is_classified(provider):
    client = openai.OpenAI(base_url=provider.url, api_key=KEY, max_retries=0)
    provider.script = [
        (429, {"error": {"message": "wait"}}),
        (429, {"error": {"code": "insufficient_quota"}}),
    ]
    colony = Colony(
        {"m": lambda request: client.chat.completions.create(model="m", messages=request.messages)}
    )
    with pytest.raises(ModelError) as caught:
        colony.run("Go")
    assert [call.failure for call in caught.value.result.call_log] == ["rate_limited", "quota"]
    assert isinstance(caught.value.__cause__, openai.RateLimitError)


@pytest.mark.parametrize("ending", ["overloaded", "ended before"])
@pytest.mark.parametrize("cls", CLIENTS)
def test_a_stream_that_fails_or_breaks_off_after_200_is_an_error(cls, ending, provider):
    error = {"error": {"type": "overloaded_error", "message": "overloaded"}}
    if cls in OPENAI:
        events = [chunk(content="Hel"), chunk(content="lo"), error]
    else:
        events = [opening(input_tokens=5), *text_block("Hel", "lo"), {"type": "error", **error}]
    provider.script, pieces = [events if ending == "overloaded" else events[:-1]], []
    with pytest.raises(ModelError, match=ending) as caught:
        pieces.extend(colony_of(cls, provider.url).stream("Go"))
    assert (pieces, len(provider.bodies)) == (["Hel", "lo"], 1)
    assert caught.value.result.output_tokens > 0


def add(a: int, b: int):
    return a + b


def clock():
    return "noon"


@pytest.mark.parametrize("cls", OPENAI)
def test_streamed_tool_calls_arrive_with_their_ids_from_openai(cls, provider):
    calls = [
        chunk(tool_calls=[{"index": 0, "id": "A", "function": {"name": "add", "arguments": '{"a": 1,'}}]),
        chunk(tool_calls=[{"index": 1, "id": "B", "function": {"name": "clock", "arguments": ""}}]),
        chunk(tool_calls=[{"index": 0, "function": {"arguments": ' "b": 2}'}}], reasoning_content="Hm."),
        chunk("tool_calls"),
    ]
    provider.script = [calls, [chunk("stop", content="3 at noon")]]
    assert list(colony_of(cls, provider.url).stream("Go", tools=[add, clock])) == ["3 at noon"]
    asked, *results = provider.bodies[1]["messages"][-3:]
    assert [call["function"]["arguments"] for call in asked["tool_calls"]] == ['{"a": 1, "b": 2}', "{}"]
    assert asked["reasoning_content"] == "Hm."
    assert [(turn["tool_call_id"], turn["content"]) for turn in results] == [("A", "3"), ("B", "noon")]


@pytest.mark.parametrize("cls", ANTHROPIC)
def test_streamed_tool_calls_arrive_with_their_ids_from_anthropic(cls, provider):
    fragments = ({"type": "input_json_delta", "partial_json": part} for part in ('{"a": 1,', ' "b": 2}'))
    calls = [
        opening(),
        *block(0, {"type": "thinking", "thinking": "Hm."}, {"type": "signature_delta", "signature": "sig"}),
        *block(1, {"type": "tool_use", "id": "A", "name": "add", "input": {}}, *fragments),
        *block(2, {"type": "text", "text": "\n\n"}),
        *block(3, {"type": "tool_use", "id": "B", "name": "clock", "input": {}}),
        closing("tool_use"),
    ]
    provider.script = [calls, [opening(), *text_block("3 at noon"), closing()]]
    assert "".join(colony_of(cls, provider.url).stream("Go", tools=[add, clock])).strip() == "3 at noon"
    asked, results = (turn["content"] for turn in provider.bodies[1]["messages"][-2:])
    assert asked[0] == {"type": "thinking", "thinking": "Hm.", "signature": "sig"}
    assert [use["input"] for use in asked[1:]] == [{"a": 1, "b": 2}, {}]
    assert [(result["tool_use_id"], result["content"]) for result in results] == [("A", "3"), ("B", "noon")]


def test_calls_that_share_an_index_stay_apart_and_signed_reasoning_goes_back(provider):
    calls = [
        chunk(reasoning_details=[{"signature": "s"}]),
        chunk(
            tool_calls=[{"index": 0, "id": "A", "function": {"name": "add", "arguments": '{"a":1,"b":2}'}}]
        ),
        chunk("tool_calls", tool_calls=[{"index": 0, "id": "B", "function": {"name": "clock"}}]),
    ]
    provider.script = [calls, [chunk("stop", content="ok")]]
    assert list(colony_of(openai.OpenAI, provider.url).stream("Go", tools=[add, clock])) == ["ok"]
    asked, *results = provider.bodies[1]["messages"][-3:]
    assert asked["reasoning_details"] == [{"signature": "s"}]
    assert [(turn["tool_call_id"], turn["content"]) for turn in results] == [("A", "3"), ("B", "noon")]


def test_reasoning_that_only_the_total_counts_is_paid_for(provider):
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 112}
    provider.script = [(200, completion("ok")[1] | {"usage": usage})]
    assert colony_of(openai.OpenAI, provider.url).run("Go").output_tokens == 102


def test_a_reply_that_the_server_gave_up_is_no_answer(provider):
    provider.script = [[chunk(content="Hal"), chunk("abort")]]
    with pytest.raises(ModelError, match="abort"):
        list(colony_of(openai.OpenAI, provider.url).stream("Go"))


def test_a_limit_that_is_too_large_is_not_sent_again_under_a_name_that_may_be_ignored(provider):
    refusal = 400, {"error": {"message": "'max_tokens' or 'max_completion_tokens' is too large"}}
    provider.script = [refusal, completion("with no limit")]
    with pytest.raises(ModelError, match="too large"):
        colony_of(openai.OpenAI, provider.url).run("Go")


def test_a_parameter_that_a_model_refuses_is_left_out_from_then_on(provider):
    complaints = [
        "'max_tokens' is not supported. Use 'max_completion_tokens'.",
        "Unsupported value: 'temperature'",
    ]
    provider.script = [*((400, {"error": {"message": text}}) for text in complaints), *[completion("ok")] * 2]
    colony = colony_of(openai.OpenAI, provider.url, temperature=0.5, max_tokens=9)
    assert [colony.run("Go").answer, colony.run("Go").answer] == ["ok", "ok"]
    assert provider.bodies[-1].keys() == {"model", "messages", "stream", "max_completion_tokens"}
    assert provider.bodies[-1]["max_completion_tokens"] == 9


@pytest.mark.parametrize("cls", [openai.OpenAI, anthropic.Anthropic])
def test_tool_calls_are_handed_back_and_extras_arrive_untouched(cls, provider):
    call = {"id": "c", "function": {"name": "look", "arguments": "{}"}}
    completion = {"choices": [{"message": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]}
    message = {
        "content": [{"type": "tool_use", "id": "c", "name": "look", "input": {}}],
        "stop_reason": "tool_use",
    }
    provider.script.append((200, completion if cls in OPENAI else message))
    content = [{"type": "a_picture"}]
    result = colony_of(cls, provider.url).run(
        "",
        messages=[
            {"role": "user", "native": {"openai": {"role": "user", "content": content}, "anthropic": content}}
        ],
        extras={"fields": {"openai": {"new": 1}, "anthropic": {"new": 1}}, "required": ["a_picture"]},
        tools=[{"name": "look"}],
        return_tool_calls=True,
    )
    assert ([call.name for call in result.tool_calls], result.finish) == (["look"], "tool_calls")
    assert (provider.bodies[0]["new"], provider.bodies[0]["messages"][0]["content"]) == (1, content)
