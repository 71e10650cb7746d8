"""The router, the equations, intuition, cards and memory, each on its own."""

import asyncio
import copy
import pickle

import pandas
import pytest

from holobiont import (
    Colony,
    ExpiredIdError,
    InputError,
    Intuition,
    Knowledge,
    Memory,
    Router,
    StateError,
    UnknownIdError,
    equations,
)


def test_a_router_weighs_cost_against_quality():
    def favourite(cost_weight):
        router, arms = Router(["a", "b"], cost_weight=cost_weight, cost_scale=0.01, seed=0), []
        for _ in range(300):
            choice = router.choose(type="math", text="Add.")
            quality, cost = {"a": (0.6, 0.001), "b": (0.9, 0.01)}[choice.arm]
            router.feedback(choice.id, quality=quality, cost=cost)
            arms.append(choice.arm)
        return max("ab", key=arms[-100:].count)

    assert (favourite(0.0), favourite(1.0)) == ("b", "a")


def test_a_routers_feedback_is_checked():
    router = Router(["a", "b"], max_pending=1)
    old, new = router.choose(), router.choose(allow=["b"])
    assert new.arm == "b"
    for error, id, quality in [
        (ExpiredIdError, old.id, 1),
        (UnknownIdError, "1-1", 1),
        (InputError, new.id, 2),
    ]:
        with pytest.raises(error):
            router.feedback(id, quality)
    assert [router.feedback(new.id, True), router.feedback(new.id, 0)] == [True, False]
    with pytest.raises(InputError, match="`cost_wieght`: unknown field"):
        Router(["a"], cost_wieght=1)


def test_a_router_is_changed_warmed_and_pickled():
    router = Router(("a", "b"), cost_weight=0.1)
    router.add_arm({"name": "c", "cost_hint": 2})
    router.remove_arm("a")
    log = [{"arm": "b", "quality": 0.1, "cost": 1}, {"arm": "c", "quality": 0.9}] * 30
    router.warm_start(pandas.DataFrame(log))
    router.configure(cost_weight=0)
    router.freeze()
    choice = router.choose()
    twin, choice = pickle.loads(pickle.dumps((router, choice)))
    assert (twin.arms, choice.arm, choice.shadow) == (["b", "c"], "c", None)
    assert twin.unscored(choice.id, cost=3)
    assert str(twin.report()).startswith("1 tasks")


def test_the_equations():
    assert equations.update(0.3, rho=0.1, deposit=0.24) == pytest.approx(0.51)
    assert equations.probabilities([1, 1], [1, 0.5]) == pytest.approx([0.8, 0.2])
    assert equations.upward(iter([0.25, 0.75])) == 0.5
    assert equations.downward(2, parent=1, row_sum=4) == 2.5
    assert equations.activation(0.5, low=0.25, high=0.75) == 0.5
    with pytest.raises(InputError, match="tau"):
        equations.probabilities([-1], [1])


def test_intuition_learns_and_forgets(tmp_path):
    net = Intuition(seed=0)
    net.teach("card was declined", "payments")
    net.teach("parcel never arrived", "shipping")
    net.save(tmp_path / "net.holo")
    guess = net.guess("my card bounced")
    assert (guess.label, guess.sure) == ("payments", False)
    assert 0 < guess.confidence < 1
    for twin in (Intuition.load(tmp_path / "net.holo"), pickle.loads(pickle.dumps(net))):
        assert twin.guess("my card bounced") == guess
    assert (net.forget(label="payments"), net.labels, net.status().lessons) == (1, ["shipping"], 1)
    with pytest.raises(StateError):
        Memory.load(tmp_path / "net.holo")


async def label(text):
    return "payments"


async def stream_label(request):
    assert "card was declined" in request.messages[-1]["content"]
    yield "pay"
    yield "ments"


