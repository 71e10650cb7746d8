"""Cards that answer with no model call, on their own or as a colony's."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, cast

from . import _native
from ._files import Files, note_all, split
from ._function import Function, Functions, by_name, result_of
from ._json import encode
from ._learner import Path, Saved, Standalone

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from . import records
    from ._driver import Driver
    from .inputs import Card, DeckSettings, QuestionOptions, Subject


class Deck(Saved):
    """All that can be asked of cards, wherever they are kept."""

    functions: Mapping[str, Function]
    """The host functions that the cards name."""

    def write(self, path: Path) -> None:
        """Writes a new `.md`, `.csv` or `.json` file or, with no extension, a folder of skills."""
        self._do("write", os.path.expanduser(path))

    def __len__(self) -> int:
        return int(self._do("count"))

    def __repr__(self) -> str:
        return f"<Knowledge of {len(self)} cards>"

    def cards(self) -> list[Card]:
        """Every card."""
        return list(self._do("cards"))

    def card(self, id: str) -> Card | None:
        """The card with this id."""
        return cast("Card | None", self._do("card", id))

    def add(self, card: Card) -> None:
        """Adds a card, or replaces the one with its id."""
        self._do("add", card)

    def remove(self, id: str) -> bool:
        """Removes a card, and tells whether there was one."""
        return self._do("remove", id) is not None

    def set_cards(self, cards: Iterable[Card] | Files) -> None:
        """Makes these the cards, or those in these files, and keeps what was learned of those that stay."""
        given, files = split(cards)
        if files:
            note_all(self._do("read", files))
        else:
            self._do("set_cards", given)

    def configure(self, **settings: Unpack[DeckSettings]) -> None:
        """Changes these settings, and keeps the others."""
        self._do("configure", self._do("settings") | settings)

    def explain(self, text: str, **options: Unpack[QuestionOptions]) -> records.RouteExplanation:
        """The route, with the words that decided it."""
        return cast(
            "records.RouteExplanation", self._get("RouteExplanation", "explain", {"text": text, **options})
        )

    def context(self, text: str, **options: Unpack[QuestionOptions]) -> str | None:
        """The text of the cards that bear on a question, for a model's prompt."""
        return cast("str | None", self._do("context", {"text": text, **options}))

    def feedback(
        self, text: str, card: str | None, right: bool = True, **options: Unpack[QuestionOptions]
    ) -> None:
        """Says that a card is right or wrong for a question or, with `None`, that no card answers it."""
        verdict = "no_card" if card is None else {"right" if right else "wrong": card}
        self._do("feedback", ({"text": text, **options}, verdict))

    def verify(self, text: str, answer: str, **options: Unpack[QuestionOptions]) -> records.Anchoring:
        """How far the cards support each sentence of a model's answer to a question."""
        return cast(
            "records.Anchoring", self._get("Anchoring", "verify", ({"text": text, **options}, answer))
        )

    def check(self, functions: Functions | None = None) -> records.DeckReport:
        """Looks for conflicts, and runs the cards' tests: through `functions`, or else the deck's own.

        With no functions at all, the tests of cards that name one are routed and counted as `not_run`.
        """
        named = self.functions if functions is None else by_name(functions)
        results = [result_of(named, call) for call in self._do("function_tests")] if named else []
        return cast("records.DeckReport", self._get("DeckReport", "check_given", results))

    def scan(self, times: int = 2) -> records.GrowthScan:
        """The gaps that have come up at least this many times, and what only you can mend."""
        return cast("records.GrowthScan", self._get("GrowthScan", "scan", times))

    def grow(
        self, draft: Callable[[str], str], *, keep: bool = False, times: int = 2, limit: int = 10
    ) -> list[records.Proposal]:
        """Drafts and tries a change for each gap. `draft` has a model answer a prompt.

        No card changes. With `keep`, the proposals wait for `approve`; without, it is a dry run.
        """
        return [
            self._get("Proposal", "propose", (gap, draft(gap["prompt"]) if gap["prompt"] else "", keep))
            for gap in self._do("scan", times)["gaps"][:limit]
        ]

    def proposals(self) -> list[records.Proposal]:
        """Every proposal that was kept, oldest first."""
        return list(self._get("Proposal", "proposals"))

    def approve(self, number: int, answer: str | None = None) -> records.Proposal:
        """Puts a proposal into the deck, if it still breaks nothing. `answer` replaces the drafted one."""
        return cast("records.Proposal", self._get("Proposal", "approve", (number, answer)))

    def reject(self, number: int) -> records.Proposal:
        """Turns a proposal down. Its questions are not taken up again."""
        return cast("records.Proposal", self._get("Proposal", "reject", number))

    def roll_back(self, number: int) -> records.Proposal:
        """Takes an approved proposal out of the deck."""
        return cast("records.Proposal", self._get("Proposal", "roll_back", number))

    def calibrate(self, embedded: bool = False) -> records.DeckCalibration:
        """Fits the confidence afresh, and tells from where cards answer alone."""
        self._do("calibrate")
        return cast("records.DeckCalibration", self._get("DeckCalibration", "calibration", embedded))

    def observe(self, subject: Subject, name: str, quality: float) -> None:
        """Counts an outcome, from 0 to 1, towards the trust in a card, a source or a model."""
        self._do("observe", (subject, name, quality))

    def trust(self, subject: Subject, name: str) -> records.Trust:
        """How far a card, a source or a model is trusted."""
        return cast("records.Trust", self._get("Trust", "trust", (subject, name)))

    def standings(self) -> list[records.Trust]:
        """The trust in all that has had an outcome."""
        return list(self._get("Trust", "standings"))

    def blind_spots(self) -> list[records.BlindSpot]:
        """Questions that no card covered."""
        return list(self._get("BlindSpot", "blind_spots"))

    def dismiss_blind_spot(self, text: str) -> bool:
        """Drops a question from the blind spots, and tells whether it was one."""
        return bool(self._do("dismiss_blind_spot", text))

    def forget_user(self, user: str) -> int:
        """Erases a user's questions, and returns their number."""
        return int(self._do("forget_user", user))


