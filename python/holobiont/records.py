# Generated from bindings/schema.json by `pixi run generate`. Do not edit.
"""What Holobiont gives back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias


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


@dataclass(frozen=True)
class BlindSpot:
    """A question that no card covered."""

    count: int
    """How often they asked it."""
    domain: str | None
    """The domain that it was kept to."""
    question: str
    """As it was first asked."""
    user: str | None
    """Who asked it."""


@dataclass(frozen=True)
class FunctionCall:
    """What a host function is given, by a card or by a stage of a workflow."""

    card: str | None
    """The card that names the function."""
    inputs: dict[str, str]
    """In a workflow, the text of each stage that this one reads, by its role."""
    name: str
    """The function."""
    persona: str | None
    """The task's persona."""
    text: str
    """What was asked."""
    user: str | None
    """Who asked."""


Scorer: TypeAlias = Literal["check", "expected", "judges", "schema", "agreement"]
"""What gave an answer its quality."""


Stop: TypeAlias = Literal["end", "length", "tool_calls", "refusal"]
"""Why a model stopped writing."""


@dataclass(frozen=True)
class ToolCall:
    """A model's request to run a tool."""

    arguments: str
    """
    The arguments as the model wrote them. A host is only ever asked to run a call whose
    arguments are a JSON object; an empty string becomes `{}`.
    """
    id: str
    """The provider's id, which the result must name."""
    name: str
    """The tool."""


TypedBy: TypeAlias = Literal["network", "teacher", "emergence"]
"""What gave an untyped task its type."""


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


@dataclass(frozen=True)
class Count:
    """A name and how often it occurs."""

    count: int
    """Its lessons or texts."""
    name: str
    """A label or a type."""


@dataclass(frozen=True)
class LayerStatus:
    """The size of a layer."""

    lessons: int
    """Its stored lessons."""
    synapses: int
    """Its weights that are not zero."""


@dataclass(frozen=True)
class Tally:
    """Contemplations by their `Verdict`."""

    agreed: int
    """The teacher gave the network's label."""
    alone: int
    """Answered without the teacher."""
    disagreed: int
    """The teacher gave another label, or said that none fits."""
    unsure: int
    """The network was unsure and no teacher answered."""


@dataclass(frozen=True)
class Sentence:
    """One sentence of an answer."""

    card: str | None
    """The card that it is anchored in, if any."""
    overlap: float
    """The share of its words of content that the nearest card has."""
    text: str
    """As the model wrote it."""
    warnings: list[str]
    """A risky phrase, an exclusion, a number that the card lacks, or a negation that it lacks."""


Support: TypeAlias = Literal["anchored", "partial", "unverified"]
"""How much of an answer the cards cover. This is support by topic: shared words cannot establish truth."""


@dataclass(frozen=True)
class DeckCalibration:
    """What tests and feedback have established."""

    answered: int
    """Those of them that reach the threshold."""
    right: int
    """Those of the answered that were right."""
    threshold: float | None
    """The confidence from which cards answer alone, or `None` while they answer only verbatim questions."""
    trials: int
    """The trials that it rests on."""


Grade: TypeAlias = Literal["pass", "revise", "fail"]
"""The verdict on a deck."""


Subject: TypeAlias = Literal["card", "source", "model"]
"""Who is trusted."""


Layer: TypeAlias = Literal["anchor", "structure", "knowledge", "context", "self"]
"""How long a record lasts, and who may change it."""


Via: TypeAlias = Literal["match", "revision", "neighbour", "link"]
"""How a record was reached."""


@dataclass(frozen=True)
class Link:
    """One end of a tie between two records."""

    other: str
    """The id of the record at the other end."""
    outgoing: bool
    """Whether the tie starts here."""
    relation: str
    """The host's name for the tie, such as `because`."""


ProposalChange: TypeAlias = Literal["new_card", "examples", "exclusion"]
"""What a proposal does to the deck."""


ProposalStatus: TypeAlias = Literal["pending", "failed", "approved", "rejected", "rolled_back"]
"""Where a proposal stands."""


