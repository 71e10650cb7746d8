# Generated from bindings/schema.json by `pixi run generate`. Do not edit.
"""What Holobiont gives back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias


@dataclass(frozen=True)
class Shadow:
    """
    A run whose answer nobody is given. Score it as you score the choice, or by
    `agreement`.
    """

    arm: str
    """The arm's name."""
    id: str
    """What to give feedback on."""


@dataclass(frozen=True)
class Fossil:
    """What is left of a swarm once its task is done and scored."""

    cost: float
    """What its own calls cost."""
    quality: float
    """How well it did."""
    species: str
    """The species alone."""
    swarm: str
    """The species with its models."""
    traits: list[str]
    """The traits that it carried."""
    type: str
    """The task's type."""


Scorer: TypeAlias = Literal["check", "expected", "judges", "schema", "agreement"]
"""What gave an answer its quality."""


Phase: TypeAlias = Literal["nomadic", "statary"]
"""Whether the colony is finding its way or has found it."""


@dataclass(frozen=True)
class Spend:
    """What has been spent."""

    calls: int
    """Model calls."""
    cost: float
    """Dollars; 0 where no model has a price."""
    tokens: int
    """Input and output tokens together."""


@dataclass(frozen=True)
class TypeReport:
    """The tasks of one type."""

    arms: dict[str, int]
    """How many each arm answered."""
    champion: str | None
    """The challenger that has taken the type over from the baseline."""
    cost: float
    """What they cost together."""
    quality: float | None
    """Their mean quality, if any was scored."""
    tasks: int
    """How many have an outcome."""
    type: str
    """The type."""


FailureKind: TypeAlias = Literal[
    "rate_limited",
    "unavailable",
    "interrupted",
    "timeout",
    "quota",
    "unauthorized",
    "not_found",
    "rejected",
    "other",
]
"""How a call failed, which decides what the colony does next."""


Code: TypeAlias = Literal[
    "invalid_config",
    "invalid_task",
    "invalid_species",
    "invalid_value",
    "unknown_name",
    "unknown_id",
    "expired_id",
    "limit_exceeded",
    "queue_full",
    "budget_exhausted",
    "task_cap_reached",
    "deadline_passed",
    "cancelled",
    "model_failed",
    "unauthorized",
    "quota_exhausted",
    "reply_truncated",
    "schema_mismatch",
    "refused",
    "check_failed",
    "damaged_state",
    "newer_state",
    "storage",
    "internal",
]
"""What kind of thing went wrong. Numbers and names are the same in every language and are never reused."""


@dataclass(frozen=True)
class Candidate:
    """How one arm looked at a decision."""

    arm: str
    """The arm's name."""
    cost: float
    """The cost expected."""
    quality: float
    """The quality expected on this task. Under the paper's rule, the species' τ."""
    score: float
    """What the policy ranked by."""
    trials: float
    """How many outcomes of this arm on this type still count."""
    uncertainty: float
    """The standard deviation of that expectation."""


Reason: TypeAlias = Literal[
    "best",
    "exploring",
    "not_learning",
    "forced",
    "baseline",
    "proven",
    "conversation",
    "strongest_trail",
    "tie",
]
"""The main ground for a choice."""


@dataclass(frozen=True)
class Interval:
    """An estimate, with a 95% interval."""

    estimate: float
    """The best guess."""
    high: float
    """The upper end."""
    low: float
    """The lower end."""


@dataclass(frozen=True)
class CallRecord:
    """One attempt at one call."""

    cached_tokens: int
    """The part of the input that came from the provider's cache."""
    cost: float
    """In dollars or, where no model has a price, in weighted tokens."""
    estimated: bool
    """Whether the tokens or the price had to be estimated."""
    failure: FailureKind | None
    """How it failed, if it did."""
    input_tokens: int
    """All input, cached or not."""
    latency_ms: int
    """From the request to its end."""
    model: str
    """Who was called."""
    output_tokens: int
    """All output."""
    role: str
    """A stage's role, or `judge`."""
    shadow: bool
    """Whether it belongs to a challenger's shadow run."""
    shared: bool
    """Whether an identical call of another task paid for it, so that it is not in the totals."""
    stand_in: bool
    """Whether this model stood in for one that failed."""