class Knowledge(_native.Knowledge, Deck, Standalone):
    """A deck of cards. `route` finds the card for a question, and says whether it may answer alone."""

    def __new__(
        cls,
        cards: Iterable[Card] | Files = (),
        *,
        functions: Functions = (),
        **settings: Unpack[DeckSettings],
    ) -> Self:
        given, files = split(cards)
        deck = super().__new__(cls, encode(given, "invalid_config"), encode(settings, "invalid_config"))
        deck.functions = by_name(functions)
        if files:
            deck.set_cards(files)
        return deck

    @classmethod
    def read(cls, *files: Path, functions: Functions = (), **settings: Unpack[DeckSettings]) -> Self:
        """The cards and synonyms in Markdown, CSV, JSON or YAML files, or folders of those or of skills."""
        return cls(files, functions=functions, **settings)

    @classmethod
    def from_bytes(cls, saved: bytes, functions: Functions = ()) -> Self:
        """The deck that `to_bytes` gave."""
        deck = super().from_bytes(saved)
        deck.functions = by_name(functions)
        return deck


class ColonyKnowledge(Deck):
    """A colony's cards. A change is part of the colony's state, and holds for its next task."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self.functions = driver.functions

    def route(self, text: str, **options: Unpack[QuestionOptions]) -> _native.Route:
        """Finds the card for a question. The options are `domain`, `user` and `embedding`."""
        return _native.Route(self._command(encode({"route": {"text": text, **options}})))

    def to_bytes(self) -> bytes:
        """The cards and all that was learned, for `Knowledge.from_bytes`."""
        return self._driver.change(self._driver.native.save_knowledge)

    def _command(self, command: str) -> str:
        return self._driver.command(f'{{"knowledge": {command}}}')
