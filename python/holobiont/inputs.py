# Generated from bindings/schema.json by `pixi run generate`. Do not edit.
"""The dicts that Holobiont takes."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

if TYPE_CHECKING:
    from typing_extensions import Required


class ModelSettings(TypedDict, total=False):
    """A model's keyword arguments."""

    answers: bool
    """False for a model that only judges."""
    cache_write_price: float | None
    """Dollars per million tokens written to the provider's cache. Left out, the input price."""
    cached_price: float | None
    """Dollars per million tokens read from the provider's cache. Left out, the input price."""
    concurrency: int
    """The most calls at once. The colony finds out by itself how many the provider bears below that."""
    input_price: float | None
    """Dollars per million input tokens."""
    max_tokens: int
    """The longest reply, unless the task or the stage says otherwise."""
    output_price: float | None
    """Dollars per million output tokens."""
    protocol: str | None
    """
    The protocol, such as `openai`, whose part of a request's `extras` its host passes on.
    Left out, it gets no task that requires any.
    """
    size: float
    """The weight of its tokens where no model has a price."""
    temperature: float | None
    """Left out, none is sent. At 0 the model counts as deterministic."""
    timeout_ms: int
    """How long one call may take."""
    tools: bool
    """False for a model that cannot call tools, which then gets no task that has any."""


class QuestionOptions(TypedDict, total=False):
    """A question's keyword arguments."""

    domain: str | None
    """Keeps the search to cards of this domain and cards of none."""
    embedding: list[float] | None
    """The host's embedding of the text, from the model that embedded the cards."""
    user: str | None
    """Who asked, so that `forget_user` can erase the question."""


class Judges(TypedDict, total=False):
    """The panel that scores answers which have no check and no expected answer."""

    audit: bool | None
    """Whether judges are tried on planted wrong answers. By default they are, except under the paper's policy."""
    max_tokens: int
    """The longest verdict."""
    models: list[str]
    """The models that fill the seats, in turn. By default there are none, and nothing is judged."""
    panel: int
    """The number of seats."""


class Recorded(TypedDict, total=False):
    """An outcome from a log, to start from."""

    arm: Required[str]
    """The arm that answered. In a colony, a model's name is that of its single-call arm."""
    cost: float | None
    """What it cost."""
    quality: Required[float]
    """In `0..=1`."""
    text: str
    """The task's text, if it was kept."""
    type: str
    """The kind of task. Empty means `general`."""


class ChoiceOptions(TypedDict, total=False):
    """What is seldom said of a task when its arm is chosen."""

    allow: list[str] | None
    """The only arms that may take the task."""
    conversation: str | None
    """Tasks with one key stay on one arm until it fails."""
    embedding: list[float] | None
    """The host's own embedding of the text."""
    unrepeatable: bool
    """Whether running the task twice would repeat a side effect, which rules out a shadow run."""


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


Stop: TypeAlias = Literal["end", "length", "tool_calls", "refusal"]
"""Why a model stopped writing."""


class IntuitionSettings(TypedDict, total=False):
    """How an `Intuition` behaves. Every field has a default."""

    audit: float
    """
    The share of sure guesses that go to the teacher all the same, to keep the gate honest: 0.02.
    It starts ten times as high, and falls to this over the first 2,500 lone answers.
    """
    instructions: str
    """What the labels mean, for an LLM to read."""
    labels: list[str]
    """The labels that an LLM may choose from, besides those taught. If there are none, it may coin its own."""
    max_types: int
    """The most types that may emerge from unlabelled texts: 64."""
    memory_mb: int
    """The cap on memory, in MiB: 128. Near it, weak synapses and the oldest lessons of the largest labels go."""
    precision: float
    """The share of sure guesses that must be right: 0.95. At 1, only a text that was taught is sure."""
    seed: int
    """Equal seeds and equal lessons give equal answers."""