@dataclass(frozen=True)
class Coverage:
    """How much was recorded of one arm."""

    arm: str
    """Its name."""
    compared: bool
    """Whether it took part."""
    scored: int
    """The tasks on which it has a score."""
    unscored: int
    """Those that it ran and got no score on."""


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
    "function_failed",
    "damaged_state",
    "newer_state",
    "storage",
    "internal",
]
"""What kind of thing went wrong. Numbers and names are the same in every language and are never reused."""


CardAction: TypeAlias = Literal["answered", "declined", "context", "none"]
"""What the cards did with a task."""


@dataclass(frozen=True)
class CitedMemory:
    """A record that a model was shown. Its text stays in the memory alone, where it can be forgotten."""

    id: str
    """Its id."""
    score: float
    """From 0 to 1: how well it fits the question."""
    via: Via | None
    """How it was reached. `None` for a record that stands in every prompt."""


RouteState: TypeAlias = Literal["accept", "reject", "defer", "blind_spot"]
"""How a question was routed."""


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
    "card",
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
class Guess:
    """What the network thinks, without asking anyone."""

    confidence: float
    """The estimated probability that the label is right."""
    label: str | None
    """None if nothing that it has learned bears on the text."""
    sure: bool
    """Whether guesses like this one have proved right often enough for `Settings.precision`."""


@dataclass(frozen=True)
class Signals:
    """How the memory neurons settled on a text, over five trials."""

    competition: float
    """The entropy of the labels' shares: 0 when one has all, 1 when every winner has another."""
    concentration: float
    """That label's share of the activity, in 0..1."""
    dominant: str | None
    """The label whose winners were the most active. None if the text evoked nothing."""
    familiarity: float
    """The cosine between the text and the closest lesson, in 0..1."""
    stability: float
    """The share of trials that ended with the dominant label ahead."""


@dataclass(frozen=True)
class Similar:
    """A past lesson that a text brings to mind."""

    activation: float
    """Its mean activation once settled, in 0..1."""
    label: str
    """Its label."""
    text: str
    """What is kept of its text."""


Verdict: TypeAlias = Literal["alone", "agreed", "disagreed", "unsure"]
"""How a contemplation ended."""


CardMode: TypeAlias = Literal["answer", "context", "decline"]
"""What a card does with a question that it is accepted for."""


Problem: TypeAlias = Literal[
    "nothing_to_say",
    "unreachable",
    "excludes_itself",
    "conflict",
    "test_missed",
    "test_caught",
    "wrong_answer",
    "overlap",
]
"""What is wrong with a card."""


@dataclass(frozen=True)
class Exclusion:
    """A card that was ruled out."""

    card: str
    """Its id."""
    phrase: str
    """The `not_when` that the question contains."""


@dataclass(frozen=True)
class CardTest:
    """A question that a card should catch, or should leave. A plain string is one that it should catch."""

    embedding: list[float] | None
    """The host's embedding of the question."""
    excluded: bool
    """Whether the card must *not* be the one that it goes to."""
    expect: str | None
    """Text that the answer must contain."""
    question: str
    """As a user would put it."""


ContenderKind: TypeAlias = Literal["held_out", "warm", "cold", "arm"]
"""How a contender picks its arms."""


Advice: TypeAlias = Literal["route", "one_arm", "too_few_tasks"]
"""What to do."""


@dataclass(frozen=True)
class CardCandidate:
    """A card that may fit."""

    card: str
    """Its id."""
    score: float
    """How well it matches, from 0 to 1."""


RouteReason: TypeAlias = Literal[
    "verbatim",
    "established",
    "excluded",
    "ambiguous",
    "uncalibrated",
    "below_threshold",
    "low_trust",
    "too_long",
    "no_candidate",
    "weak_match",
    "unknown_words",
    "contradiction",
    "uncovered",
]
"""The rule that decided a `Route`."""


Hindrance: TypeAlias = Literal["unavailable", "over_budget", "failed_before"]
"""What keeps a model from a task."""


Period: TypeAlias = Literal["total", "day", "month"]
"""The span over which a `Budget` counts. Days and months are those of UTC."""