@dataclass(frozen=True)
class ErrorInfo:
    """A stable code, and a message that names the cause."""

    code: Code
    """For programs."""
    message: str
    """For people."""


@dataclass(frozen=True)
class Why:
    """Why an arm was chosen."""

    candidates: list[Candidate]
    """The arms that were weighed."""
    chosen: str
    """The chosen arm's name."""
    probability: float
    """The probability with which it was chosen."""
    reason: Reason
    """The main ground."""


@dataclass(frozen=True)
class ModelStatus:
    """The way to one model at one moment."""

    cooling_ms: int
    """What is left of its cool-down."""
    down: ErrorInfo | None
    """Why it is set aside, if it is."""
    in_flight: int
    """How many it has."""
    name: str
    """The colony's name for it."""
    waiting: int
    """How many wait for it."""
    window: int
    """How many calls it may have at once."""


@dataclass(frozen=True)
class Comparison:
    """How routing has done against sending every task to the baseline."""

    baseline: str
    """The baseline's arm."""
    baseline_cost: float
    """What the baseline alone would have cost, by estimate."""
    quality: Interval
    """The mean quality served, minus the baseline's on the same tasks."""
    saving: Interval | None
    """The share of that which was saved, with shadow runs paid for. `None` until its cost is known."""
    shadow_cost: float
    """What they cost."""
    shadow_runs: int
    """How many shadow runs there were."""
    taken_over: int
    """How many of them another arm answered."""
    tasks: int
    """The tasks since it became the baseline, without those whose species was forced."""


@dataclass(frozen=True)
class Outcome:
    """How a task ended. Every task that was accepted gets exactly one."""

    answer: str | None
    """The answer or, if the task was stopped, the best so far. `None` only with `stopped`."""
    call_log: list[CallRecord]
    """Every attempt, in the order in which they ended."""
    calls: int
    """Calls paid for: drafts, judges and shadow runs included, attempts that a provider turned away not."""
    cost: float
    """Over all those calls: in dollars or, where no model has a price, in weighted tokens."""
    estimated: bool
    """Whether any of that had to be estimated."""
    id: str
    """What `Colony.feedback` takes."""
    input_tokens: int
    """Over all those calls."""
    judges: list[float | None]
    """Each judge's score; `None` for one that failed or could not be read."""
    latency_ms: int
    """From the task's start to its answer."""
    model: str | None
    """The model that wrote the answer."""
    output_tokens: int
    """Over all those calls."""
    quality: float | None
    """In `0..=1`; `None` if nothing could score it."""
    scored_by: Scorer | None
    """What scored it."""
    species: str
    """The species that ran. Empty if the task never started."""
    stopped: ErrorInfo | None
    """Why the answer is missing, unfinished or unscored."""
    swarm: str
    """The species with its models: the router's arm."""
    traits: list[str]
    """The traits that were in its system prompts."""
    type: str
    """The task's type."""
    why: Why
    """Why this swarm ran."""


@dataclass(frozen=True)
class Status:
    """A colony at one moment."""

    calls_in_flight: int
    """Model calls that the host has."""
    distrusted_judges: list[str]
    """Judges whose verdicts do not count, because they passed planted wrong answers."""
    fossil_count: int
    """Fossils ever left."""
    frozen: bool
    """Whether exploring is stopped."""
    heartbeats: int
    """Beats that queens have emitted."""
    learning: bool
    """False until some answer has been scored."""
    models: list[ModelStatus]
    """In the config's order."""
    phase: Phase
    """Whether it has settled."""
    priced: bool
    """Whether costs are dollars. If not, they are tokens, weighted by each model's size."""
    queen: str | None
    """`None` while the queen is dead."""
    queued: int
    """Tasks that have yet to start."""
    reserved: Spend
    """The most that calls in flight may add to that."""
    running: int
    """Tasks that have started and not ended."""
    spent: Spend
    """By all processes, in the budget's period."""
    successions: int
    """Queens that have followed the first."""


@dataclass(frozen=True)
class Report:
    """What a router has served so far. `Display` gives it as a table."""

    against_baseline: Comparison | None
    """Present if there is a baseline."""
    cost: float
    """What their answers cost together, without shadow runs."""
    quality: float | None
    """Their mean quality, if any was scored."""
    tasks: int
    """How many tasks have an outcome."""
    types: list[TypeReport]
    """The latest types, the busiest first."""