class DeckSettings(TypedDict, total=False):
    """The settings of a `Knowledge`."""

    blind_spots: int
    """How many blind spots are kept: 256. At 0, none is."""
    precision: float
    """The share of lone answers that must be right: 0.9. At 0, every related card answers alone."""
    risky: list[str]
    """Phrases that earn a warning when a model's answer is verified."""
    synonyms: dict[str, str]
    """Everyday phrases, each with the term that the cards use for it."""


class MemorySettings(TypedDict, total=False):
    """The settings of a `Memory`."""

    context_records: int
    """The most unprotected context records that one user keeps: 200. The longest unused go first."""
    half_life_ms: int
    """The time in which an unused context record loses half of its strength: a week."""


Subject: TypeAlias = Literal["card", "source", "model"]
"""Who is trusted."""


class Consulting(TypedDict, total=False):
    """How a colony uses its cards."""

    blind_spots: int
    """How many blind spots are kept: 256. At 0, none is."""
    on_miss: str | None
    """What is said to a question that no card covers. Left out, a model answers it."""
    precision: float
    """The share of lone answers that must be right: 0.9. At 0, every related card answers alone."""
    risky: list[str]
    """Phrases that earn a warning in a model's answer."""
    synonyms: dict[str, str]
    """Everyday phrases, each with the term that the cards use for it."""
    tokens: int
    """The most tokens of cards that a model is shown, by estimate: 4,000."""


class Mechanisms(TypedDict, total=False):
    """The colony's mechanisms, all on by default. Budgets, deadlines and limits have no switch."""

    backpressure: bool
    """Each model has a window, a pace and one shared cool-down."""
    bulkheads: bool
    """Species share a crowded model evenly."""
    checkpoints: bool
    """A new queen goes on from her predecessor's checkpoint."""
    commensalism: bool
    """Identical deterministic calls in flight are paid once."""
    consolidation_gate: bool
    """A verdict on which the judges were split is not learned from."""
    drift_monitor: bool
    """A change in the tasks or their outcomes turns the colony nomadic."""
    election: bool
    """A dead queen is followed by the best agent, not always by the emeritus."""
    engrams: bool
    """A deterministic model is not given a task again that it has just failed."""
    failover: bool
    """Another model stands in for one that fails."""
    intuition: bool
    """A task that names no type is given one."""
    learning: bool
    """Tasks are learned from. Without it every swarm stays as designed, and votes and cascades plain."""
    mutation: bool
    """A swarm that has got worse breeds a mutant."""
    mutualism: bool
    """Swarms in which a cheap model drafts and a dear one finishes compete too."""
    pooling: bool
    """A finished task's buffers serve the next."""
    retries: bool
    """A call that may succeed later is tried again."""
    traits: bool
    """Habits join the system prompt where a type keeps meeting the trouble that they answer."""


PolicyName: TypeAlias = Literal["adaptive", "paper"]
"""The rule by which arms are chosen."""


class Recalling(TypedDict, total=False):
    """How a colony uses its memory."""

    context_records: int
    """The most unprotected context records that one user keeps: 200."""
    half_life_ms: int
    """The time in which an unused context record loses half of its strength: a week."""
    records: int
    """The most records that are recalled for a task: 8."""
    remember: bool
    """Whether the text of each task that has a `user` is kept, in the context layer: false."""
    tokens: int
    """The most tokens of records that a model is shown, by estimate: 500. Only anchors may exceed it."""


class Recognition(TypedDict, total=False):
    """How a task that names no type gets one."""

    instructions: str
    """What those types mean, for the teacher to read."""
    labels: list[str]
    """The types that the teacher may choose from. If there are none, it coins its own."""
    max_types: int | None
    """The most types that may emerge: 64."""
    memory_mb: int | None
    """The cap on the network's memory, in MiB: 128."""
    precision: float | None
    """The share of the network's lone answers that must be right: 0.95."""
    teacher: str | None
    """
    The model that is asked for a type when the network is unsure. The tasks that it labels are kept
    as lessons, and so go into saved state. With no teacher, types emerge from the tasks themselves.
    """


