"""Calling conventions, errors, tools, typed output and saved state."""

import asyncio
import copy
import dataclasses
import functools
import gc
import pickle
import sys
import threading
import traceback
import weakref
from typing import Literal

import numpy
import pandas
import pydantic
import pytest
from support import KEY, HttpError, eventually, prompt, run_script, say

import holobiont
from holobiont import AnswerError, CapError, Colony, InputError, Model, ModelError, Reply, Tool


def echo(request):
    return prompt(request)


def test_a_request_and_a_result_have_the_documented_fields():
    seen = []

    def small(request):
        seen.append(request)
        return Reply("42", input_tokens=1000, output_tokens=500)

    colony = Colony(
        models={"small": Model(small, input_price=0.1, output_price=0.4, max_tokens=99)},
        check=lambda task, answer: (task, task.text, task.type, answer) == ("Add.", "Add.", "math", "42"),
        budget={"cost": 5.0, "per": "day"},
        task_budget={"calls": 3},
        seed=0,
    )
    result = colony.run("Add.", type="math", system="Be brief.", species="solo")
    assert seen[0].messages == [{"role": "user", "content": "Add."}]
    assert (seen[0].system, seen[0].max_tokens, seen[0].model) == ("Be brief.", 99, "small")
    assert (result.answer, result.species, result.quality, result.calls) == ("42", "solo", 1.0, 1)
    assert result.cost == pytest.approx(0.0003)
    assert (result.call_log[0].role, result.why.chosen, result.stopped) == (seen[0].role, "small", None)
    assert str(result.why).startswith("Chose small because")
    assert pickle.loads(pickle.dumps(result)) == result
    assert pickle.loads(pickle.dumps(seen[0])).messages == seen[0].messages
    assert not hasattr(result, "anwser")


def test_it_learns_which_model_is_right():
    colony = Colony({"wrong": say("7"), "right": say("42")}, check=lambda task, answer: answer == "42")
    qualities = [colony.run(f"Task {number}").quality for number in range(150)]
    assert sum(qualities[-50:]) >= 45


def test_a_conversation_may_be_given_in_openais_format():
    seen = []
    turns = [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Yes?"},
        {"role": "user", "content": "Bye"},
    ]
    colony = Colony(
        {"m": lambda request: seen.append(request) or "ok"}, check=lambda task, answer: task == "Bye"
    )
    assert colony.run([{"role": "system", "content": "Be kind."}, *turns], species="solo").quality == 1
    assert (seen[0].system, seen[0].messages) == ("Be kind.", turns)

    Turn = dataclasses.make_dataclass("Turn", ["role", "content"])
    objects = [Turn("system", "Be kind."), *(Turn(**turn) for turn in turns)]
    assert colony.run(objects, species="solo", messages=None).quality == 1
    assert (seen[1].system, seen[1].messages) == ("Be kind.", turns)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"budget": {"cost": 1}}, 'model "m" has no price'),
        ({"budget": {"costs": 1}}, "`budget.costs`: unknown field"),
        ({"budget": {"cost": float("nan")}}, "`budget.cost`"),
        ({"budget": {"per": "week"}}, "`budget.per`"),
        ({"budget": 5}, "`budget`"),
        ({"seed": object()}, "`seed`"),
        ({"sede": 1}, "`sede`: unknown field"),
        ({"policy": "papers"}, "`routing.policy`"),
        ({"judges": ["nobody"]}, "no model named"),
        ({"judges": "m"}, "`judges.models`"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, message):
    with pytest.raises(InputError, match=message):
        Colony({"m": echo}, **settings)


def test_bad_tasks_are_refused_and_cost_nothing():
    colony, deep = Colony({"m": echo}), {}
    for _ in range(5000):
        deep = {"items": deep}
    for options in (
        {"species": "nope"},
        {"typ": "a"},
        {"allow": ["x"]},
        {"output": deep},
        {"max_tokens": -1},
    ):
        with pytest.raises(InputError):
            colony.run("Hello", **options)
    with pytest.raises(InputError) as caught:
        colony.run("x" * (17 << 20))
    assert caught.value.code == "limit_exceeded"
    with pytest.raises(TypeError, match="not int"):
        colony.run(5)
    assert colony.status().spent.calls == 0


