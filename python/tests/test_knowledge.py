"""Cards, memory and personas in a colony."""

import asyncio
import copy
import pickle

import pytest
from support import prompt, say

from holobiont import AnswerError, Colony, ColonyKnowledge, ColonyMemory, InputError, Knowledge, Memory

ORDER = {
    "id": "order",
    "when": ["where is my order"],
    "function": "track",
    "tests": [{"question": "where is the order", "expect": "left"}],
}
HOURS = {"id": "hours", "when": ["when do you open"], "answer": "At nine."}


def track(call):
    return f"It left, {call.user}."


async def atrack(call):
    await asyncio.sleep(0)
    return track(call)


def test_a_colonys_parts_have_the_methods_of_the_standalone_ones():
    for alone, part in ((Knowledge, ColonyKnowledge), (Memory, ColonyMemory)):
        assert {name for name in set(dir(alone)) - set(dir(part)) if name[0] != "_"} <= {
            "load",
            "from_bytes",
            "read",
        }


@pytest.mark.parametrize("function", [track, atrack])
def test_a_function_answers_and_is_checked(function):
    colony = Colony({"m": say("model")}, cards=[ORDER], functions={"track": function})
    assert colony.run("Where is my order?", user="ana").answer == "It left, ana."
    assert asyncio.run(colony.arun("Where is my order?", user="bo")).answer == "It left, bo."
    assert list(colony.stream("Where is my order?", user="cy")) == ["It left, cy."]
    for deck in (colony.knowledge, Knowledge([ORDER], functions={"track": function})):
        assert (deck.check().passed, deck.check().not_run) == (1, 0)
        assert deck.check({"track": say("lost")}).findings[0].problem == "wrong_answer"
    assert Knowledge([ORDER]).check().not_run == 1


def test_a_function_that_is_missing_fails_or_passes_leaves_the_task_to_a_model(caplog):
    colony = Colony({"m": say("model")}, cards=[ORDER])
    result = colony.run("Where is my order?")
    assert result.answer == "model"
    assert "none named 'track'" in result.knowledge.warnings[0]
    assert "'track' failed" in caplog.text
    colony.functions["track"] = say(None)
    assert colony.run("Where is my order?").answer == "model"


def test_a_workflows_failure_has_the_functions_exception_as_its_cause():
    flow = {"name": "flow", "stages": [{"role": "divide", "function": "divide"}]}
    colony = Colony({"m": say("x")}, species=[flow], functions={"divide": lambda call: 1 / 0})
    with pytest.raises(AnswerError) as raised:
        colony.run("x", species="flow")
    assert raised.value.code == "function_failed"
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


def test_changes_outlast_a_restart_a_copy_and_a_pickle(tmp_path):
    with Colony({"m": prompt}, cards=[ORDER], functions=[track], state=tmp_path / "s.db") as colony:
        colony.knowledge.add(HOURS)
        colony.memory.remember("Ana lives in Porto", user="ana", now=5)
        colony.set_persona({"name": "Mira", "identity": "You keep a lighthouse."})
        colony.memory_of("Mira").remember("Ana sails a ketch", user="ana")
    again = Colony({"m": prompt}, cards=[ORDER], functions=[track], state=tmp_path / "s.db")
    loaded = Colony.from_bytes(again.to_bytes(), {"m": prompt}, functions=[track])
    for each in (again, loaded, copy.deepcopy(loaded), pickle.loads(pickle.dumps(loaded))):
        assert each.knowledge.route("When do you open?").answer == "At nine."
        assert each.run("where is my order").calls == 0
        assert each.memory.recall("Porto", user="ana")[0].time == 5
        answer = each.run(
            "Does Ana live in Porto, and what does she sail?", user="ana", persona="Mira"
        ).answer
        assert "ketch" in answer
        assert "lives in Porto" not in answer
    assert len(Knowledge.from_bytes(again.knowledge.to_bytes())) == 2
    assert len(Memory.from_bytes(again.memory.to_bytes())) == 1


def test_one_card_or_persona_needs_no_list():
    colony = Colony({"m": say("x")}, cards=HOURS, personas={"name": "Mira", "identity": "A keeper."})
    assert colony.run("When do you open?", persona="Mira").answer == "At nine."


def test_bad_input_names_its_cause():
    with pytest.raises(InputError, match="two cards have the id"):
        Colony({"m": say("x")}, cards=[HOURS, HOURS])
    with pytest.raises(TypeError, match="has no name"):
        Colony({"m": say("x")}, functions=[lambda call: ""])
    colony = Colony({"m": say("x")})
    with pytest.raises(InputError, match="no persona named"):
        colony.memory_of("Mia").remember("x")
    with pytest.raises(InputError, match="`user` is empty"):
        colony.run("x", user="")