class TaskBudget(TypedDict, total=False):
    """What one task may spend, judges and shadow runs included. A cap left out has its default."""

    calls: int | None
    """Model calls: 24."""
    cost: float | None
    """Dollars: 5, where models have prices."""
    deadline_ms: int | None
    """Milliseconds from submitting to the result: none, since every call has a time-out."""
    tokens: int | None
    """Input and output tokens together: 2 million."""
    tool_rounds: int | None
    """Times that the model may ask for tools: 8."""


Layer: TypeAlias = Literal["anchor", "structure", "knowledge", "context", "self"]
"""How long a record lasts, and who may change it."""


class MemoryFilter(TypedDict, total=False):
    """Which of a user's records to look at. What is left out does not restrict."""

    episode: str | None
    """Only this episode."""
    history: bool
    """Outdated records too."""
    key: str | None
    """Only the versions of this fact."""
    layers: list[Layer]
    """Only these layers."""
    since: int | None
    """Only what was remembered at or after this time."""
    tags: list[str]
    """Only records with all of these tags."""
    until: int | None
    """Only what was remembered before this time."""


class Extras(TypedDict, total=False):
    """Parts of a request that go to the answering call untouched, such as images or a provider's new field."""

    fields: dict[str, Any]
    """By protocol, an object whose fields the host adds to the request's body."""
    required: list[str]
    """
    Names what must not be lost, in `fields` or in a message's `native`. With any, the task is a single
    call on a model whose protocol is in `fields`, or it is refused. With none, the extras are hints.
    """
    tokens: int | None
    """The most input tokens that they add, for budgets. Left out, their size in bytes."""


class Tool(TypedDict, total=False):
    """A function that the host runs when a model asks for it."""

    description: Required[str]
    """What it does, for the model to read."""
    name: Required[str]
    """The name by which the model calls it."""
    parameters: Any
    """The JSON Schema of its arguments. Left out, it takes none."""


class Shape1(TypedDict, total=False):
    """A graph of this many calls."""

    graph: Required[int]


class Shape2(TypedDict, total=False):
    """Samples its model until answers agree, at most this many times."""

    vote: Required[int]


Shape: TypeAlias = Literal["single"] | Shape1 | Shape2 | Literal["cascade"]
"""How an arm spends its calls."""


CardMode: TypeAlias = Literal["answer", "context", "decline"]
"""What a card does with a question that it is accepted for."""


class CardTest(TypedDict, total=False):
    """A question that a card should catch, or should leave. A plain string is one that it should catch."""

    embedding: list[float] | None
    """The host's embedding of the question."""
    excluded: bool
    """Whether the card must *not* be the one that it goes to."""
    expect: str | None
    """Text that the answer must contain."""
    question: Required[str]
    """As a user would put it."""


ReplayPolicy: TypeAlias = Literal[
    "adaptive",
    "paper",
    "random",
    "best_single",
    "oracle",
    "paper_argmax",
    "paper_roulette",
    "egreedy_global",
    "egreedy_type",
    "ucb1_global",
    "ucb1_type",
    "thompson_global",
    "thompson_type",
    "thompson_disc_global",
    "thompson_disc_type",
    "linucb_1.0",
    "linucb_0.25",
    "linucb_notext_1.0",
]
"""A policy to replay. A `_global` one keeps one table for all tasks, a `_type` one a table for each type."""


Period: TypeAlias = Literal["total", "day", "month"]
"""The span over which a `Budget` counts. Days and months are those of UTC."""


class PersonaValue(TypedDict, total=False):
    """A line of conduct."""

    text: Required[str]
    """What joins the system prompt."""
    when: list[str]
    """Phrases, one of which the user's turn must have. Case and word endings are ignored. With none, it always holds."""


class PolicyMechanisms(TypedDict, total=False):
    """Switches for measuring what each part of the default policy is worth. All are on by default."""

    change_detection: bool
    """An arm whose outcomes change is learned afresh."""
    cold_start: bool
    """A new type is seeded from the most similar known ones."""
    downward: bool
    """Equation 4: what is known of an arm in general is its prior on each type."""
    evaporation: bool
    """Equation 1: old evidence fades, so that an idle arm is tried again."""
    neighbourhoods: bool
    """Tasks with a similar text or embedding share evidence."""
    neutralism: bool
    """Each type keeps trails of its own."""
    parasitism: bool
    """A swarm that costs more and adds nothing is benched."""
    upward: bool
    """Equation 3: what an arm shows is credited to its model and its species."""