@dataclass(frozen=True)
class IntuitionStatus:
    """What an `Intuition` holds and how it has fared."""

    bytes: int
    """The memory in use, which stays under `Settings.memory_mb`."""
    fast: LayerStatus
    """What was learned since the last consolidation."""
    frozen: LayerStatus
    """What was frozen."""
    inputs: int
    """The input neurons."""
    labels: list[Count]
    """The labels, oldest first, each with its number of stored lessons."""
    lessons: int
    """The stored lessons, each of which is a memory neuron."""
    slow: LayerStatus
    """What was consolidated."""
    tally: Tally
    """How contemplations have ended."""
    teacher_reliability: float
    """The share of the teacher's labels that seem right."""
    threshold: float | None
    """The least confidence that is sure. None until the gate has seen enough to open."""
    types: list[Count]
    """The types that have emerged, each with the number of texts that it has drawn."""


@dataclass(frozen=True)
class Anchoring:
    """The result of `Knowledge.verify`."""

    sentences: list[Sentence]
    """Each sentence that has content."""
    support: Support
    """For the answer as a whole."""


@dataclass(frozen=True)
class Trust:
    """The standing of a card, source or model, from its last 30 outcomes."""

    full: bool
    """Whether, of 30 outcomes, 95% were sound and 95% left a gap below 0.1."""
    gap: float
    """The latest gap score, from 0 up. Lower is better."""
    low: bool
    """Whether trust is so low, or the gap so wide, that its answers are only context."""
    name: str
    """Its id or name."""
    rounds: int
    """The outcomes counted."""
    subject: Subject
    """What kind of thing it is."""
    trust: float
    """Their mean quality, drawn towards 0.9 while they are few."""


@dataclass(frozen=True)
class Recalled:
    """A record that a cue brought back."""

    close: bool
    """Whether it matched well enough for this to count as a use."""
    id: str
    """Its id."""
    layer: Layer
    """Where it is."""
    score: float
    """From 0 to 1. It orders the results of one cue."""
    speaker: str | None
    """Who said it."""
    text: str
    """Its words."""
    time: int
    """When it was remembered."""
    via: Via
    """What earned it most of that."""


@dataclass(frozen=True)
class MemoryRecord:
    """Something remembered. Times are the host's, in milliseconds."""

    embedding: list[float] | None
    """The host's embedding of the text."""
    episode: str | None
    """The conversation or document that it is part of."""
    id: str
    """Unique among this user's records."""
    importance: float
    """From 0 to 1."""
    key: str | None
    """Shared by the versions of one fact."""
    last_used: int
    """When it was last remembered or used."""
    layer: Layer
    """Where it is now."""
    links: list[Link]
    """Its ties to other records."""
    novelty: float
    """The share of its words of content that were new to this user's memory."""
    outdated: bool
    """Whether a later version has replaced it."""
    protected: bool
    """Whether it is kept from fading."""
    speaker: str | None
    """Who said it."""
    tags: list[str]
    """Labels to filter by."""
    text: str
    """The words."""
    time: int
    """When it was remembered."""
    uses: int
    """How often it was recalled as a close match, or said again."""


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
    start_ms: int
    """From when the task was submitted to the request."""


@dataclass(frozen=True)
class ErrorInfo:
    """A stable code, and a message that names the cause."""

    code: Code
    """For programs."""
    message: str
    """For people."""


@dataclass(frozen=True)
class FleetStatus:
    """How a replica stands in its fleet."""

    connected: bool
    """Whether its last visit to the store went well."""
    dropped_records: int
    """Records that it dropped because too much was unsent."""
    is_queen: bool
    """Whether it holds the queen's lease."""
    merit: float
    """The ΣQ of the tasks that it ran, by which the next queen is chosen."""
    replicas: int
    """The replicas that the queen has lately heard from."""
    term: int
    """Counts the fleet's queens."""
    trouble: ErrorInfo | None
    """What went wrong, if not."""
    unsent_bytes: int
    """What it has yet to give the store."""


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
class Contemplation:
    """One look at a text."""

    failure: str | None
    """Why the teacher's answer could not be used."""
    guess: Guess
    """What the network thought before any teacher spoke."""
    label: str | None
    """The teacher's label if it answered, and else the network's."""
    signals: Signals
    """How the memory neurons settled."""
    similar: list[Similar]
    """The past lessons that stayed most active, strongest first."""
    verdict: Verdict
    """Who decided."""


