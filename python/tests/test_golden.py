"""The transcripts that every language replays, and the types that are generated with them."""

import asyncio
import json
import subprocess
import sys
import typing

import pytest
from support import ROOT

from holobiont import Colony, Model, Reply, Router, errors, records

GOLDEN = ROOT / "bindings/golden"


def transcripts(kind):
    listed = json.loads((GOLDEN / f"{kind}.json").read_bytes())
    return pytest.mark.parametrize("transcript", listed, ids=[each["name"] for each in listed])


@transcripts("router")
def test_a_router_makes_the_recorded_choices(transcript, tmp_path):
    router = Router(transcript["arms"], seed=transcript["seed"], **transcript["routing"])
    if "load" in transcript:
        router = Router.load(GOLDEN / transcript["load"])
    for step in transcript["steps"]:
        if step == "reload":
            router.save(tmp_path / "router.holo")
            router = Router.load(tmp_path / "router.holo")
            continue
        choice = router.choose(type=step["type"], text=step["text"])
        why = choice.why
        assert {"arm": choice.arm, "reason": why.reason, "probability": why.probability} == step["expect"]
        assert router.feedback(choice.id, quality=step["quality"], cost=step["cost"])


@pytest.mark.parametrize("is_async", [False, True])
@transcripts("colony")
def test_a_colony_gives_the_recorded_results(transcript, is_async, tmp_path):
    def call(request):
        text = request.system + "".join(turn["content"] for turn in request.messages)
        requests.append([request.model, request.role, len(text.encode())])
        return Reply(step["replies"][request.model], input_tokens=10, output_tokens=5)

    async def acall(request):
        return call(request)

    settings = dict(transcript["config"])
    settings["models"] = {
        model["name"]: Model(acall if is_async else call, **{k: v for k, v in model.items() if k != "name"})
        for model in settings["models"]
    }
    colony = (
        Colony.load(GOLDEN / transcript["load"], **settings) if "load" in transcript else Colony(**settings)
    )
    for step in transcript["steps"]:
        if step == "reload":
            colony.save(tmp_path / "colony.holo")
            colony = Colony.load(tmp_path / "colony.holo", **settings)
            continue
        requests = []
        text, options = step["text"], step["options"]
        result = asyncio.run(colony.arun(text, **options)) if is_async else colony.run(text, **options)
        found = result.to_dict() | {"requests": sorted(requests)}
        assert {name: found[name] for name in step["expect"]} == step["expect"]
        if "feedback" in step:
            assert colony.feedback(result.id, step["feedback"])


@pytest.mark.tools
def test_the_generated_types_are_those_of_the_schema():
    subprocess.run([sys.executable, ROOT / "python/generate.py", "--check"], check=True)


def test_every_error_code_has_one_exception():
    mapped = [code for codes in errors.CLASSES.values() for code in codes]
    assert sorted(mapped) == sorted(typing.get_args(records.Code))