Speaker: TypeAlias = Literal["user", "assistant", "tool"]
"""Who wrote a message."""


class ToolCall(TypedDict, total=False):
    """A model's request to run a tool."""

    arguments: Required[str]
    """
    The arguments as the model wrote them. A host is only ever asked to run a call whose
    arguments are a JSON object; an empty string becomes `{}`.
    """
    id: Required[str]
    """The provider's id, which the result must name."""
    name: Required[str]
    """The tool."""


Mode: TypeAlias = Literal["parallel", "vote", "cascade"]
"""How a stage makes its calls."""


StageKind: TypeAlias = Literal["model", "cards", "memory", "remember", "function"]
"""What does a stage's work."""


StopIf: TypeAlias = Literal["agreed", "passed", "answered"]
"""When a species may end early."""


class NoteOptions(TypedDict, total=False):
    """A note's keyword arguments."""

    embedding: list[float] | None
    """The host's embedding of the text."""
    episode: str | None
    """The conversation or document that it continues. Neighbours in an episode are recalled together."""
    id: str | None
    """Unique among this user's records; an id in use overwrites that record. Left out, one is made."""
    importance: float | None
    """From 0 to 1; 0.5 if left out."""
    key: str | None
    """What it is the current value of, such as `home town`. It outdates the last record with this key."""
    layer: Layer
    """Knowledge, unless another is named."""
    protected: bool
    """Keeps a context record from fading."""
    replaces: str | None
    """The id of a record that it outdates."""
    speaker: str | None
    """Who said it. This is matched too."""
    tags: list[str]
    """Labels to filter by."""
    user: str | None
    """Whose memory it is. Notes with no user are apart from every user's."""


class CueOptions(TypedDict, total=False):
    """A cue's keyword arguments."""

    embedding: list[float] | None
    """The host's embedding of the text."""
    filter: MemoryFilter
    """Which records to look at."""
    tokens: int | None
    """The most tokens that their texts and speakers may come to, by estimate."""
    user: str | None
    """Whose memory to search."""


class Arm(TypedDict, total=False):
    """
    Something to choose. To a colony it is a swarm: a species with its models.

    Arms that share a model or a species share evidence. Bare names that begin with the same word share a prior,
    in which a larger size, such as `70b` beside `8b`, counts in an arm's favour.
    """

    cost_hint: float | None
    """A guess at one task's cost, in the unit of the lessons, used until real costs are in."""
    models: list[str]
    """
    The models that it calls, the one that gives the answer last. A cascade lists none: it may
    call the model of any eligible single-call arm.
    """
    name: str
    """Unique among the arms; what was learned is kept under it."""
    niche: list[str]
    """The task types that its species was made for."""
    roles: list[str]
    """The roles in its species: the rows of the agent scale."""
    shape: Shape
    """How it spends its calls."""
    species: str | None
    """The strategy that it follows."""


class Card(TypedDict, total=False):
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
    id: Required[str]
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


class CompareSettings(TypedDict, total=False):
    """What `compare` is told. Nothing is needed."""

    arms: list[str] | None
    """The only arms to consider. Left out, all that were scored on at least half as many tasks as any other."""
    baseline: str | None
    """The arm that you use today. Left out, the fixed arm with the highest quality."""
    by_tokens: bool
    """Takes tokens as the cost, whatever was paid for them."""
    cost_weight: float | None
    """Judges by quality − this × cost ÷ the dearest arm's mean cost, and not by the tolerance."""
    policies: list[ReplayPolicy]
    """The policies to run from cold, beside the warm default policy and the fixed arms."""
    seeds: int | None
    """How many orders of the tasks to average. Left out, 20, and down to 4 for many thousands of tasks."""
    tolerance: float
    """The mean quality that may be lost to save money."""


