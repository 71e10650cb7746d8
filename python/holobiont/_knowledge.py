"""Cards that answer with no model call, and a memory of what was said."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, cast

from . import _native
from ._files import Files, note_all, split
from ._json import command, encode
from ._learner import Path, Saved, read_state

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from . import records
    from .inputs import Card, DeckSettings, Layer, MemoryFilter, MemorySettings, QuestionOptions, Subject


class Knowledge(_native.Knowledge, Saved):
    """A deck of cards. `route` finds the card for a question, and says whether it may answer alone."""

    def __new__(cls, cards: Iterable[Card] | Files = (), **settings: Unpack[DeckSettings]) -> Self:
        given, files = split(cards)
        deck = super().__new__(cls, encode(given, "invalid_config"), encode(settings, "invalid_config"))
        if files:
            deck.set_cards(files)
        return deck

    @classmethod
    def read(cls, *files: Path, **settings: Unpack[DeckSettings]) -> Self:
        """The cards and synonyms in Markdown, CSV, JSON or YAML files, or in folders of those or of skills."""
        return cls(files, **settings)

    def write(self, path: Path) -> None:
        """Writes the cards to a new `.md`, `.csv` or `.json` file or, with no extension, a folder of skills."""
        self._do("write", os.path.expanduser(path))

    @classmethod
    def load(cls, path: Path) -> Self:
        """The deck that `save` wrote."""
        return cls.from_bytes(read_state(path))

    @classmethod
    def from_bytes(cls, saved: bytes) -> Self:
        """The deck that `to_bytes` gave."""
        return super().__new__(cls, saved=saved)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (self.to_bytes(),)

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

    def check(self) -> records.DeckReport:
        """Runs the cards' tests, and looks for conflicts among them."""
        return cast("records.DeckReport", self._get("DeckReport", "check"))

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


class Memory(_native.Memory, Saved):
    """What was said, kept apart for each user. Times are in milliseconds since 1970."""

    def __new__(cls, **settings: Unpack[MemorySettings]) -> Self:
        return super().__new__(cls, encode(settings, "invalid_config"))

    @classmethod
    def load(cls, path: Path) -> Self:
        """The memory that `save` wrote."""
        return cls.from_bytes(read_state(path))

    @classmethod
    def from_bytes(cls, saved: bytes) -> Self:
        """The memory that `to_bytes` gave."""
        return super().__new__(cls, saved=saved)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (self.to_bytes(),)

    def __len__(self) -> int:
        return int(self._do("count"))

    def __repr__(self) -> str:
        return f"<Memory of {len(self)} records>"

    def _at(self, now: int | None, name: str, *argument: object) -> Any:
        return command(lambda text: self._command(text, now), name, *argument)

    def configure(self, **settings: Unpack[MemorySettings]) -> None:
        """Changes these settings, and keeps the others."""
        self._do("configure", self._do("settings") | settings)

    def get(self, id: str, user: str | None = None) -> records.MemoryRecord | None:
        """The record with this id."""
        return cast("records.MemoryRecord | None", self._get("MemoryRecord", "get", (user, id)))

    def standing(self, user: str | None = None) -> list[records.MemoryRecord]:
        """The records that belong in every prompt."""
        return list(self._get("MemoryRecord", "standing", user))

    def timeline(
        self, user: str | None = None, *, now: int | None = None, **filter: Unpack[MemoryFilter]
    ) -> list[records.MemoryRecord]:
        """The records that pass the filter, in order of time."""
        from ._display import record

        return list(record("MemoryRecord", self._at(now, "timeline", (user, filter))))

    def link(self, id: str, relation: str, other: str, user: str | None = None) -> None:
        """Ties two records, so that one brings the other to mind."""
        self._do("link", (user, id, relation, other))

    def set_layer(self, id: str, layer: Layer, user: str | None = None, *, now: int | None = None) -> None:
        """Moves a record to another layer."""
        self._at(now, "set_layer", (user, id, layer))

    def forget(self, id: str, user: str | None = None) -> bool:
        """Erases a record, and tells whether there was one."""
        return bool(self._do("forget", (user, id)))

    def forget_episode(self, episode: str, user: str | None = None) -> int:
        """Erases an episode's records, and returns their number."""
        return int(self._do("forget_episode", (user, episode)))

    def forget_user(self, user: str | None) -> int:
        """Erases a user's records, and returns their number."""
        return int(self._do("forget_user", user))

    def sweep(self, now: int | None = None) -> int:
        """Erases the context records that have faded, and returns their number."""
        return int(self._at(now, "sweep"))