@dataclass(frozen=True)
class Finding:
    """One problem of one card."""

    card: str
    """The card's id."""
    grade: Grade
    """How bad that is."""
    message: str
    """The particulars, for people."""
    problem: Problem
    """What is wrong."""


@dataclass(frozen=True)
class Gap:
    """Questions that go wrong in the same way."""

    exclusion: Exclusion | None
    """If a card wrongly takes them: the card, and a word that would rule them out."""
    held_out: list[BlindSpot]
    """Those that the draft never sees. It must catch half of them."""
    prompt: str | None
    """If no card covers them: what to ask a model."""
    questions: list[BlindSpot]
    """Those that the change is drafted from."""


@dataclass(frozen=True)
class Card:
    """One thing that is known, and when it applies. Only an `id` or a `title` is required."""

    answer: str
    """What it says. This is matched only if the card has neither `when` nor `body`."""
    body: str
    """A passage that is matched, for a card that is a document."""
    domain: str | None
    """Its subject group. A question may be kept to one."""
    embeddings: list[list[float]]
    """The host's embeddings, usually of the title and of each `when`."""
    function: str | None
    """The name of a host function that gives the answer. The host runs it."""
    id: str
    """Unique in the deck. Left empty, it is the title."""
    metadata: dict[str, Any]
    """Anything else that should travel with the card."""
    mode: CardMode
    """Whether it answers, adds context or declines."""
    not_when: list[str]
    """Phrases that rule it out, whatever its score."""
    parts: list[str]
    """Sub-points of the answer. They are not matched."""
    scope: str | None
    """The limits within which the answer holds, to show with it."""
    source: str | None
    """Where it comes from. Cards of one source share its trust."""
    tests: list[CardTest]
    """Questions that measure it. They are never matched against."""
    title: str
    """Its name, which is matched too."""
    version: str | None
    """The owner's label for this revision."""
    when: list[str]
    """Questions and phrases that it should catch."""


@dataclass(frozen=True)
class Contender:
    """One way to serve the tasks. Its intervals are paired, task by task."""

    at_equal_cost: Interval | None
    """Its quality less that of the best fixed arm, or random mix of two, that costs as much."""
    cost: float
    """The mean cost of a task."""
    gain: Interval
    """Its quality less the baseline's."""
    kind: ContenderKind
    """How it picks its arms."""
    name: str
    """A policy's or an arm's."""
    quality: Interval
    """The mean quality."""
    saving: Interval | None
    """The share of the baseline's cost that it saves, if that has one."""
    shares: dict[str, float]
    """The share of tasks that it gave to each arm."""
    tokens: float | None
    """The mean tokens of a task, if all were recorded."""
    unscored: float
    """The share of tasks that its arms left without a score."""


@dataclass(frozen=True)
class Recommendation:
    """What to do, and why."""

    advice: Advice
    """For programs."""
    arm: str | None
    """The one arm to use, for good or until more is known. None if the advice is to route."""
    tasks_needed: int | None
    """About how many tasks in all would settle it, if there are too few and that can be told."""
    text: str
    """For people."""


@dataclass(frozen=True)
class RouteWhy:
    """What a `Route` was decided from."""

    candidates: list[CardCandidate]
    """The best three cards, best first."""
    excluded: list[Exclusion]
    """Related cards that were ruled out."""
    reason: RouteReason
    """The rule that applied."""
    threshold: float | None
    """The confidence from which cards answer alone, once there is one."""


@dataclass(frozen=True)
class LeftOut:
    """A model that was kept out of one choice."""

    cause: Hindrance
    """What kept it out."""
    model: str
    """Its name."""


