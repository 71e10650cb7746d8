"""Card and persona files, and growth."""

import pytest
from support import ROOT

from holobiont import Colony, InputError, Knowledge

SHOP = ROOT / "examples/shop"


def test_a_deck_is_read_from_files_and_written_to_them(tmp_path):
    deck = Knowledge.read(SHOP / "cards")
    assert deck.route("when are you open").answer == "Tuesday to Saturday from 9 to 18."
    assert deck.route("reimburse me").card == "refund"
    deck.write(tmp_path / "all.csv")
    assert Knowledge(str(tmp_path / "all.csv")).cards() == deck.cards()


def test_what_is_wrong_with_a_file_is_told(tmp_path):
    (tmp_path / "faq.csv").write_text("question,answer\nWhy?,\nHow?,So.")
    with pytest.warns(UserWarning, match="faq.csv:2: left out"):
        assert len(Knowledge.read(tmp_path)) == 1
    (tmp_path / "faq.csv").write_text("question,anwser\nHow?,So.")
    with pytest.raises(InputError, match="did you mean `answer`"):
        Knowledge.read(tmp_path)


def test_a_colony_takes_paths():
    seen = []

    def model(request):
        seen.append(request.system)
        return "A bike."

    with Colony({"m": model}, cards=SHOP / "cards", personas=[SHOP / "mira.md"]) as colony:
        assert colony.run("Do you rent out bicycles?").calls == 0
        result = colony.run("reimburse me", persona="mira")
    assert (result.answer, result.knowledge.card) == ("A bicycle.", "refund")
    assert "You are Mira" in seen[0]


def test_growth_is_a_dry_run_unless_kept():
    deck = Knowledge.read(SHOP / "cards")
    for question in ["Is there parking nearby?", "Is parking free?"]:
        deck.route(question)
    assert "parking nearby" in deck.scan().gaps[0].prompt
    assert deck.grow(lambda _: "Title: Parking\nAnswer: Here.")[0].card.answer == "Here."
    assert deck.proposals() == []
    deck.grow(lambda _: "Title: Parking\nAnswer: Here.", keep=True)
    assert deck.reject(1).status == "rejected"
    deck.approve(1)
    deck.set_cards(SHOP / "cards")
    assert deck.route("is parking free").answer == "Here."