def test_numpy_values_are_taken():
    colony = Colony({"m": say(Reply("ok", numpy.int64(3), numpy.int64(4)))}, seed=numpy.int64(1))
    result = colony.run("Hi", embedding=numpy.ones(8, numpy.float32), check=lambda *_: numpy.bool_(True))
    assert (result.input_tokens, result.quality) == (3, 1.0)


def test_a_callbacks_exception_arrives_with_its_traceback():
    def faulty(request):
        return {}["missing"]

    with pytest.raises(ModelError, match="KeyError") as caught:
        Colony({"m": faulty}).run("Hello")
    assert isinstance(caught.value.__cause__, KeyError)
    assert '{}["missing"]' in "".join(traceback.format_exception(caught.value))
    assert pickle.loads(pickle.dumps(caught.value)).code == "model_failed"

    covered = Colony({"m": faulty, "spare": echo}).run("Hello")
    assert (covered.model, [type(error) for error in covered.exceptions]) == ("spare", [KeyError])


@pytest.mark.parametrize(
    ("answer", "message"),
    [(None, "not NoneType"), (iter([3]), "not int"), (Reply("a", input_tokens=-1), "`usage.input_tokens`")],
)
def test_a_callback_that_gives_the_wrong_thing_is_told_so(answer, message):
    with pytest.raises(ModelError, match=message):
        Colony({"m": say(answer)}).run("Hello")


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (HttpError(503, headers={"retry-after-ms": "1"}), "unavailable"),
        (ConnectionResetError(), "unavailable"),
        (TimeoutError(), "timeout"),
    ],
)
def test_a_passing_failure_is_tried_again(error, kind):
    errors = [error]

    def model(request):
        if errors:
            raise errors.pop()
        return "ok"

    assert [call.failure for call in Colony({"m": model}).run("Hello").call_log] == [kind, None]


def test_a_key_in_an_exception_reaches_no_error_or_state(monkeypatch):
    def leaky(request):
        raise ValueError(f"bad key {KEY}")

    monkeypatch.setenv("SOME_API_KEY", KEY)
    colony = Colony({"m": leaky})
    with colony.trace() as trace, pytest.raises(ModelError, match=r"bad key \[key\]") as caught:
        colony.run("Hello", key="job")
    assert KEY not in f"{caught.value} {caught.value.result.to_dict()} {trace} {colony.to_bytes()}"


@pytest.mark.parametrize("check", [lambda *_: 1 / 0, lambda *_: None, lambda *_: 7, lambda *_: "1"])
def test_a_failed_check_is_logged_and_the_answer_is_kept(check, caplog):
    result = Colony({"m": echo}, check=check).run("Hello", species="solo")
    assert (result.answer, result.quality, result.stopped.code) == ("Hello", None, "check_failed")
    assert type(result.exceptions[0]).__name__ in caplog.text


def test_a_cap_gives_the_best_answer_so_far():
    colony = Colony({"m": say("a draft")}, budget={"calls": 3})
    result = colony.run("Hello", species="sso")
    assert (result.answer, result.calls, result.stopped.code) == ("a draft", 3, "budget_exhausted")
    result = colony.run("Hello")
    assert (result.answer, result.calls) == (None, 0)
    with pytest.raises(CapError):
        result.raise_if_stopped()


class Place(pydantic.BaseModel):
    city: str = pydantic.Field(pattern="^[A-Z]")


def test_tools_are_described_run_and_their_errors_shown_to_the_model():
    def add(a: int, b: list[float], unit: Literal["m", "s"] | None = None):
        """Adds."""
        return {"sum": a + sum(b)}

    async def weather(place: Place):
        return f"Sun in {place.city}"

    calls = [
        {"id": "1", "name": "add", "arguments": {"a": 1, "b": [2]}},
        {"id": "2", "name": "weather", "arguments": '{"place": {"city": "Porto"}}'},
        {"id": "3", "name": "divide", "arguments": ""},
    ]

    def model(request):
        seen.append(request)
        return "done" if len(seen) > 1 else Reply(tool_calls=calls)

    seen = []
    result = Colony({"m": model}).run("Go", tools=[add, weather, Tool(lambda: 1 / 0, name="divide")])
    assert seen[0].tools[0]["description"] == "Adds."
    assert seen[0].tools[0]["parameters"]["required"] == ["a", "b"]
    assert seen[0].tools[0]["parameters"]["properties"]["b"] == {"type": "array", "items": {"type": "number"}}
    assert [(turn["tool_call_id"], turn["content"], "is_error" in turn) for turn in seen[1].messages[2:]] == [
        ("1", '{"sum": 3}', False),
        ("2", "Sun in Porto", False),
        ("3", "ZeroDivisionError: division by zero", True),
    ]
    assert result.answer == "done"