@dataclass(frozen=True)
class Budget:
    """What a colony, or one of its accounts, may spend. A call starts only if the most that it could use still fits."""

    calls: int | None
    """Model calls."""
    cost: float | None
    """Dollars. Every model then needs a price."""
    per: Period
    """When the count starts again."""
    tokens: int | None
    """Input and output tokens together."""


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


@dataclass(frozen=True)
class Reflection:
    """Several looks at a text, each taking up the result of the one before."""

    label: str | None
    """The label of the last round that the teacher answered, or else of the first."""
    rounds: list[Contemplation]
    """Every round, of which there is at least one."""
    stability: float
    """The share of rounds that ended on `label`."""
    stable: bool
    """Whether it stopped because a round repeated the one before."""


@dataclass(frozen=True)
class DeckReport:
    """The result of `Knowledge.check`."""

    calibration: DeckCalibration
    """What is established for questions without an embedding."""
    findings: list[Finding]
    """In the order of the cards."""
    grade: Grade
    """The worst grade of any finding."""
    not_run: int
    """Tests whose question was routed, but whose function nobody ran."""
    passed: int
    """Those that passed."""
    tests: int
    """The tests that were run."""


@dataclass(frozen=True)
class GrowthScan:
    """The result of `Knowledge.scan`."""

    gaps: list[Gap]
    """What can be drafted: exclusions first, then the most asked. With none, there is nothing to do."""
    handled: int
    """Gaps that have a proposal already."""
    manual: list[str]
    """What only the owner can settle, in words."""
    rare: int
    """Gaps that have not been asked often enough yet."""


@dataclass(frozen=True)
class Proposal:
    """A change to the deck, and how it fared."""

    card: Card
    """The new card or, under the id of a card that is there, what is added to that."""
    change: ProposalChange
    """What it does."""
    faults: list[str]
    """Why it failed."""
    number: int
    """Counts from 1. It is 0 in a dry run."""
    questions: list[BlindSpot]
    """The questions that led to it."""
    status: ProposalStatus
    """Where it stands."""
    tried: int
    """How many other questions with a known outcome it was tried on."""


@dataclass(frozen=True)
class Evaluation:
    """Policies and fixed arms on the same tasks, and which to use. `Display` gives it as a table."""

    baseline: str
    """The contender that gains and savings are measured against."""
    by_tokens: bool
    """Whether costs are tokens."""
    contenders: list[Contender]
    """The held-out choices of one arm, the warm policy, the cold ones, then each arm."""
    cost_weight: float | None
    """The cost weight, if that was the goal."""
    coverage: list[Coverage]
    """How much was recorded of each arm."""
    left_out: int
    """The other tasks."""
    recommendation: Recommendation
    """What to do."""
    seeds: int
    """How many orders of the tasks were averaged."""
    tasks: int
    """The tasks on which every compared arm has a score. All figures are means over these."""
    tolerance: float
    """The mean quality that may be lost to save money."""


@dataclass(frozen=True)
class Grounding:
    """What cards, memory and a persona had to do with an answer."""

    action: CardAction
    """What the cards did."""
    card: str | None
    """The best card that is not ruled out, whether or not it acted."""
    cards: list[str]
    """The cards that a model was shown."""
    confidence: float
    """The estimated chance that `card` is the right one."""
    corrected: bool
    """Whether the persona's disclosure took the place of a claim not to be an AI."""
    memories: list[CitedMemory]
    """The records of the user's memory that a model was shown."""
    persona: str | None
    """The persona that answered."""
    state: RouteState | None
    """How the question was routed. `None` if there are no cards."""
    support: Support | None
    """How much of the answer the cards cover. `None` if there are no cards, or there is no answer."""
    warnings: list[str]
    """Where the answer departs from the cards, and why a card that was accepted did not answer."""
    why: RouteWhy | None
    """What the route was decided from."""


