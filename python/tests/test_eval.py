"""Recording outcomes with your own callables, and comparing policies on them."""

import asyncio
import json
import os
from functools import partial
from types import SimpleNamespace

import nbclient
import nbformat
import pandas
import pytest
from support import ROOT, prompt

import holobiont
from holobiont import CapError, Failure, InputError, Model, ModelError, Reply

RECORDED = ROOT / "wasm/demo/outcomes.jsonl"


def tasks(count):
    kinds = ["easy", "hard"]
    return [{"type": kinds[n % 2], "text": f"{kinds[n % 2]} {n}", "expected": n + 1000} for n in range(count)]


def answer(request, knows_hard):
    kind, number = prompt(request).split()
    return str(int(number) + 1000) if knows_hard or kind == "easy" else "no idea"


def pupils(calls):
    def large(request):
        calls.append(request)
        return Reply(answer(request, True), input_tokens=10, output_tokens=10)

    async def small(request):
        calls.append(request)
        await asyncio.sleep(0)
        for letter in answer(request, False):
            yield letter
        yield Reply(input_tokens=10, output_tokens=10)

    return {
        "large": Model(large, input_price=10, output_price=10),
        "small": Model(small, input_price=1, output_price=1),
    }


def test_one_call_goes_from_tasks_to_a_saving_and_again_for_nothing(tmp_path):
    calls, settings = [], {"baseline": "large", "tolerance": 0.1, "seeds": 3}
    first = holobiont.compare(tasks(120), pupils(calls), swarms=["solo"], out=tmp_path, **settings)
    assert (first.recommendation.advice, len(calls)) == ("route", 240)
    assert 0.4 < first.to_pandas().saving["adaptive_warm"] < 0.6
    assert first.to_pandas().quality["small"] == pytest.approx(0.5)

    pandas.DataFrame(tasks(120)).to_csv(tmp_path / "tasks.csv", index=False, sep=";")
    again = holobiont.compare(
        tmp_path / "tasks.csv", pupils(calls), swarms=["solo"], out=tmp_path, **settings
    )
    assert again == first == holobiont.compare(tmp_path / "outcomes.jsonl", **settings)
    assert len(calls) == 240


def test_samples_stay_apart_and_are_saved_whatever_the_order(tmp_path):
    calls = []

    def guess(request):
        calls.append(request)
        return str(len(calls))

    record = partial(holobiont.record, models={"m": guess}, swarms=["vote", "aco"], out=tmp_path)
    rows = record(tasks(6))
    assert [outcome["calls"] for outcome in rows[0]["outcomes"].values()] == [5, 4]
    with (tmp_path / "saved-replies.jsonl").open("a") as file:
        file.write('{"key": "torn')
    record(tasks(6)[::-1], check=lambda task, answer: 0.5)
    assert len(calls) == 6 * 9


def test_a_callable_that_names_another_model_is_asked_again(tmp_path):
    def model(name):
        return lambda request: name

    for name in ("first", "second"):
        for callback in (model(name), partial(lambda request, name: name, name=name)):
            [row] = holobiont.record(tasks(1), {"m": callback}, swarms=["m"], out=tmp_path)
            assert row["outcomes"]["m"]["answer"] == name


def test_a_model_that_is_named_in_settings_or_in_a_helper_is_asked_again(tmp_path, monkeypatch):
    def callbacks(name):
        options, table = SimpleNamespace(model=name), {"model_id": name}

        def helper():
            return name

        return [lambda _: options.model, lambda _: table["model_id"], lambda _: helper(), by_environment]

    def by_environment(request):
        return os.environ["CHAT_MODEL"]

    for name in ("first", "second"):
        monkeypatch.setenv("CHAT_MODEL", name)
        for number, callback in enumerate(callbacks(name)):
            [row] = holobiont.record(tasks(1), {"m": callback}, swarms=["m"], out=tmp_path / str(number))
            assert row["outcomes"]["m"]["answer"] == name, number