def test_output_is_parsed_as_any_type_or_schema():
    @dataclasses.dataclass
    class Plain:
        city: str

    colony = Colony({"m": say('Sure:\n```json\n{"city": "Porto"}\n```')})
    assert colony.run("Where?", output=Place).output == Place(city="Porto")
    assert colony.run("Where?", output=Plain).output == Plain("Porto")
    assert colony.run("Where?", output={"type": "object"}).output == {"city": "Porto"}
    for misfit in ('{"city": "porto"}', '{"city": 3}', "Porto"):
        with pytest.raises(AnswerError) as caught:
            _ = Colony({"m": say(misfit)}).run("Where?", output=Place).output
        assert (caught.value.code, caught.value.result.answer) == ("schema_mismatch", misfit)


class Positive(pydantic.BaseModel):
    number: int

    @pydantic.field_validator("number")
    @classmethod
    def is_positive(cls, number):
        assert number > 0, "too small"
        return number


async def approve(task, answer):
    return True


@pytest.mark.parametrize(("check", "quality"), [(lambda *_: True, 0), (approve, 0), (None, None)])
def test_an_answer_that_a_validator_rejects_is_a_misfit(check, quality):
    colony = Colony({"m": echo}, check=check, compete=["solo"])
    result = colony.run('{"number": -1}', output=Positive)
    assert (result.quality, result.stopped.code) == (quality, "schema_mismatch")
    assert pickle.loads(pickle.dumps(result)).to_dict()["stopped"]["code"] == "schema_mismatch"
    with pytest.raises(AnswerError, match="too small") as caught:
        _ = result.output
    assert isinstance(caught.value.__cause__, pydantic.ValidationError)

    result = Colony({"m": say('```json\n{"number": 1}\n```')}, check=check).run("Go", output=Positive)
    assert (result.quality, result.stopped, result.output.number) == (check and 1, None, 1)


def plain_search(lock: threading.Event, query: str, user: str = "ana", **rest):
    """Searches."""
    return user


async def typed_search(lock: threading.Event, query: Place, user: str, guard: threading.Event):
    """Searches."""
    return query.city and user


@pytest.mark.parametrize(
    ("function", "query"),
    [(plain_search, "x"), (functools.partial(typed_search, guard=None), {"city": "Porto"})],
)
def test_a_bound_argument_is_out_of_the_models_reach(function, query):
    tool = Tool(functools.partial(function, threading.Event(), user="bob"))
    assert (list(tool.parameters["properties"]), tool.description) == (["query"], "Searches.")
    assert tool.name.endswith("_search")

    def model(request):
        if request.messages[-1]["role"] == "tool":
            return prompt(request)
        return Reply(tool_calls=[{"id": "1", "name": tool.name, "arguments": {"query": query}}])

    assert Colony({"m": model}).run("Go", tools=[tool]).answer == "bob"
    overridden = tool.invoke({"query": query, "user": "eve"})
    assert (asyncio.run(overridden) if tool.is_async else overridden) == "bob"


@pytest.mark.parametrize(
    "pieces",
    [
        [Reply("Hello "), Reply("world")],
        [Reply("Hello "), "world"],
        ["Hello ", Reply("world")],
        ["Hello ", "world", Reply("Hello world")],
        ["Hello ", Reply("Hello world")],
        [Reply("Hel"), Reply("l"), Reply("o w"), Reply("o"), Reply("rld")],
    ],
)
def test_a_generators_replies_lose_no_text_or_usage(pieces):
    def model(request):
        yield Reply(input_tokens=1000, output_tokens=1)
        yield from pieces
        yield Reply(output_tokens=5)

    stream = Colony({"m": model}).stream("Go")
    assert "".join(stream) == "Hello world"
    for result in (stream.result, Colony({"m": model}).run("Go")):
        assert (result.answer, result.input_tokens, result.output_tokens) == ("Hello world", 1000, 5)


