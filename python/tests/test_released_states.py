"""What each release saved, in every store and with every feature in use, must open whole.

To add a release's files: `python tests/test_released_states.py VERSION`. Never remake those that exist.
"""

import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from support import valkey_in

from holobiont import Colony, Intuition, Knowledge, Memory, Model, Router

STATES = Path(__file__).parent / "states"
CARDS = [
    {"id": "refund", "when": ["I want a refund"], "answer": "We refund any order within 30 days."},
    {"id": "legal", "when": ["can I sue my landlord"], "mode": "decline", "answer": "Ask a lawyer."},
]
MODELS = {
    "large": Model(lambda request: "42", input_price=3, output_price=15),
    "small": Model(lambda request: "41", input_price=0.1, output_price=0.4),
}
SETTINGS = {"budget": {"cost": 50}, "accounts": {"shop": {"calls": 500}}}


def fill(colony):
    """Returns what a later reader must find."""
    for number in range(30):
        colony.run(f"Add {number} and {42 - number}.", type="sum", expected="42", account="shop")
    colony.run("Add 1 and 41.", type="sum", species="aco", expected="42")
    colony.run("Add 2 and 40.", type="sum", key="kept")
    colony.teach("translate this into French", "translation")
    colony.memory.remember("Ana lives in Porto", user="ana", id="home")
    colony.run("My boat is called Petrel.", persona="Mira", user="ana", type="chat")
    colony.knowledge.feedback("money back please", "refund")
    waiting = colony.run("Will it rain tomorrow?", type="chat").id
    status = colony.status()
    return {"waiting": waiting, "calls": status.spent.calls, "shop": status.accounts["shop"].spent.calls}


def verify(colony, facts):
    status = colony.status()
    assert (status.spent.calls, status.accounts["shop"].spent.calls) == (facts["calls"], facts["shop"])
    assert len(colony.fossils()) >= 31 and colony.report().quality > 0.5
    assert [task["key"] for task in colony.resumable()] == ["kept"]
    assert colony.guess("translate this into French").label == "translation"
    assert colony.memory.recall("where does Ana live", user="ana")[0].id == "home"
    assert "Petrel" in colony.memory_of("Mira").recall("my boat", user="ana")[0].text
    assert "Will it rain tomorrow?" in [spot.question for spot in colony.knowledge.blind_spots()]
    assert colony.run("Money back, please").answer == CARDS[0]["answer"]
    assert colony.feedback(facts["waiting"], 1.0)


def make(folder):
    def colony(**options):
        personas = [{"name": "Mira", "identity": "You keep a lighthouse.", "lore": ["It is 40 m high."]}]
        return Colony(MODELS, cards=CARDS, personas=personas, **SETTINGS, **options)

    folder.mkdir(parents=True)
    facts = {}
    with colony() as plain:
        facts["snapshot"] = fill(plain)
        plain.save(folder / "colony.holo")
    with TemporaryDirectory() as live, colony(state=f"{live}/colony.db") as stored:
        facts["sqlite"] = fill(stored)
        # As a crash leaves it: with a journal that is not compacted.
        for name in ["colony.db", "colony.db-wal"]:
            shutil.copy(f"{live}/{name}", folder)
    with valkey_in(folder, "--save", "3600 1") as server:
        with colony(state=server.url) as replica:
            facts["valkey"] = fill(replica)
        server.terminate()
        server.wait()

    router = Router(["a", "b"])
    for _ in range(40):
        choice = router.choose(type="sum")
        router.feedback(choice.id, quality=choice.arm == "b", cost=0.001)
    facts["router"] = router.choose(type="sum").id
    net, deck, memory = Intuition(), Knowledge(CARDS), Memory()
    net.teach("card was declined", "payments")
    deck.feedback("money back please", "refund")
    memory.remember("Ana lives in Porto", id="home")
    for part in [router, net, deck, memory]:
        part.save(folder / f"{type(part).__name__.lower()}.holo")
    (folder / "facts.json").write_text(json.dumps(facts, indent=2) + "\n")


@pytest.fixture(params=sorted(STATES.iterdir()), ids=lambda folder: folder.name)
def saved(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / "saved")
    return folder, json.loads((folder / "facts.json").read_text())


def test_a_snapshot_opens(saved):
    folder, facts = saved
    with Colony.load(folder / "colony.holo", models=MODELS) as colony:
        verify(colony, facts["snapshot"])


def test_a_state_file_opens(saved):
    folder, facts = saved
    with Colony(MODELS, state=folder / "colony.db", **SETTINGS) as colony:
        verify(colony, facts["sqlite"])


def test_a_fleet_opens(saved):
    folder, facts = saved
    with valkey_in(folder) as server, Colony(MODELS, state=server.url, **SETTINGS) as colony:
        verify(colony, facts["valkey"])


def test_the_parts_that_stand_alone_open(saved):
    folder, facts = saved
    router = Router.load(folder / "router.holo")
    assert router.feedback(facts["router"], quality=1.0)
    assert sum(router.choose(type="sum").arm == "b" for _ in range(20)) > 15
    assert Intuition.load(folder / "intuition.holo").guess("card was declined").label == "payments"
    assert Knowledge.load(folder / "knowledge.holo").route("money back please").state == "accept"
    assert Memory.load(folder / "memory.holo").recall("where does Ana live")[0].id == "home"


if __name__ == "__main__":
    make(STATES / sys.argv[1])