def test_a_swarm_that_lost_a_call_is_unscored(tmp_path):
    def model(request):
        if "Second" in request.system and "hard" in prompt(request):
            raise Failure("no", "rejected")
        return "1000"

    pair = {"name": "pair", "stages": [{"role": "a", "angles": ["First", "Second"]}, {"role": "b"}]}
    rows = holobiont.record(tasks(2), {"m": model}, species=[pair], swarms=["pair"], out=tmp_path)
    assert [row["outcomes"]["pair:m"]["quality"] for row in rows] == [1, None]


def test_a_slip_in_a_comparison_costs_nothing_and_no_other_file_is_replaced(tmp_path):
    calls = []
    compare = partial(holobiont.compare, tasks(4), pupils(calls), out=tmp_path)
    for slip in ({"baseline": "lrge"}, {"tolerance": 5}, {"tolerence": 0.1}, {"swarms": ["small"]}):
        with pytest.raises(InputError):
            compare(**slip)
    (tmp_path / "outcomes.jsonl").write_text("mine")
    with pytest.raises(FileExistsError):
        compare()
    assert (calls, (tmp_path / "outcomes.jsonl").read_text()) == ([], "mine")


def test_a_conversation_is_recorded_under_its_last_question(tmp_path):
    task = {"messages": [{"role": "user", "content": "easy 2"}], "expected": "1002", "embedding": [1, 0]}
    [row] = holobiont.record([task], pupils([]), swarms=["large"], out=tmp_path)
    assert (row["text"], row["embedding"]) == ("easy 2", [1, 0])


def test_a_failure_is_unscored_and_tried_again(tmp_path):
    down = {"hard 3"}

    def flaky(request):
        if prompt(request) in down:
            raise Failure("no", "rejected")
        return answer(request, True)

    compare = partial(
        holobiont.compare, tasks(6), pupils([]) | {"flaky": flaky}, swarms=["solo"], out=tmp_path
    )
    evaluation = compare()
    assert (evaluation.left_out, [arm.arm for arm in evaluation.coverage if arm.unscored]) == (1, ["flaky"])
    down.clear()
    assert compare().left_out == 0


def test_judges_cost_the_swarm_nothing(tmp_path):
    models = pupils([]) | {
        "judge": Model(lambda _: "Score: 8/10", input_price=99, output_price=99, answers=False)
    }
    [row] = holobiont.record(["easy 2"], models, judges=["judge"], swarms=["large"], out=tmp_path)
    assert (row["outcomes"]["large"]["quality"], row["outcomes"]["large"]["cost"]) == (
        0.8,
        pytest.approx(2e-4),
    )


def test_it_stops_before_money_is_wasted(tmp_path):
    calls = []
    record = partial(holobiont.record, models=pupils(calls), out=tmp_path)
    with pytest.raises(InputError, match="task 3: nothing can score it"):
        record([*tasks(2), "easy 2"])
    with pytest.raises(InputError, match='no swarm named "smal"'):
        record(tasks(2), swarms=["smal"])
    assert not calls
    with pytest.raises(CapError):
        record(tasks(50), budget={"calls": 5})
    assert len(calls) <= 5
    with pytest.raises(ModelError):
        record(tasks(50), models={"broken": lambda request: 1 / 0})


def test_it_first_tells_the_most_that_it_may_cost(tmp_path, capsys):
    holobiont.record(tasks(3), pupils([]), swarms=["large", "vote:small"], out=tmp_path)
    said = capsys.readouterr().err
    assert said.startswith("At most 18 calls")
    assert "may cost up to $0." in said


def test_rows_and_data_frames_compare_as_their_file_does():
    rows = [json.loads(line) for line in RECORDED.read_text(encoding="utf-8").splitlines()]
    long = [row | outcome | {"arm": arm} for row in rows for arm, outcome in row["outcomes"].items()]
    frame = pandas.DataFrame(long).drop(columns="outcomes")
    by_file, by_rows, by_frame = (holobiont.compare(data, seeds=2) for data in (RECORDED, rows, frame))
    assert by_file == by_rows == by_frame
    assert str(by_file).endswith(by_file.recommendation.text)


def test_the_notebook_runs_and_draws_its_plots(monkeypatch):
    path = ROOT / "examples/python/study.ipynb"
    monkeypatch.setenv("PYTHONPATH", os.path.dirname(holobiont.__path__[0]))
    notebook = nbformat.read(path, as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": path.parent}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 4