def test_a_generators_replies_lose_no_tool_call_or_stop():
    def model(request):
        if request.messages[-1]["role"] == "tool":
            yield Reply("".join(turn["content"] for turn in request.messages[2:]), stop="length")
        else:
            for name in "ab":
                yield Reply(tool_calls=[{"id": name, "name": "same", "arguments": {"text": name}}])
        yield Reply(output_tokens=5)

    result = Colony({"m": model}).run("Go", tools=[Tool(lambda text: text, name="same")])
    assert (result.answer, result.stopped.code) == ("ab", "reply_truncated")


def test_a_bug_in_a_callback_is_logged_once_and_without_keys(caplog, monkeypatch):
    def faulty(request):
        raise ValueError(f"bad key {KEY}")

    monkeypatch.setenv("SOME_API_KEY", KEY)
    colony = Colony({"faulty": faulty, "spare": echo})
    assert colony.run("Go").model == "spare"
    with pytest.raises(ModelError) as caught:
        colony.run("Go", allow=["faulty"])
    assert isinstance(caught.value.__cause__, ValueError)
    assert [record.levelname for record in caplog.records] == ["WARNING"]
    assert all(part in caplog.text for part in ("'faulty'", "in faulty", "ValueError: bad key [key]"))
    assert KEY not in caplog.text


@pytest.mark.parametrize("error", [HttpError(400), holobiont.Failure("no")])
def test_a_classified_failure_is_not_logged(error, caplog):
    def model(request):
        raise error

    with pytest.raises(ModelError):
        Colony({"m": model}).run("Go")
    assert not caplog.records


def test_content_may_be_a_list_of_text_parts():
    parts = [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]
    colony = Colony({"m": lambda request: f"{request.system}|{prompt(request)}"})
    turns = [{"role": "system", "content": parts}, {"role": "user", "content": parts}]
    assert colony.run(turns, species="solo").answer == "a\nb|a\nb"
    with pytest.raises(InputError, match=r"`messages\[0\].content`: expected a str or a list of text"):
        colony.run([{"role": "system", "content": [{"type": "image_url"}]}, turns[1]])


def test_an_error_names_a_turn_by_its_place_among_all_that_were_given():
    turns = [{"role": "system", "content": "Be brief."}, {"role": "narrator", "content": "a"}]
    with pytest.raises(InputError, match=r"`messages\[1\].role`"):
        Colony({"m": lambda request: "ok"}).run(turns)


def test_a_result_names_a_model_that_was_left_out():
    def down(request):
        raise holobiont.Failure("no credit", kind="quota")

    colony = Colony({"down": down, "well": lambda request: "ok"})
    first, second = colony.run("q").why, colony.run("q").why
    assert (first.left_out, [each.cause for each in second.left_out]) == ([], ["unavailable"])
    assert "Left out down, since it is failing" in str(second)


def test_a_pickle_keeps_the_settings_and_what_was_learned():
    colony = Colony({"m": echo}, budget={"calls": 2}, compete=["solo"])
    first = colony.run("One")
    for twin in (pickle.loads(pickle.dumps(colony)), copy.deepcopy(colony)):
        assert twin.feedback(first.id, 1.0)
        assert [twin.run("Two").answer, twin.run("Three").answer] == ["Two", None]


def test_a_pickle_that_lost_a_callback_says_how_to_give_it_again():
    colony = Colony({"m": say("ok")}, check=lambda *_: True)
    colony.run("One")
    twin = pickle.loads(pickle.dumps(colony))
    assert twin.trails() == colony.trails()
    with pytest.raises(InputError, match="set_models"):
        twin.run("Two")
    twin.set_models(colony.models)
    with pytest.raises(InputError, match="check"):
        twin.run("Two")
    twin.check = colony.check
    assert twin.run("Two").quality == 1