@dataclass(frozen=True)
class Why:
    """Why an arm was chosen."""

    candidates: list[Candidate]
    """The arms that were weighed."""
    chosen: str
    """The chosen arm's name."""
    left_out: list[LeftOut]
    """The models that a colony kept out of this choice, although the task allows them."""
    probability: float
    """The probability with which it was chosen."""
    reason: Reason
    """The main ground."""


@dataclass(frozen=True)
class AccountStatus:
    """One account at one moment."""

    budget: Budget
    """What it may spend."""
    reserved: Spend
    """The most that calls in flight may add to that."""
    spent: Spend
    """By all processes, in that budget's period."""


@dataclass(frozen=True)
class Route:
    """Where a question goes."""

    answer: str | None
    """The card's [reply](super::Card::reply), if it answers or declines alone and has no function."""
    card: str | None
    """The best card that is not ruled out, in any state but `State.Reject`."""
    confidence: float
    """The estimated chance that `card` is the right one."""
    function: str | None
    """The host function to call, if the card answers alone and has one."""
    mode: CardMode | None
    """What to do: the card's mode on accept, `Mode.Context` on defer, and otherwise nothing."""
    state: RouteState
    """Only `State.Accept` lets a card act alone."""
    why: RouteWhy
    """The trace."""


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
    finish: Stop
    """Why the model that wrote the answer stopped."""
    id: str
    """What `Colony.feedback` takes."""
    input_tokens: int
    """Over all those calls."""
    judges: list[float | None]
    """Each judge's score; `None` for one that failed or could not be read."""
    knowledge: Grounding | None
    """What cards, memory and a persona had to do with it. `None` if there were none to consult."""
    latency_ms: int
    """From the task's start to its answer."""
    lost: ErrorInfo | None
    """Why one of the species' calls came to nothing, if the species went on without it."""
    model: str | None
    """The model that wrote the answer."""
    output_tokens: int
    """Over all those calls."""
    quality: float | None
    """In `0..=1`; `None` if nothing could score it."""
    replay: Any
    """What to send back as the `replay` of this turn, if the conversation goes on."""
    scored_by: Scorer | None
    """What scored it."""
    species: str
    """The species that ran. Empty if the task never started."""
    stopped: ErrorInfo | None
    """Why the answer is missing, unfinished or unscored."""
    swarm: str
    """The species with its models: the router's arm."""
    tool_calls: list[ToolCall]
    """The tools that the model asks the caller to run, for a task with `return_tool_calls`."""
    traits: list[str]
    """The traits that were in its system prompts."""
    type: str
    """The task's type."""
    typed_by: TypedBy | None
    """What gave it that type, if the caller named none and it is not `general`."""
    why: Why
    """Why this swarm ran."""


@dataclass(frozen=True)
class Choice:
    """An arm to use for a task."""

    arm: str
    """The arm's name."""
    id: str
    """What to give feedback on."""
    shadow: Shadow | None
    """With a baseline, on a sample of tasks: another arm to run on the same task."""
    why: Why
    """The grounds."""


@dataclass(frozen=True)
class Status:
    """A colony at one moment."""

    accounts: dict[str, AccountStatus]
    """Each account that is listed or has made a call."""
    calls_in_flight: int
    """Model calls that the host has."""
    distrusted_judges: list[str]
    """Judges whose verdicts do not count, because they passed planted wrong answers."""
    fleet: FleetStatus | None
    """Present if it is a replica of a fleet."""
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
    """The most that calls in flight may add to that. In a fleet, the slices that replicas hold."""
    running: int
    """Tasks that have started and not ended."""
    spent: Spend
    """By all processes, in the budget's period."""
    successions: int
    """Queens that have followed the first."""


@dataclass(frozen=True)
class RouteExplanation:
    """A route, and the words behind it."""

    choices: list[list[str | list[str]]]
    """
    When two cards fit about as well: for each, words that would settle it. Ask the user, add the reply
    to the question and route again.
    """
    matched: list[str]
    """Those of them that the best card has, grammar aside."""
    read_as: list[str]
    """The question's words as they were matched, with typos corrected and synonyms replaced."""
    route: Route
    """As `Knowledge.peek` gives it."""
    unknown: list[str]
    """Those that no card has."""