class Budget(TypedDict, total=False):
    """What a colony, or one of its accounts, may spend. A call starts only if the most that it could use still fits."""

    calls: int | None
    """Model calls."""
    cost: float | None
    """Dollars. Every model then needs a price."""
    per: Period
    """When the count starts again."""
    tokens: int | None
    """Input and output tokens together."""


class Persona(TypedDict, total=False):
    """A character that a task can be answered as. No conversation changes it."""

    disclosure: str | None
    """What takes the place of a claim not to be an AI. Left out, it is "I am NAME, an AI.\""""
    identity: Required[str]
    """Who it is. This is in the system prompt of every call."""
    lore: list[str]
    """Passages about it and its world."""
    name: Required[str]
    """What a task's `persona` names."""
    remember: bool
    """Whether it keeps what each `user` says in a memory of its own: true."""
    values: list[PersonaValue]
    """How it behaves, always or on certain topics."""
    words: dict[str, str]
    """Words and phrases of an answer, each with what it says instead."""


class Routing(TypedDict, total=False):
    """How a `Router` chooses."""

    alpha: float
    """Under `paper`, the weight of the trail in equation 2."""
    baseline: str | None
    """What answers today: an arm's name, or a model's, meaning its single-call arm."""
    beta: float
    """Under `paper`, the weight of the niche in equation 2."""
    cost_scale: float | None
    """See `Goal.cost_scale`."""
    cost_weight: float | None
    """See `Goal.cost_weight`."""
    initial_tau: float
    """Under `paper`, a species' first trail in its niche."""
    max_pending: int
    """How many of the newest ids take feedback."""
    mean_cost: float | None
    """See `Goal.mean_cost`."""
    mean_latency_ms: float | None
    """See `Goal.mean_latency_ms`."""
    mechanisms: PolicyMechanisms
    """Parts of the adaptive policy that can be turned off, to measure what each is worth."""
    meta_only: bool
    """Under `paper`, whether to leave out the app and agent scales."""
    non_niche_tau: float
    """Under `paper`, every other first trail."""
    policy: PolicyName
    """The rule."""
    rho: float
    """Under `paper`, the share of the meta scale's trails that evaporates at each task."""
    shadow: bool
    """
    With a baseline, whether it answers every type until a challenger has proved itself on it.
    If not, the policy chooses freely and the baseline only serves the report.
    """
    shadow_share: float
    """What shadow runs may cost, as a share of what the baseline alone would have."""
    tau_delta_factor: float
    """Under `paper`, the deposit for a quality of 1."""
    tolerance: float
    """How much mean quality a challenger may lose against the baseline and still take over."""
    within: float | None
    """See `Goal.within`."""


class Message(TypedDict, total=False):
    """One turn of a conversation."""

    content: Required[str]
    """What it says."""
    is_error: bool
    """Whether the tool failed, so that `content` is its error."""
    native: dict[str, Any]
    """
    By protocol, what a host sends in place of the fields above: the turn with its images, say.
    The task needs `extras` for it.
    """
    replay: Any
    """The `Reply.replay` of an assistant's turn."""
    role: Required[Speaker]
    """Who wrote it."""
    tool_call_id: str | None
    """The call that a tool answers."""
    tool_calls: list[ToolCall]
    """The tools that an assistant asked for."""


class Stage(TypedDict, total=False):
    """One or more calls that play the same role or, in a workflow, a step that calls no model."""

    angles: list[str]
    """One more line of prompt for each call, to make them differ."""
    count: int | None
    """How many calls, or for a vote how many at most. Left out: one for each angle, or one, or 5 for a vote."""
    function: str | None
    """The host function that it runs."""
    kind: StageKind
    """What does the work. Left out, it is a model, or the `function` if one is named."""
    max_tokens: int | None
    """The longest reply. Left out, the task's or the model's."""
    mode: Mode
    """How its calls are made."""
    model: str | None
    """Always this model, whichever the swarm has."""
    notes: bool
    """Marks a stage that writes about the answer, so that a stopped task never gives its text as one."""
    prompt: str
    """Joins the system prompt. The task and earlier drafts arrive in the user's turn."""
    reads: list[str] | None
    """The roles whose drafts it is shown. Left out, the stage before; for `cards` and `memory`, none."""
    role: str
    """Names the stage, and its calls in requests and traces."""
    stop_if: StopIf | None
    """Ends the species here, with one of this stage's drafts, if the condition holds."""