@pytest.mark.parametrize(
    "teacher",
    [
        {"teacher": lambda text: "payments"},
        {"teacher": label},
        {"model": lambda _: "payments"},
        {"model": stream_label},
    ],
)
def test_any_kind_of_teacher_is_asked_and_learned_from(teacher):
    for ask in (Intuition.contemplate, lambda *arguments: asyncio.run(Intuition.acontemplate(*arguments))):
        net = Intuition(**teacher, labels=["payments", "shipping"])
        assert ask(net, "card was declined").label == "payments"
        assert net.guess("card was declined").label == "payments"


def test_a_teacher_that_fails_teaches_nothing(caplog):
    net = Intuition()
    thought = net.contemplate("card was declined", lambda text: 1 / 0)
    assert (thought.verdict, net.labels) == ("unsure", [])
    assert "ZeroDivisionError" in thought.failure
    assert "The teacher failed" in caplog.text


def test_cards_route_learn_and_report():
    refund = {
        "id": "refund",
        "title": "Refunds",
        "when": ["how do I get my money back"],
        "answer": "Write to us.",
    }
    cards = Knowledge([refund])
    assert cards.route("can I have a refund?").card == "refund"
    route = cards.route("how do I get my money back")
    assert (route.state, route.answer, route.why.reason) == ("accept", "Write to us.", "verbatim")
    assert cards.route("zebra xylophone", user="ana").state == "blind_spot"
    assert [spot.question for spot in cards.blind_spots()] == ["zebra xylophone"]
    assert cards.forget_user("ana") == 1

    cards.add({"id": "hours", "when": ["when are you open"], "answer": "At nine."})
    cards.feedback("is the shop shut today", "hours")
    cards = pickle.loads(pickle.dumps(cards))
    assert (len(cards), cards.route("is the shop shut today").card) == (2, "hours")
    assert "Write to us." in cards.context("can I have a refund?")
    assert cards.explain("a refund").route.card == "refund"
    assert cards.verify("when are you open", "At nine.").support == "anchored"
    assert cards.check().grade == "pass"
    assert [cards.remove("hours"), cards.remove("hours")] == [True, False]
    with pytest.raises(InputError, match=r"`\[0\].wen`"):
        Knowledge([{"id": "a", "wen": []}])


def test_memory_keeps_users_apart_and_forgets():
    memory = Memory()
    assert memory.remember("Ana moved to Porto in May", id="m1", episode="chat-7") == "m1"
    memory.remember("Ana hates olives", id="m2", user="bo", tags=["food"], now=1000)
    memory = pickle.loads(pickle.dumps(memory))
    [found] = memory.recall("where does Ana live?", k=5)
    assert (found.id, found.text, found.layer) == ("m1", "Ana moved to Porto in May", "knowledge")
    assert found.score > 0
    assert [record.time for record in memory.timeline("bo", tags=["food"])] == [1000]
    assert (memory.get("m1").episode, memory.get("m1", user="bo")) == ("chat-7", None)
    assert (memory.get("m1").tags, memory.get("m1").outdated, memory.get("m1").key) == ([], False, None)
    assert (memory.forget_user("bo"), memory.forget("m1"), len(memory)) == (1, True, 0)


def test_a_colony_types_untyped_tasks_as_it_was_taught():
    colony = Colony({"m": lambda request: "ok"})
    colony.teach("card was declined", "payments")
    colony.consolidate()
    assert (colony.guess("my card bounced").label, colony.run("card was declined").type) == ("payments",) * 2
    assert (colony.forget(texts=["card was declined"]), colony.intuition_status().lessons) == (1, 0)


def test_a_copy_keeps_its_teacher_and_its_functions():
    net, cards = Intuition(teacher=str.upper), Knowledge(functions={"track": repr})
    for twin in (copy.copy, copy.deepcopy, lambda part: pickle.loads(pickle.dumps(part))):
        assert twin(net).contemplate("parcel").label == "PARCEL"
        assert twin(cards).functions == {"track": repr}


def test_a_cards_failed_test_does_not_quote_a_key(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "sk-0123456789")

    def track(call):
        raise ValueError("sk-0123456789 was refused")

    card = {"id": "order", "when": ["where is my order"], "function": "track", "tests": ["where's my order"]}
    assert "[key] was refused" in str(Knowledge([card], functions=[track]).check())