def test_a_state_file_outlives_a_killed_process(tmp_path):
    source = """
        import os, sys
        from holobiont import Colony
        print(Colony({"m": lambda request: "ok"}, state=sys.argv[1]).run("Hello").id, flush=True)
        os._exit(0)
    """
    id = run_script(source, tmp_path / "state.db").strip()
    with Colony({"m": echo}, state=tmp_path / "state.db", budget={"calls": 1}) as colony:
        assert colony.feedback(id, 1.0)
        assert colony.run("More").stopped.code == "budget_exhausted"
        assert pickle.loads(pickle.dumps(colony)).feedback(id, 1.0) is False


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_fails_the_task_and_no_call_starts_unsaved(tmp_path):
    source = """
        import resource, sys
        from holobiont import Colony, StateError

        calls = []
        colony = Colony({"m": lambda request: calls.append(request) or "ok"}, state=sys.argv[1])
        colony.run("Before")
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1]))
        try:
            colony.run("During")
        except StateError as error:
            print(error.code)
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        print(colony.run("After").answer, len(calls), colony.status().running)
    """
    assert run_script(source, tmp_path / "state.db") == "storage\nok 2 0\n"


def test_a_missing_file_is_the_usual_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        Colony.load(tmp_path / "none.holo", models={"m": echo})


def test_models_can_be_replaced():
    colony = Colony({"old": say("old")})
    with pytest.raises(InputError):
        colony.set_models({})
    assert colony.run("Hi").answer == "old"
    colony.set_models({"new": say("new")})
    assert colony.run("Hi").answer == "new"


def test_a_built_in_species_is_data():
    own = next(species for species in holobiont.built_in_species() if species["name"] == "sso") | {
        "name": "own"
    }
    assert Colony({"m": echo}, species=[own]).run("Hi", species="own").calls == 7


def test_traces_and_trails_load_into_pandas():
    colony = Colony({"m": say("ok")}, policy="paper")
    with colony.trace() as trace:
        result = colony.run("A secret text", type="math", expected="ok")
    colony.run("Unseen", type="code", expected="ok")
    frame = pandas.DataFrame(trace)
    assert set(frame.task.dropna()) == {result.id}
    assert frame[frame.kind == "call-end"].cost.sum() == pytest.approx(result.cost)
    assert "secret" not in str(trace)
    assert colony.trails().meta.to_pandas().loc["math"].idxmax() == result.species
    assert len(pandas.DataFrame(result.call_log)) == result.calls
    assert list(pandas.DataFrame(colony.fossils()).type) == ["math", "code"]


def test_text_stays_text_in_a_notebook():
    markup = "<script>alert(1)</script>"
    colony = Colony({markup: say(markup)}, policy="paper")
    with colony.trace() as trace:
        result = colony.run("Hi", type=markup, expected="no")
    for shown in (colony, result, result.why, trace, colony.report(), colony.trails()):
        assert "&lt;script&gt;" in shown._repr_html_()
        assert "<script>" not in shown._repr_html_()


def test_a_dropped_colony_is_freed():
    colony = Colony({"m": echo})
    colony.run("Hi")
    driver = weakref.ref(colony._driver)
    del colony
    eventually(lambda: gc.collect() is not None and driver() is None)


def test_importing_it_needs_no_other_package_and_no_asyncio():
    source = """
        import sys
        before = set(sys.modules)
        import holobiont
        holobiont.Colony({"m": lambda request: "ok"}).run("Hi").why
        import holobiont.inputs
        added = {name.partition(".")[0] for name in set(sys.modules) - before}
        print(added - sys.stdlib_module_names, "asyncio" in added)
    """
    assert run_script(source) == "{'holobiont'} False\n"


def test_closing_lets_go_of_the_state_file(tmp_path):
    with Colony({"m": lambda _: "ok"}, state=tmp_path / "state.db") as colony:
        id = colony.run("Hello").id
    assert [path.name for path in tmp_path.iterdir()] == ["state.db"]
    assert colony.feedback(id, 1.0)


def test_a_client_in_the_place_of_a_model_is_told_what_to_write():
    client = type("OpenAI", (), {"__module__": "openai._client"})()
    with pytest.raises(TypeError, match=r"Model.openai\(client"):
        Colony({"m": client})


def test_a_wrong_type_is_named_in_plain_words():
    with pytest.raises(InputError, match="`budget`: expected an object; found integer `5`"):
        Colony({"m": lambda _: "ok"}, budget=5)