class TaskOptions(TypedDict, total=False):
    """A task's keyword arguments."""

    account: str | None
    """Which of the colony's `accounts` pays for it, beside the colony's own `budget`."""
    allow: list[str] | None
    """The only models that may see the task, be it to answer, judge or stand in."""
    budget: TaskBudget
    """Caps that replace the colony's `task_budget`, one by one."""
    conversation: str | None
    """Tasks with one key stay on one model until it fails."""
    domain: str | None
    """Keeps the cards to those of this domain and those of none."""
    embedding: list[float] | None
    """The host's own embedding of the text."""
    expected: str | None
    """The right answer. It scores the result and is never shown to a model or used to pick among answers."""
    extras: Extras | None
    """What goes to the answering call untouched."""
    key: str | None
    """
    Makes the task resumable: its text and replies are saved under this key until it is released,
    and submitting it again goes on where it stopped.
    """
    knowledge: bool | None
    """False leaves out the cards and the memory, even cards that would decline the task."""
    max_tokens: int | None
    """The longest answer, in tokens. Left out, it is the model's."""
    messages: list[Message]
    """The conversation before `text`."""
    persona: str | None
    """The persona that answers."""
    remember: bool | None
    """Whether to keep the text in the user's memory. Left out, the persona or `memory.remember` decides."""
    restart_stream: bool
    """Whether a stream that breaks may start again, after telling its reader to discard what came."""
    return_tool_calls: bool
    """Ends the task when the model asks for tools, with its calls in the outcome, for the caller to run."""
    species: str | None
    """Runs this species, or this swarm (`sso:small`), whatever has been learned."""
    stay_on: str | None
    """The model that answered the conversation so far. It answers again if it can."""
    system: str | None
    """The caller's own system prompt."""
    temperature: float | None
    """Left out, it is the model's."""
    type: str | None
    """The kind of task, a free string. The colony learns for each kind."""
    user: str | None
    """Who asks. Only this user's memory is recalled, and forgetting the user erases what the task left."""


class Task(TypedDict, total=False):
    """A piece of work. Only `text` is needed."""

    account: str | None
    """Which of the colony's `accounts` pays for it, beside the colony's own `budget`."""
    allow: list[str] | None
    """The only models that may see the task, be it to answer, judge or stand in."""
    budget: TaskBudget
    """Caps that replace the colony's `task_budget`, one by one."""
    check: bool
    """Whether the host can check an answer to this task."""
    conversation: str | None
    """Tasks with one key stay on one model until it fails."""
    domain: str | None
    """Keeps the cards to those of this domain and those of none."""
    embedding: list[float] | None
    """The host's own embedding of the text."""
    expected: str | None
    """The right answer. It scores the result and is never shown to a model or used to pick among answers."""
    extras: Extras | None
    """What goes to the answering call untouched."""
    key: str | None
    """
    Makes the task resumable: its text and replies are saved under this key until it is released,
    and submitting it again goes on where it stopped.
    """
    knowledge: bool | None
    """False leaves out the cards and the memory, even cards that would decline the task."""
    max_tokens: int | None
    """The longest answer, in tokens. Left out, it is the model's."""
    messages: list[Message]
    """The conversation before `text`."""
    output: Any
    """The JSON Schema that the answer must fit."""
    persona: str | None
    """The persona that answers."""
    remember: bool | None
    """Whether to keep the text in the user's memory. Left out, the persona or `memory.remember` decides."""
    restart_stream: bool
    """Whether a stream that breaks may start again, after telling its reader to discard what came."""
    return_tool_calls: bool
    """Ends the task when the model asks for tools, with its calls in the outcome, for the caller to run."""
    species: str | None
    """Runs this species, or this swarm (`sso:small`), whatever has been learned."""
    stay_on: str | None
    """The model that answered the conversation so far. It answers again if it can."""
    stream: bool
    """Whether to pass on the answer's text as it comes."""
    system: str | None
    """The caller's own system prompt."""
    temperature: float | None
    """Left out, it is the model's."""
    text: str
    """What the user asks. It may be empty if `messages` ends with a user's or a tool's turn."""
    tools: list[Tool]
    """Tools that the host will run. Only the call that gives the answer is offered them."""
    type: str | None
    """The kind of task, a free string. The colony learns for each kind."""
    user: str | None
    """Who asks. Only this user's memory is recalled, and forgetting the user erases what the task left."""


class Species(TypedDict, total=False):
    """A strategy: a graph of stages, the last of which gives the answer."""

    name: Required[str]
    """Letters, digits, `_` and `-`."""
    niche: list[str]
    """The task types that it was made for."""
    stages: Required[list[Stage]]
    """Each starts once the stages that it reads have ended."""


class ColonySettings(TypedDict, total=False):
    """A config's keyword arguments."""

    accounts: dict[str, Budget]
    """What the tasks of each `account` may spend, within `budget`. Under `*`, what each account that is not listed may."""
    budget: Budget
    """What the colony may spend. By default there is no cap."""
    cards: list[Card] | str | Path | list[str | Path] | None
    """What the colony knows. They update the saved cards; left out, those stay as they are. They may be given as the paths of files."""
    compete: list[str] | None
    """The species that compete. Left out, all do; a task can still name any."""
    intuition: Recognition
    """How a task that names no type gets one."""
    knowledge: Consulting
    """How the cards are used."""
    max_tasks: int
    """How many tasks may be running or waiting at once; one more is refused."""
    mechanisms: Mechanisms
    """Switches for studying what each mechanism contributes."""
    memory: Recalling
    """How memory is used."""
    pass_mark: float
    """The score from which a check counts as passed."""
    personas: list[Persona] | str | Path | list[str | Path] | None
    """Whom a task may be answered as. They update the saved personas; left out, those stay as they are. They may be given as the paths of files."""
    routing: Routing
    """The policy and its goal."""
    seed: int
    """The same seed and inputs give the same outputs."""
    species: list[Species]
    """The user's own species, beside the built-in ones."""
    stream_any_species: bool
    """Lets species of several calls compete for streamed tasks, whose first token then comes later."""
    task_budget: TaskBudget
    """What one task may spend."""
    alpha: float
    """Under `paper`, the weight of the trail in equation 2."""
    baseline: str | None
    """What answers today: an arm's name, or a model's, meaning its single-call arm."""
    beta: float
    """Under `paper`, the weight of the niche in equation 2."""
    cost_scale: float | None
    """See `Goal.cost_scale`."""
    cost_weight: float | None
    """See `Goal.cost_weight`."""
    initial_tau: float
    """Under `paper`, a species' first trail in its niche."""
    max_pending: int
    """How many of the newest ids take feedback."""
    mean_cost: float | None
    """See `Goal.mean_cost`."""
    mean_latency_ms: float | None
    """See `Goal.mean_latency_ms`."""
    meta_only: bool
    """Under `paper`, whether to leave out the app and agent scales."""
    non_niche_tau: float
    """Under `paper`, every other first trail."""
    policy: PolicyName
    """The rule."""
    rho: float
    """Under `paper`, the share of the meta scale's trails that evaporates at each task."""
    shadow: bool
    """
    With a baseline, whether it answers every type until a challenger has proved itself on it.
    If not, the policy chooses freely and the baseline only serves the report.
    """
    shadow_share: float
    """What shadow runs may cost, as a share of what the baseline alone would have."""
    tau_delta_factor: float
    """Under `paper`, the deposit for a quality of 1."""
    tolerance: float
    """How much mean quality a challenger may lose against the baseline and still take over."""
    within: float | None
    """See `Goal.within`."""
