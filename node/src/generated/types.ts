// Generated from bindings/schema.json by node/scripts/generate.mjs. Do not edit.

/**
 * One account at one moment.
 */
export interface AccountStatus {
  /**
   * What it may spend.
   */
  budget: Budget;
  /**
   * The most that calls in flight may add to that.
   */
  reserved: Spend;
  /**
   * By all processes, in that budget's period.
   */
  spent: Spend;
}

/**
 * What to do.
 */
export type Advice =
  /**
   * Route with the default policy, warm-started from these outcomes.
   */
  | "route"
  /**
   * Send every task to one arm.
   */
  | "one_arm"
  /**
   * Record more tasks, and change nothing until then.
   */
  | "too_few_tasks";

/**
 * The result of `Knowledge.verify`.
 */
export interface Anchoring {
  /**
   * Each sentence that has content.
   */
  sentences: Sentence[];
  /**
   * For the answer as a whole.
   */
  support: Support;
}

/**
 * What came back from the teacher.
 */
export type Answer =
  /**
   * A label, taken as it is.
   */
  | {
      label: string;
      failed?: never;
      reply?: never;
    }
  /**
   * No label fits the text.
   */
  | "no_label"
  /**
   * An LLM's reply to the request, from which the label is read.
   */
  | {
      reply: Reply;
    }
  /**
   * Why the call failed. Nothing is learned from it.
   */
  | {
      failed: string;
      label?: never;
      reply?: never;
    };

/**
 * Something to choose. To a colony it is a swarm: a species with its models.
 *
 * Arms that share a model or a species share evidence. Bare names that begin with the same word share a prior,
 * in which a larger size, such as `70b` beside `8b`, counts in an arm's favour.
 */
export interface Arm {
  /**
   * A guess at one task's cost, in the unit of the lessons, used until real costs are in.
   */
  costHint?: number | null;
  /**
   * The models that it calls, the one that gives the answer last. A cascade lists none: it may
   * call the model of any eligible single-call arm.
   */
  models?: string[];
  /**
   * Unique among the arms; what was learned is kept under it.
   */
  name?: string;
  /**
   * The task types that its species was made for.
   */
  niche?: string[];
  /**
   * The roles in its species: the rows of the agent scale.
   */
  roles?: string[];
  /**
   * How it spends its calls.
   * @default "single"
   */
  shape?: Shape;
  /**
   * The strategy that it follows.
   */
  species?: string | null;
}

/**
 * An arm, or only its name.
 */
export type ArmSpec = string | Arm;

/**
 * A question that no card covered.
 */
export interface BlindSpot {
  /**
   * How often they asked it.
   */
  count: number;
  /**
   * The domain that it was kept to.
   */
  domain: string | null;
  /**
   * As it was first asked.
   */
  question: string;
  /**
   * Who asked it.
   */
  user: string | null;
}

/**
 * What a colony, or one of its accounts, may spend. A call starts only if the most that it could use still fits.
 */
export interface Budget {
  /**
   * Model calls.
   */
  calls?: number | null;
  /**
   * Dollars. Every model then needs a price.
   */
  cost?: number | null;
  /**
   * When the count starts again.
   * @default "total"
   */
  per?: Period;
  /**
   * Input and output tokens together.
   */
  tokens?: number | null;
}

/**
 * One attempt at one call.
 */
export interface CallRecord {
  /**
   * The part of the input that came from the provider's cache.
   */
  cachedTokens: number;
  /**
   * In dollars or, where no model has a price, in weighted tokens.
   */
  cost: number;
  /**
   * Whether the tokens or the price had to be estimated.
   */
  estimated: boolean;
  /**
   * How it failed, if it did.
   */
  failure: FailureKind | null;
  /**
   * All input, cached or not.
   */
  inputTokens: number;
  /**
   * From the request to its end.
   */
  latencyMs: number;
  /**
   * Who was called.
   */
  model: string;
  /**
   * All output.
   */
  outputTokens: number;
  /**
   * A stage's role, or `judge`.
   */
  role: string;
  /**
   * Whether it belongs to a challenger's shadow run.
   */
  shadow: boolean;
  /**
   * Whether an identical call of another task paid for it, so that it is not in the totals.
   */
  shared: boolean;
  /**
   * Whether this model stood in for one that failed.
   */
  standIn: boolean;
  /**
   * From when the task was submitted to the request.
   */
  startMs: number;
}

/**
 * How one arm looked at a decision.
 */
export interface Candidate {
  /**
   * The arm's name.
   */
  arm: string;
  /**
   * The cost expected.
   */
  cost: number;
  /**
   * The quality expected on this task. Under the paper's rule, the species' τ.
   */
  quality: number;
  /**
   * What the policy ranked by.
   */
  score: number;
  /**
   * How many outcomes of this arm on this type still count.
   */
  trials: number;
  /**
   * The standard deviation of that expectation.
   */
  uncertainty: number;
}

/**
 * One thing that is known, and when it applies. Only an `id` or a `title` is required.
 */
export interface Card {
  /**
   * What it says. This is matched only if the card has neither `when` nor `body`.
   */
  answer?: string;
  /**
   * A passage that is matched, for a card that is a document.
   */
  body?: string;
  /**
   * Its subject group. A question may be kept to one.
   */
  domain?: string | null;
  /**
   * The host's embeddings, usually of the title and of each `when`.
   */
  embeddings?: number[][];
  /**
   * The name of a host function that gives the answer. The host runs it.
   */
  function?: string | null;
  /**
   * Unique in the deck. Left empty, it is the title.
   */
  id: string;
  /**
   * Anything else that should travel with the card.
   */
  metadata?: {
    /**
     * Valid JSON, kept as it was written: models fill in a schema's fields in the order given.
     *
     * It serialises as the JSON itself, not as a string.
     */
    [k: string]: unknown;
  };
  /**
   * Whether it answers, adds context or declines.
   */
  mode?: CardMode;
  /**
   * Phrases that rule it out, whatever its score.
   */
  notWhen?: string[];
  /**
   * Sub-points of the answer. They are not matched.
   */
  parts?: string[];
  /**
   * The limits within which the answer holds, to show with it.
   */
  scope?: string | null;
  /**
   * Where it comes from. Cards of one source share its trust.
   */
  source?: string | null;
  /**
   * Questions that measure it. They are never matched against.
   */
  tests?: CardTest[];
  /**
   * Its name, which is matched too.
   */
  title?: string;
  /**
   * The owner's label for this revision.
   */
  version?: string | null;
  /**
   * Questions and phrases that it should catch.
   */
  when?: string[];
}

/**
 * What the cards did with a task.
 */
export type CardAction =
  /**
   * A card answered alone.
   */
  | "answered"
  /**
   * A card refused the task, or no card covered it and the colony has an `onMiss`.
   */
  | "declined"
  /**
   * A model was shown cards.
   */
  | "context"
  /**
   * No card took part.
   */
  | "none";

/**
 * A card that may fit.
 */
export interface CardCandidate {
  /**
   * Its id.
   */
  card: string;
  /**
   * How well it matches, from 0 to 1.
   */
  score: number;
}

/**
 * What a card does with a question that it is accepted for.
 */
export type CardMode =
  /**
   * Answers it, with no model call.
   */
  | "answer"
  /**
   * Gives a model something to answer from.
   */
  | "context"
  /**
   * Refuses it, in the words of the card's answer.
   */
  | "decline";

/**
 * A question that a card should catch, or should leave. A plain string is one that it should catch.
 */
export interface CardTest {
  /**
   * The host's embedding of the question.
   */
  embedding?: number[] | null;
  /**
   * Whether the card must *not* be the one that it goes to.
   */
  excluded?: boolean;
  /**
   * Text that the answer must contain.
   */
  expect?: string | null;
  /**
   * As a user would put it.
   */
  question: string;
}

/**
 * What turned out to be true of a question.
 */
export type CardVerdict =
  /**
   * This card is the right one, whichever was routed to.
   */
  | {
      right: string;
      doubt?: never;
      wrong?: never;
    }
  /**
   * This card is wrong. Another may be right.
   */
  | {
      wrong: string;
      doubt?: never;
      right?: never;
    }
  /**
   * Nothing showed that this card is right. It is a miss for the gate, and changes no match.
   */
  | {
      doubt: string;
      right?: never;
      wrong?: never;
    }
  /**
   * No card answers it.
   */
  | "no_card";

/**
 * An arm to use for a task.
 */
export interface Choice {
  /**
   * The arm's name.
   */
  arm: string;
  /**
   * What to give feedback on.
   */
  id: string;
  /**
   * With a baseline, on a sample of tasks: another arm to run on the same task.
   */
  shadow: Shadow | null;
  /**
   * The grounds.
   */
  why: Why;
}

/**
 * What is seldom said of a task when its arm is chosen.
 */
export interface ChoiceOptions {
  /**
   * The only arms that may take the task.
   */
  allow?: string[] | null;
  /**
   * Tasks with one key stay on one arm until it fails.
   */
  conversation?: string | null;
  /**
   * The host's own embedding of the text.
   */
  embedding?: number[] | null;
  /**
   * Whether running the task twice would repeat a side effect, which rules out a shadow run.
   */
  unrepeatable?: boolean;
}

/**
 * A record that a model was shown. Its text stays in the memory alone, where it can be forgotten.
 */
export interface CitedMemory {
  /**
   * Its id.
   */
  id: string;
  /**
   * From 0 to 1: how well it fits the question.
   */
  score: number;
  /**
   * How it was reached. `None` for a record that stands in every prompt.
   */
  via: Via | null;
}

/**
 * What kind of thing went wrong. Numbers and names are the same in every language and are never reused.
 */
export type Code =
  /**
   * A setting is missing, unknown or out of range.
   */
  | "invalid_config"
  /**
   * A task cannot be run as written.
   */
  | "invalid_task"
  /**
   * A species is not a valid graph of stages.
   */
  | "invalid_species"
  /**
   * A quality, cost or embedding is not a finite number in its range.
   */
  | "invalid_value"
  /**
   * A name that is not one of the models, species or arms.
   */
  | "unknown_name"
  /**
   * An id that was never issued.
   */
  | "unknown_id"
  /**
   * An id that was issued so long ago that it is no longer kept.
   */
  | "expired_id"
  /**
   * Input past a stated limit of size, nesting or fan-out.
   */
  | "limit_exceeded"
  /**
   * Too many tasks are waiting already.
   */
  | "queue_full"
  /**
   * The colony's budget cannot pay for the next call.
   */
  | "budget_exhausted"
  /**
   * The task reached its own cap on calls, tokens, money or tool rounds.
   */
  | "task_cap_reached"
  /**
   * The task's deadline passed.
   */
  | "deadline_passed"
  /**
   * The caller cancelled the task.
   */
  | "cancelled"
  /**
   * The model failed, and neither a retry nor another model could stand in.
   */
  | "model_failed"
  /**
   * The provider refused the key.
   */
  | "unauthorized"
  /**
   * The account's balance or quota is used up.
   */
  | "quota_exhausted"
  /**
   * The reply was cut by the token limit.
   */
  | "reply_truncated"
  /**
   * The answer does not fit the task's output schema.
   */
  | "schema_mismatch"
  /**
   * The model or its content filter declined to answer.
   */
  | "refused"
  /**
   * The host's check could not score the answer.
   */
  | "check_failed"
  /**
   * A host function that a workflow needs failed.
   */
  | "function_failed"
  /**
   * Saved state is cut short, altered or not ours.
   */
  | "damaged_state"
  /**
   * Saved state comes from a later release.
   */
  | "newer_state"
  /**
   * Saved state could not be read or written.
   */
  | "storage"
  /**
   * A fault in Holobiont itself.
   */
  | "internal";

/**
 * What `compare` is told. Nothing is needed.
 */
export interface CompareSettings {
  /**
   * The only arms to consider. Left out, all that were scored on at least half as many tasks as any other.
   */
  arms?: string[] | null;
  /**
   * The arm that you use today. Left out, the fixed arm with the highest quality.
   */
  baseline?: string | null;
  /**
   * Takes tokens as the cost, whatever was paid for them.
   */
  byTokens?: boolean;
  /**
   * Judges by quality − this × cost ÷ the dearest arm's mean cost, and not by the tolerance.
   */
  costWeight?: number | null;
  /**
   * The policies to run from cold, beside the warm default policy and the fixed arms.
   */
  policies?: ReplayPolicy[];
  /**
   * How many orders of the tasks to average. Left out, 20, and down to 4 for many thousands of tasks.
   */
  seeds?: number | null;
  /**
   * The mean quality that may be lost to save money.
   * @default 0.05
   */
  tolerance?: number;
}

/**
 * How routing has done against sending every task to the baseline.
 */
export interface Comparison {
  /**
   * The baseline's arm.
   */
  baseline: string;
  /**
   * What the baseline alone would have cost, by estimate.
   */
  baselineCost: number;
  /**
   * The mean quality served, minus the baseline's on the same tasks.
   */
  quality: Interval;
  /**
   * The share of that which was saved, with shadow runs paid for. `None` until its cost is known.
   */
  saving: Interval | null;
  /**
   * What they cost.
   */
  shadowCost: number;
  /**
   * How many shadow runs there were.
   */
  shadowRuns: number;
  /**
   * How many of them another arm answered.
   */
  takenOver: number;
  /**
   * The tasks since it became the baseline, without those whose species was forced.
   */
  tasks: number;
}

/**
 * Everything that a colony is told. Only `models` is needed.
 */
export interface Config {
  /**
   * What the tasks of each `account` may spend, within `budget`. Under `*`, what each account that is not listed may.
   */
  accounts?: {
    [k: string]: Budget;
  };
  /**
   * What the colony may spend. By default there is no cap.
   */
  budget?: Budget;
  /**
   * What the colony knows. They update the saved cards; left out, those stay as they are.
   */
  cards?: Card[] | null;
  /**
   * The species that compete. Left out, all do; a task can still name any.
   */
  compete?: string[] | null;
  /**
   * How a task that names no type gets one.
   */
  intuition?: Recognition;
  /**
   * Who scores an answer that nothing else can.
   */
  judges?: Judges;
  /**
   * How the cards are used.
   */
  knowledge?: Consulting;
  /**
   * How many tasks may be running or waiting at once; one more is refused.
   * @default 100000
   */
  maxTasks?: number;
  /**
   * Switches for studying what each mechanism contributes.
   */
  mechanisms?: Mechanisms;
  /**
   * How memory is used.
   */
  memory?: Recalling;
  /**
   * The first one answers everything until there is a signal of quality.
   */
  models?: Model[];
  /**
   * The score from which a check counts as passed.
   * @default 0.7
   */
  passMark?: number;
  /**
   * Whom a task may be answered as. They update the saved personas; left out, those stay as they are.
   */
  personas?: Persona[] | null;
  /**
   * The policy and its goal.
   */
  routing?: Routing;
  /**
   * The same seed and inputs give the same outputs.
   */
  seed?: number;
  /**
   * The user's own species, beside the built-in ones.
   */
  species?: Species[];
  /**
   * Lets species of several calls compete for streamed tasks, whose first token then comes later.
   */
  streamAnySpecies?: boolean;
  /**
   * What one task may spend.
   */
  taskBudget?: TaskBudget;
}

/**
 * How a colony uses its cards.
 */
export interface Consulting {
  /**
   * How many blind spots are kept: 256. At 0, none is.
   * @default 256
   */
  blindSpots?: number;
  /**
   * What is said to a question that no card covers. Left out, a model answers it.
   */
  onMiss?: string | null;
  /**
   * The share of lone answers that must be right: 0.9. At 0, every related card answers alone.
   * @default 0.9
   */
  precision?: number;
  /**
   * Phrases that earn a warning in a model's answer.
   */
  risky?: string[];
  /**
   * Everyday phrases, each with the term that the cards use for it.
   */
  synonyms?: {
    [k: string]: string;
  };
  /**
   * The most tokens of cards that a model is shown, by estimate: 4,000.
   * @default 4000
   */
  tokens?: number;
}

/**
 * One look at a text.
 */
export interface Contemplation {
  /**
   * Why the teacher's answer could not be used.
   */
  failure: string | null;
  /**
   * What the network thought before any teacher spoke.
   */
  guess: Guess;
  /**
   * The teacher's label if it answered, and else the network's.
   */
  label: string | null;
  /**
   * How the memory neurons settled.
   */
  signals: Signals;
  /**
   * The past lessons that stayed most active, strongest first.
   */
  similar: Similar[];
  /**
   * Who decided.
   */
  verdict: Verdict;
}

/**
 * One way to serve the tasks. Its intervals are paired, task by task.
 */
export interface Contender {
  /**
   * Its quality less that of the best fixed arm, or random mix of two, that costs as much.
   */
  atEqualCost: Interval | null;
  /**
   * The mean cost of a task.
   */
  cost: number;
  /**
   * Its quality less the baseline's.
   */
  gain: Interval;
  /**
   * How it picks its arms.
   */
  kind: ContenderKind;
  /**
   * A policy's or an arm's.
   */
  name: string;
  /**
   * The mean quality.
   */
  quality: Interval;
  /**
   * The share of the baseline's cost that it saves, if that has one.
   */
  saving: Interval | null;
  /**
   * The share of tasks that it gave to each arm.
   */
  shares: {
    [k: string]: number;
  };
  /**
   * The mean tokens of a task, if all were recorded.
   */
  tokens: number | null;
  /**
   * The share of tasks that its arms left without a score.
   */
  unscored: number;
}

/**
 * How a contender picks its arms.
 */
export type ContenderKind =
  /**
   * One arm, chosen on other tasks: `best_fixed` for its quality, `best_value` for the goal.
   */
  | "held_out"
  /**
   * The default policy, after a warm start from other tasks.
   */
  | "warm"
  /**
   * A policy that starts with no knowledge, and pays for its exploring.
   */
  | "cold"
  /**
   * The arm of that name.
   */
  | "arm";

/**
 * A name and how often it occurs.
 */
export interface Count {
  /**
   * Its lessons or texts.
   */
  count: number;
  /**
   * A label or a type.
   */
  name: string;
}

/**
 * How much was recorded of one arm.
 */
export interface Coverage {
  /**
   * Its name.
   */
  arm: string;
  /**
   * Whether it took part.
   */
  compared: boolean;
  /**
   * The tasks on which it has a score.
   */
  scored: number;
  /**
   * Those that it ran and got no score on.
   */
  unscored: number;
}

/**
 * What to recall.
 */
export interface Cue {
  /**
   * The host's embedding of the text.
   */
  embedding?: number[] | null;
  /**
   * Which records to look at.
   */
  filter?: MemoryFilter;
  /**
   * The most records to return: 5.
   * @default 5
   */
  k?: number;
  /**
   * A question, or any text.
   */
  text?: string;
  /**
   * The most tokens that their texts and speakers may come to, by estimate.
   */
  tokens?: number | null;
  /**
   * Whose memory to search.
   */
  user?: string | null;
}

/**
 * What tests and feedback have established.
 */
export interface DeckCalibration {
  /**
   * Those of them that reach the threshold.
   */
  answered: number;
  /**
   * Those of the answered that were right.
   */
  right: number;
  /**
   * The confidence from which cards answer alone, or `None` while they answer only verbatim questions.
   */
  threshold: number | null;
  /**
   * The trials that it rests on.
   */
  trials: number;
}

/**
 * The result of `Knowledge.check`.
 */
export interface DeckReport {
  /**
   * What is established for questions without an embedding.
   */
  calibration: DeckCalibration;
  /**
   * In the order of the cards.
   */
  findings: Finding[];
  /**
   * The worst grade of any finding.
   */
  grade: Grade;
  /**
   * Tests whose question was routed, but whose function nobody ran.
   */
  notRun: number;
  /**
   * Those that passed.
   */
  passed: number;
  /**
   * The tests that were run.
   */
  tests: number;
}

/**
 * The settings of a `Knowledge`.
 */
export interface DeckSettings {
  /**
   * How many blind spots are kept: 256. At 0, none is.
   * @default 256
   */
  blindSpots?: number;
  /**
   * The share of lone answers that must be right: 0.9. At 0, every related card answers alone.
   * @default 0.9
   */
  precision?: number;
  /**
   * Phrases that earn a warning when a model's answer is verified.
   */
  risky?: string[];
  /**
   * Everyday phrases, each with the term that the cards use for it.
   */
  synonyms?: {
    [k: string]: string;
  };
}

/**
 * A stable code, and a message that names the cause.
 */
export interface ErrorInfo {
  /**
   * For programs.
   */
  code: Code;
  /**
   * For people.
   */
  message: string;
}

/**
 * Policies and fixed arms on the same tasks, and which to use. `Display` gives it as a table.
 */
export interface Evaluation {
  /**
   * The contender that gains and savings are measured against.
   */
  baseline: string;
  /**
   * Whether costs are tokens.
   */
  byTokens: boolean;
  /**
   * The held-out choices of one arm, the warm policy, the cold ones, then each arm.
   */
  contenders: Contender[];
  /**
   * The cost weight, if that was the goal.
   */
  costWeight: number | null;
  /**
   * How much was recorded of each arm.
   */
  coverage: Coverage[];
  /**
   * The other tasks.
   */
  leftOut: number;
  /**
   * What to do.
   */
  recommendation: Recommendation;
  /**
   * How many orders of the tasks were averaged.
   */
  seeds: number;
  /**
   * The tasks on which every compared arm has a score. All figures are means over these.
   */
  tasks: number;
  /**
   * The mean quality that may be lost to save money.
   */
  tolerance: number;
}

/**
 * One line of a trace.
 */
export interface Event {
  /**
   * What happened.
   */
  kind: EventKind;
  /**
   * The particulars: an object whose fields depend on the kind.
   */
  payload: unknown;
  /**
   * Counts from 0 without gaps.
   */
  seq: number;
  /**
   * The task that it belongs to, if any.
   */
  task: string | null;
  /**
   * The host's time, in milliseconds.
   */
  ts: number;
}

/**
 * What an `Event` is about.
 */
export type EventKind =
  /**
   * A task left the queue.
   */
  | "task-start"
  /**
   * A task has its result.
   */
  | "task-end"
  /**
   * A task was routed to the cards.
   */
  | "knowledge"
  /**
   * An untyped task was given a type.
   */
  | "intuition"
  /**
   * The competition has a winner.
   */
  | "meta-routing"
  /**
   * A species put its signal on the pheromone bus.
   */
  | "signal-deposit"
  /**
   * A row of τ evaporated and took a deposit.
   */
  | "eq1-evaporation"
  /**
   * Deposits flowed up a scale.
   */
  | "eq3-aggregation"
  /**
   * A parent's trail biased its children.
   */
  | "eq4-bias"
  /**
   * A species began a stage.
   */
  | "species-orchestrate"
  /**
   * A model call ended, with its tokens and cost.
   */
  | "call-end"
  /**
   * A judge gave a verdict, or none that could be read.
   */
  | "judge-score"
  /**
   * A judge was tried on a planted wrong answer.
   */
  | "judge-audit"
  /**
   * Feedback on an earlier task was counted.
   */
  | "feedback"
  /**
   * The host killed the queen.
   */
  | "queen-death-injected"
  /**
   * A new queen took over.
   */
  | "succession-event"
  /**
   * Traits joined a task's system prompt.
   */
  | "trait-activation"
  /**
   * A model's window or cool-down changed.
   */
  | "firewall-backpressure"
  /**
   * A call moved to another model.
   */
  | "failover"
  /**
   * The drift monitor looked at recent tasks or outcomes.
   */
  | "drift-check"
  /**
   * An episode entered the fast store.
   */
  | "engram-write"
  /**
   * A swarm died and left a fossil.
   */
  | "fossil-record"
  /**
   * The phase in which a task started.
   */
  | "phase"
  /**
   * The colony turned nomadic or statary.
   */
  | "phase-transition"
  /**
   * A new task type was seeded from similar ones.
   */
  | "cold-start"
  /**
   * A mutant was born or discarded.
   */
  | "mutation"
  /**
   * A challenger took over a type from the baseline, or lost it again.
   */
  | "takeover"
  /**
   * One of the seven ecological patterns took effect; the payload's `pattern` names it.
   */
  | "ecology";

/**
 * A card that was ruled out.
 */
export interface Exclusion {
  /**
   * Its id.
   */
  card: string;
  /**
   * The `notWhen` that the question contains.
   */
  phrase: string;
}

/**
 * Parts of a request that go to the answering call untouched, such as images or a provider's new field.
 */
export interface Extras {
  /**
   * By protocol, an object whose fields the host adds to the request's body.
   */
  fields?: {
    /**
     * Valid JSON, kept as it was written: models fill in a schema's fields in the order given.
     *
     * It serialises as the JSON itself, not as a string.
     */
    [k: string]: unknown;
  };
  /**
   * Names what must not be lost, in `fields` or in a message's `native`. With any, the task is a single
   * call on a model whose protocol is in `fields`, or it is refused. With none, the extras are hints.
   */
  required?: string[];
  /**
   * The most input tokens that they add, for budgets. Left out, their size in bytes.
   */
  tokens?: number | null;
}

/**
 * How a call failed, which decides what the colony does next.
 */
export type FailureKind =
  /**
   * Too many calls. The model cools down and the call is tried again. Not billed.
   */
  | "rate_limited"
  /**
   * No connection, or a server error before any output. Tried again. Not billed.
   */
  | "unavailable"
  /**
   * The reply broke off. Tried again, and billed.
   */
  | "interrupted"
  /**
   * No reply in time. Tried again, and billed as if it had run to its token limit.
   */
  | "timeout"
  /**
   * The balance or quota is used up. The model is set aside. Not billed.
   */
  | "quota"
  /**
   * The key was refused. The model is set aside. Not billed.
   */
  | "unauthorized"
  /**
   * The provider has no such model or address. The model is set aside. Not billed.
   */
  | "not_found"
  /**
   * This request can never succeed on this model, for its length, say. Not billed.
   */
  | "rejected"
  /**
   * Anything else, such as an exception in a callback. Not tried again on this model.
   */
  | "other";

/**
 * What a host knows of a call that brought no reply.
 */
export interface FailureReport {
  /**
   * The provider's response, if there was one.
   */
  http?: HttpResponse | null;
  /**
   * How it failed. Left out, `http` decides; with neither, it is `other`.
   */
  kind?: FailureKind | null;
  /**
   * The cause, for people. With `http`, the provider's own words take its place.
   */
  message?: string;
  /**
   * How long to leave the model alone. Left out, `http` decides.
   */
  retryAfterMs?: number | null;
  /**
   * Keys to remove from the message.
   */
  secrets?: string[];
  /**
   * What the call used before it failed.
   */
  usage?: Usage;
}

/**
 * One problem of one card.
 */
export interface Finding {
  /**
   * The card's id.
   */
  card: string;
  /**
   * How bad that is.
   */
  grade: Grade;
  /**
   * The particulars, for people.
   */
  message: string;
  /**
   * What is wrong.
   */
  problem: Problem;
}

/**
 * How a replica stands in its fleet.
 */
export interface FleetStatus {
  /**
   * Whether its last visit to the store went well.
   */
  connected: boolean;
  /**
   * Records that it dropped because too much was unsent.
   */
  droppedRecords: number;
  /**
   * Whether it holds the queen's lease.
   */
  isQueen: boolean;
  /**
   * The ΣQ of the tasks that it ran, by which the next queen is chosen.
   */
  merit: number;
  /**
   * The replicas that the queen has lately heard from.
   */
  replicas: number;
  /**
   * Counts the fleet's queens.
   */
  term: number;
  /**
   * What went wrong, if not.
   */
  trouble: ErrorInfo | null;
  /**
   * What it has yet to give the store.
   */
  unsentBytes: number;
}

/**
 * What `Intuition.forget` erases.
 */
export type Forget =
  /**
   * The lessons on these texts, in any layer.
   */
  | {
      texts: string[];
      label?: never;
    }
  /**
   * A label and all its lessons, in any layer.
   */
  | {
      label: string;
      texts?: never;
    }
  /**
   * All that was learned since the last consolidation.
   */
  | "fast"
  /**
   * All but the frozen layer.
   */
  | "unfrozen"
  /**
   * The types that have emerged.
   */
  | "types"
  /**
   * All but the settings.
   */
  | "everything";

/**
 * What is left of a swarm once its task is done and scored.
 */
export interface Fossil {
  /**
   * What its own calls cost.
   */
  cost: number;
  /**
   * How well it did.
   */
  quality: number;
  /**
   * The species alone.
   */
  species: string;
  /**
   * The species with its models.
   */
  swarm: string;
  /**
   * The traits that it carried.
   */
  traits: string[];
  /**
   * The task's type.
   */
  type: string;
}

/**
 * What a host function is given, by a card or by a stage of a workflow.
 */
export interface FunctionCall {
  /**
   * The card that names the function.
   */
  card: string | null;
  /**
   * In a workflow, the text of each stage that this one reads, by its role.
   */
  inputs: {
    [k: string]: string;
  };
  /**
   * The function.
   */
  name: string;
  /**
   * The task's persona.
   */
  persona: string | null;
  /**
   * What was asked.
   */
  text: string;
  /**
   * Who asked.
   */
  user: string | null;
}

/**
 * What a card's function gave for one of its tests.
 */
export interface FunctionResult {
  /**
   * What it was given.
   */
  call: FunctionCall;
  /**
   * Whether it failed.
   */
  failed?: boolean;
  /**
   * Its answer, or why it failed.
   */
  text: string;
}

/**
 * Questions that go wrong in the same way.
 */
export interface Gap {
  /**
   * If a card wrongly takes them: the card, and a word that would rule them out.
   */
  exclusion: Exclusion | null;
  /**
   * Those that the draft never sees. It must catch half of them.
   */
  heldOut: BlindSpot[];
  /**
   * If no card covers them: what to ask a model.
   */
  prompt: string | null;
  /**
   * Those that the change is drafted from.
   */
  questions: BlindSpot[];
}

/**
 * The verdict on a deck.
 */
export type Grade =
  /**
   * Nothing was found.
   */
  | "pass"
  /**
   * It works, but something deserves a look.
   */
  | "revise"
  /**
   * Something does not work as written.
   */
  | "fail";

/**
 * What cards, memory and a persona had to do with an answer.
 */
export interface Grounding {
  /**
   * What the cards did.
   */
  action: CardAction;
  /**
   * The best card that is not ruled out, whether or not it acted.
   */
  card: string | null;
  /**
   * The cards that a model was shown.
   */
  cards: string[];
  /**
   * The estimated chance that `card` is the right one.
   */
  confidence: number;
  /**
   * Whether the persona's disclosure took the place of a claim not to be an AI.
   */
  corrected: boolean;
  /**
   * The records of the user's memory that a model was shown.
   */
  memories: CitedMemory[];
  /**
   * The persona that answered.
   */
  persona: string | null;
  /**
   * How the question was routed. `None` if there are no cards.
   */
  state: RouteState | null;
  /**
   * How much of the answer the cards cover. `None` if there are no cards, or there is no answer.
   */
  support: Support | null;
  /**
   * Where the answer departs from the cards, and why a card that was accepted did not answer.
   */
  warnings: string[];
  /**
   * What the route was decided from.
   */
  why: RouteWhy | null;
}

/**
 * The result of `Knowledge.scan`.
 */
export interface GrowthScan {
  /**
   * What can be drafted: exclusions first, then the most asked. With none, there is nothing to do.
   */
  gaps: Gap[];
  /**
   * Gaps that have a proposal already.
   */
  handled: number;
  /**
   * What only the owner can settle, in words.
   */
  manual: string[];
  /**
   * Gaps that have not been asked often enough yet.
   */
  rare: number;
}

/**
 * What the network thinks, without asking anyone.
 */
export interface Guess {
  /**
   * The estimated probability that the label is right.
   */
  confidence: number;
  /**
   * None if nothing that it has learned bears on the text.
   */
  label: string | null;
  /**
   * Whether guesses like this one have proved right often enough for `Settings.precision`.
   */
  sure: boolean;
}

/**
 * What keeps a model from a task.
 */
export type Hindrance =
  /**
   * It is failing, or cooling down after a rate limit.
   */
  | "unavailable"
  /**
   * A call to it with the longest reply would pass a cap.
   */
  | "over_budget"
  /**
   * It is deterministic, and has lately failed this very task.
   */
  | "failed_before";

/**
 * An error response, or with status 200 an error inside a reply or a stream.
 */
export interface HttpResponse {
  /**
   * The body as text.
   */
  body?: string;
  /**
   * The headers, in any letter case.
   */
  headers?: {
    [k: string]: string;
  };
  /**
   * The status code.
   */
  status?: number;
}

/**
 * An estimate, with a 95% interval.
 */
export interface Interval {
  /**
   * The best guess.
   */
  estimate: number;
  /**
   * The upper end.
   */
  high: number;
  /**
   * The lower end.
   */
  low: number;
}

/**
 * How an `Intuition` behaves. Every field has a default.
 */
export interface IntuitionSettings {
  /**
   * The share of sure guesses that go to the teacher all the same, to keep the gate honest: 0.02.
   * It starts ten times as high, and falls to this over the first 2,500 lone answers.
   * @default 0.02
   */
  audit?: number;
  /**
   * What the labels mean, for an LLM to read.
   */
  instructions?: string;
  /**
   * The labels that an LLM may choose from, besides those taught. If there are none, it may coin its own.
   */
  labels?: string[];
  /**
   * The most types that may emerge from unlabelled texts: 64.
   * @default 64
   */
  maxTypes?: number;
  /**
   * The cap on memory, in MiB: 128. Near it, weak synapses and the oldest lessons of the largest labels go.
   * @default 128
   */
  memoryMb?: number;
  /**
   * The share of sure guesses that must be right: 0.95. At 1, only a text that was taught is sure.
   * @default 0.95
   */
  precision?: number;
  /**
   * Equal seeds and equal lessons give equal answers.
   */
  seed?: number;
}

/**
 * What an `Intuition` holds and how it has fared.
 */
export interface IntuitionStatus {
  /**
   * The memory in use, which stays under `Settings.memoryMb`.
   */
  bytes: number;
  /**
   * What was learned since the last consolidation.
   */
  fast: LayerStatus;
  /**
   * What was frozen.
   */
  frozen: LayerStatus;
  /**
   * The input neurons.
   */
  inputs: number;
  /**
   * The labels, oldest first, each with its number of stored lessons.
   */
  labels: Count[];
  /**
   * The stored lessons, each of which is a memory neuron.
   */
  lessons: number;
  /**
   * What was consolidated.
   */
  slow: LayerStatus;
  /**
   * How contemplations have ended.
   */
  tally: Tally;
  /**
   * The share of the teacher's labels that seem right.
   */
  teacherReliability: number;
  /**
   * The least confidence that is sure. None until the gate has seen enough to open.
   */
  threshold: number | null;
  /**
   * The types that have emerged, each with the number of texts that it has drawn.
   */
  types: Count[];
}

/**
 * The panel that scores answers which have no check and no expected answer.
 */
export interface Judges {
  /**
   * Whether judges are tried on planted wrong answers. By default they are, except under the paper's policy.
   */
  audit?: boolean | null;
  /**
   * The longest verdict.
   * @default 300
   */
  maxTokens?: number;
  /**
   * The models that fill the seats, in turn. By default there are none, and nothing is judged.
   */
  models?: string[];
  /**
   * The number of seats.
   * @default 3
   */
  panel?: number;
}

/**
 * How long a record lasts, and who may change it.
 */
export type Layer =
  /**
   * Fixed rules, always in the prompt. They cannot be overwritten, outdated or forgotten one by one.
   */
  | "anchor"
  /**
   * Approved changes and history. They cannot be overwritten, and only the owner's call moves one here.
   */
  | "structure"
  /**
   * Facts, kept until they are forgotten.
   */
  | "knowledge"
  /**
   * Recent turns. They fade, and those that prove useful become knowledge.
   */
  | "context"
  /**
   * Identity and self-assessment, always in the prompt, and open to change.
   */
  | "self";

/**
 * The size of a layer.
 */
export interface LayerStatus {
  /**
   * Its stored lessons.
   */
  lessons: number;
  /**
   * Its weights that are not zero.
   */
  synapses: number;
}

/**
 * A model that was kept out of one choice.
 */
export interface LeftOut {
  /**
   * What kept it out.
   */
  cause: Hindrance;
  /**
   * Its name.
   */
  model: string;
}

/**
 * One end of a tie between two records.
 */
export interface Link {
  /**
   * The id of the record at the other end.
   */
  other: string;
  /**
   * Whether the tie starts here.
   */
  outgoing: boolean;
  /**
   * The host's name for the tie, such as `because`.
   */
  relation: string;
}

/**
 * The colony's mechanisms, all on by default. Budgets, deadlines and limits have no switch.
 */
export interface Mechanisms {
  /**
   * Each model has a window, a pace and one shared cool-down.
   * @default true
   */
  backpressure?: boolean;
  /**
   * Species share a crowded model evenly.
   * @default true
   */
  bulkheads?: boolean;
  /**
   * A new queen goes on from her predecessor's checkpoint.
   * @default true
   */
  checkpoints?: boolean;
  /**
   * Identical deterministic calls in flight are paid once.
   * @default true
   */
  commensalism?: boolean;
  /**
   * A verdict on which the judges were split is not learned from.
   * @default true
   */
  consolidationGate?: boolean;
  /**
   * A change in the tasks or their outcomes turns the colony nomadic.
   * @default true
   */
  driftMonitor?: boolean;
  /**
   * A dead queen is followed by the best agent, not always by the emeritus.
   * @default true
   */
  election?: boolean;
  /**
   * A deterministic model is not given a task again that it has just failed.
   * @default true
   */
  engrams?: boolean;
  /**
   * Another model stands in for one that fails.
   * @default true
   */
  failover?: boolean;
  /**
   * A task that names no type is given one.
   * @default true
   */
  intuition?: boolean;
  /**
   * Tasks are learned from. Without it every swarm stays as designed, and votes and cascades plain.
   * @default true
   */
  learning?: boolean;
  /**
   * A swarm that has got worse breeds a mutant.
   * @default true
   */
  mutation?: boolean;
  /**
   * Swarms in which a cheap model drafts and a dear one finishes compete too.
   * @default true
   */
  mutualism?: boolean;
  /**
   * A finished task's buffers serve the next.
   * @default true
   */
  pooling?: boolean;
  /**
   * A call that may succeed later is tried again.
   * @default true
   */
  retries?: boolean;
  /**
   * Habits join the system prompt where a type keeps meeting the trouble that they answer.
   * @default true
   */
  traits?: boolean;
}

/**
 * Which of a user's records to look at. What is left out does not restrict.
 */
export interface MemoryFilter {
  /**
   * Only this episode.
   */
  episode?: string | null;
  /**
   * Outdated records too.
   */
  history?: boolean;
  /**
   * Only the versions of this fact.
   */
  key?: string | null;
  /**
   * Only these layers.
   */
  layers?: Layer[];
  /**
   * Only what was remembered at or after this time.
   */
  since?: number | null;
  /**
   * Only records with all of these tags.
   */
  tags?: string[];
  /**
   * Only what was remembered before this time.
   */
  until?: number | null;
}

/**
 * Something remembered. Times are the host's, in milliseconds.
 */
export interface MemoryRecord {
  /**
   * The host's embedding of the text.
   */
  embedding?: number[] | null;
  /**
   * The conversation or document that it is part of.
   */
  episode?: string | null;
  /**
   * Unique among this user's records.
   */
  id: string;
  /**
   * From 0 to 1.
   */
  importance: number;
  /**
   * Shared by the versions of one fact.
   */
  key?: string | null;
  /**
   * When it was last remembered or used.
   */
  lastUsed: number;
  /**
   * Where it is now.
   * @default "knowledge"
   */
  layer: Layer;
  /**
   * Its ties to other records.
   */
  links?: Link[];
  /**
   * The share of its words of content that were new to this user's memory.
   */
  novelty: number;
  /**
   * Whether a later version has replaced it.
   */
  outdated?: boolean;
  /**
   * Whether it is kept from fading.
   */
  protected?: boolean;
  /**
   * Who said it.
   */
  speaker?: string | null;
  /**
   * Labels to filter by.
   */
  tags?: string[];
  /**
   * The words.
   */
  text: string;
  /**
   * When it was remembered.
   */
  time: number;
  /**
   * How often it was recalled as a close match, or said again.
   */
  uses?: number;
}

/**
 * The settings of a `Memory`.
 */
export interface MemorySettings {
  /**
   * The most unprotected context records that one user keeps: 200. The longest unused go first.
   * @default 200
   */
  contextRecords?: number;
  /**
   * The time in which an unused context record loses half of its strength: a week.
   * @default 604800000
   */
  halfLifeMs?: number;
}

/**
 * One turn of a conversation.
 */
export interface Message {
  /**
   * What it says.
   */
  content: string;
  /**
   * Whether the tool failed, so that `content` is its error.
   */
  isError?: boolean;
  /**
   * By protocol, what a host sends in place of the fields above: the turn with its images, say.
   * The task needs `extras` for it.
   */
  native?: {
    /**
     * Valid JSON, kept as it was written: models fill in a schema's fields in the order given.
     *
     * It serialises as the JSON itself, not as a string.
     */
    [k: string]: unknown;
  };
  /**
   * The `Reply.replay` of an assistant's turn.
   */
  replay?: unknown;
  /**
   * Who wrote it.
   */
  role: Speaker;
  /**
   * The call that a tool answers.
   */
  toolCallId?: string | null;
  /**
   * The tools that an assistant asked for.
   */
  toolCalls?: ToolCall[];
}

/**
 * How a stage makes its calls.
 */
export type Mode =
  /**
   * All side by side. Later stages read every draft.
   */
  | "parallel"
  /**
   * Samples until answers agree. Later stages read the winner.
   */
  | "vote"
  /**
   * Climbs through the models until the check passes or, with no check, answers agree.
   * Later stages read the winner.
   */
  | "cascade";

/**
 * What the colony knows of a model. How to call it is the host's business.
 */
export interface Model {
  /**
   * False for a model that only judges.
   * @default true
   */
  answers?: boolean;
  /**
   * Dollars per million tokens written to the provider's cache. Left out, the input price.
   */
  cacheWritePrice?: number | null;
  /**
   * Dollars per million tokens read from the provider's cache. Left out, the input price.
   */
  cachedPrice?: number | null;
  /**
   * The most calls at once. The colony finds out by itself how many the provider bears below that.
   * @default 10000
   */
  concurrency?: number;
  /**
   * Dollars per million input tokens.
   */
  inputPrice?: number | null;
  /**
   * The longest reply, unless the task or the stage says otherwise.
   * @default 2048
   */
  maxTokens?: number;
  /**
   * What was learned is kept under this name.
   */
  name?: string;
  /**
   * Dollars per million output tokens.
   */
  outputPrice?: number | null;
  /**
   * The protocol, such as `openai`, whose part of a request's `extras` its host passes on.
   * Left out, it gets no task that requires any.
   */
  protocol?: string | null;
  /**
   * The weight of its tokens where no model has a price.
   * @default 1
   */
  size?: number;
  /**
   * Left out, none is sent. At 0 the model counts as deterministic.
   */
  temperature?: number | null;
  /**
   * How long one call may take.
   * @default 600000
   */
  timeoutMs?: number;
  /**
   * False for a model that cannot call tools, which then gets no task that has any.
   * @default true
   */
  tools?: boolean;
}

/**
 * The way to one model at one moment.
 */
export interface ModelStatus {
  /**
   * What is left of its cool-down.
   */
  coolingMs: number;
  /**
   * Why it is set aside, if it is.
   */
  down: ErrorInfo | null;
  /**
   * How many it has.
   */
  inFlight: number;
  /**
   * The colony's name for it.
   */
  name: string;
  /**
   * How many wait for it.
   */
  waiting: number;
  /**
   * How many calls it may have at once.
   */
  window: number;
}

/**
 * Something to remember. Only the text is required.
 */
export interface Note {
  /**
   * The host's embedding of the text.
   */
  embedding?: number[] | null;
  /**
   * The conversation or document that it continues. Neighbours in an episode are recalled together.
   */
  episode?: string | null;
  /**
   * Unique among this user's records; an id in use overwrites that record. Left out, one is made.
   */
  id?: string | null;
  /**
   * From 0 to 1; 0.5 if left out.
   */
  importance?: number | null;
  /**
   * What it is the current value of, such as `home town`. It outdates the last record with this key.
   */
  key?: string | null;
  /**
   * Knowledge, unless another is named.
   * @default "knowledge"
   */
  layer?: Layer;
  /**
   * Keeps a context record from fading.
   */
  protected?: boolean;
  /**
   * The id of a record that it outdates.
   */
  replaces?: string | null;
  /**
   * Who said it. This is matched too.
   */
  speaker?: string | null;
  /**
   * Labels to filter by.
   */
  tags?: string[];
  /**
   * The words.
   */
  text?: string;
  /**
   * Whose memory it is. Notes with no user are apart from every user's.
   */
  user?: string | null;
}

/**
 * How a task ended. Every task that was accepted gets exactly one.
 */
export interface Outcome {
  /**
   * The answer or, if the task was stopped, the best so far. `None` only with `stopped`.
   */
  answer: string | null;
  /**
   * Every attempt, in the order in which they ended.
   */
  callLog: CallRecord[];
  /**
   * Calls paid for: drafts, judges and shadow runs included, attempts that a provider turned away not.
   */
  calls: number;
  /**
   * Over all those calls: in dollars or, where no model has a price, in weighted tokens.
   */
  cost: number;
  /**
   * Whether any of that had to be estimated.
   */
  estimated: boolean;
  /**
   * Why the model that wrote the answer stopped.
   * @default "end"
   */
  finish: Stop;
  /**
   * What `Colony.feedback` takes.
   */
  id: string;
  /**
   * Over all those calls.
   */
  inputTokens: number;
  /**
   * Each judge's score; `None` for one that failed or could not be read.
   */
  judges: (number | null)[];
  /**
   * What cards, memory and a persona had to do with it. `None` if there were none to consult.
   */
  knowledge: Grounding | null;
  /**
   * From the task's start to its answer.
   */
  latencyMs: number;
  /**
   * Why one of the species' calls came to nothing, if the species went on without it.
   */
  lost?: ErrorInfo | null;
  /**
   * The model that wrote the answer.
   */
  model: string | null;
  /**
   * Over all those calls.
   */
  outputTokens: number;
  /**
   * In `0..=1`; `None` if nothing could score it.
   */
  quality: number | null;
  /**
   * What to send back as the `replay` of this turn, if the conversation goes on.
   */
  replay: unknown;
  /**
   * What scored it.
   */
  scoredBy: Scorer | null;
  /**
   * The species that ran. Empty if the task never started.
   */
  species: string;
  /**
   * Why the answer is missing, unfinished or unscored.
   */
  stopped: ErrorInfo | null;
  /**
   * The species with its models: the router's arm.
   */
  swarm: string;
  /**
   * The tools that the model asks the caller to run, for a task with `returnToolCalls`.
   */
  toolCalls: ToolCall[];
  /**
   * The traits that were in its system prompts.
   */
  traits: string[];
  /**
   * The task's type.
   */
  type: string;
  /**
   * What gave it that type, if the caller named none and it is not `general`.
   */
  typedBy: TypedBy | null;
  /**
   * Why this swarm ran.
   */
  why: Why;
}

/**
 * The span over which a `Budget` counts. Days and months are those of UTC.
 */
export type Period =
  /**
   * The colony's whole life, across restarts.
   */
  | "total"
  /**
   * A calendar day.
   */
  | "day"
  /**
   * A calendar month.
   */
  | "month";

/**
 * A character that a task can be answered as. No conversation changes it.
 */
export interface Persona {
  /**
   * What takes the place of a claim not to be an AI. Left out, it is "I am NAME, an AI."
   */
  disclosure?: string | null;
  /**
   * Who it is. This is in the system prompt of every call.
   */
  identity: string;
  /**
   * Passages about it and its world.
   */
  lore?: string[];
  /**
   * What a task's `persona` names.
   */
  name: string;
  /**
   * Whether it keeps what each `user` says in a memory of its own: true.
   * @default true
   */
  remember?: boolean;
  /**
   * How it behaves, always or on certain topics.
   */
  values?: PersonaValue[];
  /**
   * Words and phrases of an answer, each with what it says instead.
   */
  words?: {
    [k: string]: string;
  };
}

/**
 * A line of conduct.
 */
export interface PersonaValue {
  /**
   * What joins the system prompt.
   */
  text: string;
  /**
   * Phrases, one of which the user's turn must have. Case and word endings are ignored. With none, it always holds.
   */
  when?: string[];
}

/**
 * Whether the colony is finding its way or has found it.
 */
export type Phase =
  /**
   * At the start and after drift: every answer that can be judged is, and nothing mutates.
   */
  | "nomadic"
  /**
   * Settled: judges are asked only when a verdict could change a decision, and swarms may mutate.
   */
  | "statary";

/**
 * Switches for measuring what each part of the default policy is worth. All are on by default.
 */
export interface PolicyMechanisms {
  /**
   * An arm whose outcomes change is learned afresh.
   * @default true
   */
  changeDetection?: boolean;
  /**
   * A new type is seeded from the most similar known ones.
   * @default true
   */
  coldStart?: boolean;
  /**
   * Equation 4: what is known of an arm in general is its prior on each type.
   * @default true
   */
  downward?: boolean;
  /**
   * Equation 1: old evidence fades, so that an idle arm is tried again.
   * @default true
   */
  evaporation?: boolean;
  /**
   * Tasks with a similar text or embedding share evidence.
   * @default true
   */
  neighbourhoods?: boolean;
  /**
   * Each type keeps trails of its own.
   * @default true
   */
  neutralism?: boolean;
  /**
   * A swarm that costs more and adds nothing is benched.
   * @default true
   */
  parasitism?: boolean;
  /**
   * Equation 3: what an arm shows is credited to its model and its species.
   * @default true
   */
  upward?: boolean;
}

/**
 * The rule by which arms are chosen.
 */
export type PolicyName =
  /**
   * Trails that know their uncertainty and their cost, and that notice change.
   */
  | "adaptive"
  /**
   * The paper's algorithm 1. It keeps the first species that scores at all, so it is for research.
   */
  | "paper";

/**
 * What is wrong with a card.
 */
export type Problem =
  /**
   * Fail: it has no answer, body, parts or function.
   */
  | "nothing_to_say"
  /**
   * Fail: it has nothing to be matched by.
   */
  | "unreachable"
  /**
   * Fail: its `notWhen` rules out its own `when`.
   */
  | "excludes_itself"
  /**
   * Fail: another card has the same `when`.
   */
  | "conflict"
  /**
   * Fail: one of its tests goes elsewhere.
   */
  | "test_missed"
  /**
   * Fail: it catches a test that it should leave.
   */
  | "test_caught"
  /**
   * Fail: its answer lacks what a test expects, or its function failed.
   */
  | "wrong_answer"
  /**
   * Revise: another card fits one of its `when` better than it does, or feedback has overruled one.
   */
  | "overlap";

/**
 * A change to the deck, and how it fared.
 */
export interface Proposal {
  /**
   * The new card or, under the id of a card that is there, what is added to that.
   */
  card: Card;
  /**
   * What it does.
   */
  change: ProposalChange;
  /**
   * Why it failed.
   */
  faults: string[];
  /**
   * Counts from 1. It is 0 in a dry run.
   */
  number: number;
  /**
   * The questions that led to it.
   */
  questions: BlindSpot[];
  /**
   * Where it stands.
   */
  status: ProposalStatus;
  /**
   * How many other questions with a known outcome it was tried on.
   */
  tried: number;
}

/**
 * What a proposal does to the deck.
 */
export type ProposalChange =
  /**
   * Adds a card.
   */
  | "new_card"
  /**
   * Adds to the `when` of a card that is there.
   */
  | "examples"
  /**
   * Adds to the `notWhen` of a card that is there.
   */
  | "exclusion";

/**
 * Where a proposal stands.
 */
export type ProposalStatus =
  /**
   * It waits for a decision.
   */
  | "pending"
  /**
   * It did not pass its trial.
   */
  | "failed"
  /**
   * It is in force.
   */
  | "approved"
  /**
   * The owner turned it down.
   */
  | "rejected"
  /**
   * It was in force, and has been taken out.
   */
  | "rolled_back";

/**
 * What a user asked.
 */
export interface Question {
  /**
   * Keeps the search to cards of this domain and cards of none.
   */
  domain?: string | null;
  /**
   * The host's embedding of the text, from the model that embedded the cards.
   */
  embedding?: number[] | null;
  /**
   * The words.
   */
  text?: string;
  /**
   * Who asked, so that `forget_user` can erase the question.
   */
  user?: string | null;
}

/**
 * The main ground for a choice.
 */
export type Reason =
  /**
   * It serves the goal best, by what is known.
   */
  | "best"
  /**
   * Another looks better, but this one may prove better still.
   */
  | "exploring"
  /**
   * No quality has been reported yet, so the first arm takes everything.
   */
  | "not_learning"
  /**
   * The caller left no other choice.
   */
  | "forced"
  /**
   * It is the baseline, and no challenger has proved itself on this type.
   */
  | "baseline"
  /**
   * It has taken this type over from the baseline.
   */
  | "proven"
  /**
   * The conversation has been on this model.
   */
  | "conversation"
  /**
   * It has the strongest trail, under the paper's rule.
   */
  | "strongest_trail"
  /**
   * It was drawn from among equally strong trails, under the paper's rule.
   */
  | "tie"
  /**
   * The colony's cards dealt with the task, so no arm ran.
   */
  | "card";

/**
 * A record that a cue brought back.
 */
export interface Recalled {
  /**
   * Whether it matched well enough for this to count as a use.
   */
  close: boolean;
  /**
   * Its id.
   */
  id: string;
  /**
   * Where it is.
   */
  layer: Layer;
  /**
   * From 0 to 1. It orders the results of one cue.
   */
  score: number;
  /**
   * Who said it.
   */
  speaker: string | null;
  /**
   * Its words.
   */
  text: string;
  /**
   * When it was remembered.
   */
  time: number;
  /**
   * What earned it most of that.
   */
  via: Via;
}

/**
 * How a colony uses its memory.
 */
export interface Recalling {
  /**
   * The most unprotected context records that one user keeps: 200.
   * @default 200
   */
  contextRecords?: number;
  /**
   * The time in which an unused context record loses half of its strength: a week.
   * @default 604800000
   */
  halfLifeMs?: number;
  /**
   * The most records that are recalled for a task: 8.
   * @default 8
   */
  records?: number;
  /**
   * Whether the text of each task that has a `user` is kept, in the context layer: false.
   */
  remember?: boolean;
  /**
   * The most tokens of records that a model is shown, by estimate: 500. Only anchors may exceed it.
   * @default 500
   */
  tokens?: number;
}

/**
 * How a task that names no type gets one.
 */
export interface Recognition {
  /**
   * What those types mean, for the teacher to read.
   */
  instructions?: string;
  /**
   * The types that the teacher may choose from. If there are none, it coins its own.
   */
  labels?: string[];
  /**
   * The most types that may emerge: 64.
   */
  maxTypes?: number | null;
  /**
   * The cap on the network's memory, in MiB: 128.
   */
  memoryMb?: number | null;
  /**
   * The share of the network's lone answers that must be right: 0.95.
   */
  precision?: number | null;
  /**
   * The model that is asked for a type when the network is unsure. The tasks that it labels are kept
   * as lessons, and so go into saved state. With no teacher, types emerge from the tasks themselves.
   */
  teacher?: string | null;
}

/**
 * What to do, and why.
 */
export interface Recommendation {
  /**
   * For programs.
   */
  advice: Advice;
  /**
   * The one arm to use, for good or until more is known. None if the advice is to route.
   */
  arm: string | null;
  /**
   * About how many tasks in all would settle it, if there are too few and that can be told.
   */
  tasksNeeded: number | null;
  /**
   * For people.
   */
  text: string;
}

/**
 * An outcome from a log, to start from.
 */
export interface Recorded {
  /**
   * The arm that answered. In a colony, a model's name is that of its single-call arm.
   */
  arm: string;
  /**
   * What it cost.
   */
  cost?: number | null;
  /**
   * In `0..=1`.
   */
  quality: number;
  /**
   * The task's text, if it was kept.
   */
  text?: string;
  /**
   * The kind of task. Empty means `general`.
   */
  type?: string;
}

/**
 * Several looks at a text, each taking up the result of the one before.
 */
export interface Reflection {
  /**
   * The label of the last round that the teacher answered, or else of the first.
   */
  label: string | null;
  /**
   * Every round, of which there is at least one.
   */
  rounds: Contemplation[];
  /**
   * The share of rounds that ended on `label`.
   */
  stability: number;
  /**
   * Whether it stopped because a round repeated the one before.
   */
  stable: boolean;
}

/**
 * A policy to replay. A `_global` one keeps one table for all tasks, a `_type` one a table for each type.
 */
export type ReplayPolicy =
  /**
   * Holobiont's default.
   */
  | "adaptive"
  /**
   * Holobiont's router under the paper's rule.
   */
  | "paper"
  /**
   * Any arm.
   */
  | "random"
  /**
   * In hindsight, the best arm for the file.
   */
  | "best_single"
  /**
   * In hindsight, the best arm for each task.
   */
  | "oracle"
  /**
   * The strongest of the paper's trails, fed with the reward.
   */
  | "paper_argmax"
  /**
   * The same trails, drawn in proportion.
   */
  | "paper_roulette"
  /**
   * ε-greedy, ε = 0.1.
   */
  | "egreedy_global"
  /**
   * ε-greedy, ε = 0.1.
   */
  | "egreedy_type"
  /**
   * UCB1.
   */
  | "ucb1_global"
  /**
   * UCB1.
   */
  | "ucb1_type"
  /**
   * Beta Thompson sampling.
   */
  | "thompson_global"
  /**
   * Beta Thompson sampling.
   */
  | "thompson_type"
  /**
   * Thompson sampling, discounted by 0.998 a step.
   */
  | "thompson_disc_global"
  /**
   * Thompson sampling, discounted by 0.998 a step.
   */
  | "thompson_disc_type"
  /**
   * LinUCB on the type and 32 buckets of words, α = 1.
   */
  | "linucb_1.0"
  /**
   * The same, α = 0.25.
   */
  | "linucb_0.25"
  /**
   * LinUCB on the type alone, α = 1.
   */
  | "linucb_notext_1.0";

/**
 * What a model answered.
 */
export interface Reply {
  /**
   * What the call really cost, if the host knows better than the model's prices.
   */
  cost?: number | null;
  /**
   * Whatever the provider needs sent back with this turn, such as thinking blocks. It is not read.
   */
  replay?: unknown;
  /**
   * Why it stopped.
   * @default "end"
   */
  stop?: Stop;
  /**
   * The whole text. After a stream it may be left empty, and is then what was streamed.
   */
  text?: string;
  /**
   * The tools that it asks for.
   */
  toolCalls?: ToolCall[];
  /**
   * What it used.
   */
  usage?: Usage;
  /**
   * The model as the provider names it in a whole reply, which is often a dated snapshot. It is not read.
   */
  version?: string | null;
}

/**
 * What a router has served so far. `Display` gives it as a table.
 */
export interface Report {
  /**
   * Present if there is a baseline.
   */
  againstBaseline: Comparison | null;
  /**
   * What their answers cost together, without shadow runs.
   */
  cost: number;
  /**
   * Their mean quality, if any was scored.
   */
  quality: number | null;
  /**
   * How many tasks have an outcome.
   */
  tasks: number;
  /**
   * The latest types, the busiest first.
   */
  types: TypeReport[];
}

/**
 * One call for the host to make.
 */
export interface Request {
  /**
   * The task's extras, for the call that gives the answer.
   */
  extras?: Extras | null;
  /**
   * The most that the reply may cost in tokens. Budgets rely on the host passing it on.
   */
  maxTokens: number;
  /**
   * The conversation. It ends with a user's or a tool's turn.
   */
  messages: Message[];
  /**
   * The colony's name for the model.
   */
  model: string;
  /**
   * The JSON Schema that the reply must fit. The system prompt states it too.
   */
  output: unknown;
  /**
   * The part that the call plays: a stage's role, or `judge`.
   */
  role: string;
  /**
   * Differs between calls that should be independent draws. Only a host that samples needs it.
   */
  seed: number;
  /**
   * Whether a reader is waiting for the reply's text as it comes.
   */
  stream: boolean;
  /**
   * The system prompt, which may be empty.
   */
  system: string;
  /**
   * Left out unless it was configured, since many models refuse one.
   */
  temperature: number | null;
  /**
   * Tools that the model may ask for.
   */
  tools: Tool[];
}

/**
 * Where a question goes.
 */
export interface Route {
  /**
   * The card's [reply](super::Card::reply), if it answers or declines alone and has no function.
   */
  answer: string | null;
  /**
   * The best card that is not ruled out, in any state but `State.Reject`.
   */
  card: string | null;
  /**
   * The estimated chance that `card` is the right one.
   */
  confidence: number;
  /**
   * The host function to call, if the card answers alone and has one.
   */
  function: string | null;
  /**
   * What to do: the card's mode on accept, `Mode.Context` on defer, and otherwise nothing.
   */
  mode: CardMode | null;
  /**
   * Only `State.Accept` lets a card act alone.
   */
  state: RouteState;
  /**
   * The trace.
   */
  why: RouteWhy;
}

/**
 * A route, and the words behind it.
 */
export interface RouteExplanation {
  /**
   * When two cards fit about as well: for each, words that would settle it. Ask the user, add the reply
   * to the question and route again.
   */
  choices: [string, string[], ...unknown[]][];
  /**
   * Those of them that the best card has, grammar aside.
   */
  matched: string[];
  /**
   * The question's words as they were matched, with typos corrected and synonyms replaced.
   */
  readAs: string[];
  /**
   * As `Knowledge.peek` gives it.
   */
  route: Route;
  /**
   * Those that no card has.
   */
  unknown: string[];
}

/**
 * The rule that decided a `Route`.
 */
export type RouteReason =
  /**
   * Accept: the owner wrote this very question on the card, or feedback confirmed it.
   */
  | "verbatim"
  /**
   * Accept: answers at this confidence have been right often enough.
   */
  | "established"
  /**
   * Reject: a `notWhen` is in the question.
   */
  | "excluded"
  /**
   * Defer: two cards fit about as well.
   */
  | "ambiguous"
  /**
   * Defer: tests and feedback have not yet established the precision at any confidence.
   */
  | "uncalibrated"
  /**
   * Defer: the confidence is below the threshold.
   */
  | "below_threshold"
  /**
   * Defer: the card or its source has been wrong too often of late.
   */
  | "low_trust"
  /**
   * Defer: the question is too long to be read whole.
   */
  | "too_long"
  /**
   * Blind spot: no card shares anything with the question.
   */
  | "no_candidate"
  /**
   * Blind spot: only grammar, or too little else, matched.
   */
  | "weak_match"
  /**
   * Blind spot: three or more words in a row are on no card.
   */
  | "unknown_words"
  /**
   * Blind spot: the question meets conditions by which two cards rule each other out.
   */
  | "contradiction"
  /**
   * Blind spot: feedback said that no card answers this question, or one very like it.
   */
  | "uncovered";

/**
 * How a question was routed.
 */
export type RouteState =
  /**
   * The card applies, with established precision: act on its mode.
   */
  | "accept"
  /**
   * The card that fits best rules the question out, and no other fits.
   */
  | "reject"
  /**
   * Cards are related, but none may act alone: give them to a model, or ask the user.
   */
  | "defer"
  /**
   * No card covers the question.
   */
  | "blind_spot";

/**
 * What a `Route` was decided from.
 */
export interface RouteWhy {
  /**
   * The best three cards, best first.
   */
  candidates: CardCandidate[];
  /**
   * Related cards that were ruled out.
   */
  excluded: Exclusion[];
  /**
   * The rule that applied.
   */
  reason: RouteReason;
  /**
   * The confidence from which cards answer alone, once there is one.
   */
  threshold: number | null;
}

/**
 * How a `Router` chooses.
 */
export interface Routing {
  /**
   * Under `paper`, the weight of the trail in equation 2.
   * @default 1
   */
  alpha?: number;
  /**
   * What answers today: an arm's name, or a model's, meaning its single-call arm.
   */
  baseline?: string | null;
  /**
   * Under `paper`, the weight of the niche in equation 2.
   * @default 2
   */
  beta?: number;
  /**
   * See `Goal.costScale`.
   */
  costScale?: number | null;
  /**
   * See `Goal.costWeight`.
   */
  costWeight?: number | null;
  /**
   * Under `paper`, a species' first trail in its niche.
   * @default 0.3
   */
  initialTau?: number;
  /**
   * How many of the newest ids take feedback.
   * @default 100000
   */
  maxPending?: number;
  /**
   * See `Goal.meanCost`.
   */
  meanCost?: number | null;
  /**
   * See `Goal.meanLatencyMs`.
   */
  meanLatencyMs?: number | null;
  /**
   * Parts of the adaptive policy that can be turned off, to measure what each is worth.
   */
  mechanisms?: PolicyMechanisms;
  /**
   * Under `paper`, whether to leave out the app and agent scales.
   */
  metaOnly?: boolean;
  /**
   * Under `paper`, every other first trail.
   * @default 0.1
   */
  nonNicheTau?: number;
  /**
   * The rule.
   * @default "adaptive"
   */
  policy?: PolicyName;
  /**
   * Under `paper`, the share of the meta scale's trails that evaporates at each task.
   * @default 0.1
   */
  rho?: number;
  /**
   * With a baseline, whether it answers every type until a challenger has proved itself on it.
   * If not, the policy chooses freely and the baseline only serves the report.
   * @default true
   */
  shadow?: boolean;
  /**
   * What shadow runs may cost, as a share of what the baseline alone would have.
   * @default 0.1
   */
  shadowShare?: number;
  /**
   * Under `paper`, the deposit for a quality of 1.
   * @default 0.3
   */
  tauDeltaFactor?: number;
  /**
   * How much mean quality a challenger may lose against the baseline and still take over.
   * @default 0.05
   */
  tolerance?: number;
  /**
   * See `Goal.within`.
   */
  within?: number | null;
}

/**
 * What gave an answer its quality.
 */
export type Scorer =
  /**
   * The host's check.
   */
  | "check"
  /**
   * The task's expected answer.
   */
  | "expected"
  /**
   * The median of the judges.
   */
  | "judges"
  /**
   * The output schema, which can only fail an answer.
   */
  | "schema"
  /**
   * Agreement with the baseline, in a shadow run.
   */
  | "agreement";

/**
 * One sentence of an answer.
 */
export interface Sentence {
  /**
   * The card that it is anchored in, if any.
   */
  card: string | null;
  /**
   * The share of its words of content that the nearest card has.
   */
  overlap: number;
  /**
   * As the model wrote it.
   */
  text: string;
  /**
   * A risky phrase, an exclusion, a number that the card lacks, or a negation that it lacks.
   */
  warnings: string[];
}

/**
 * A run whose answer nobody is given. Score it as you score the choice, or by
 * `agreement`.
 */
export interface Shadow {
  /**
   * The arm's name.
   */
  arm: string;
  /**
   * What to give feedback on.
   */
  id: string;
}

/**
 * How an arm spends its calls.
 */
export type Shape =
  /**
   * One call.
   */
  | "single"
  /**
   * A graph of this many calls.
   */
  | {
      graph: number;
      vote?: never;
    }
  /**
   * Samples its model until answers agree, at most this many times.
   */
  | {
      vote: number;
      graph?: never;
    }
  /**
   * Climbs from cheap models to dear ones.
   */
  | "cascade";

/**
 * How the memory neurons settled on a text, over five trials.
 */
export interface Signals {
  /**
   * The entropy of the labels' shares: 0 when one has all, 1 when every winner has another.
   */
  competition: number;
  /**
   * That label's share of the activity, in 0..1.
   */
  concentration: number;
  /**
   * The label whose winners were the most active. None if the text evoked nothing.
   */
  dominant: string | null;
  /**
   * The cosine between the text and the closest lesson, in 0..1.
   */
  familiarity: number;
  /**
   * The share of trials that ended with the dominant label ahead.
   */
  stability: number;
}

/**
 * A past lesson that a text brings to mind.
 */
export interface Similar {
  /**
   * Its mean activation once settled, in 0..1.
   */
  activation: number;
  /**
   * Its label.
   */
  label: string;
  /**
   * What is kept of its text.
   */
  text: string;
}

/**
 * Who wrote a message.
 */
export type Speaker =
  /**
   * The person or program that set the task.
   */
  | "user"
  /**
   * A model.
   */
  | "assistant"
  /**
   * A tool, answering one of the assistant's calls.
   */
  | "tool";

/**
 * A strategy: a graph of stages, the last of which gives the answer.
 */
export interface Species {
  /**
   * Letters, digits, `_` and `-`.
   */
  name: string;
  /**
   * The task types that it was made for.
   */
  niche?: string[];
  /**
   * Each starts once the stages that it reads have ended.
   */
  stages: Stage[];
}

/**
 * What has been spent.
 */
export interface Spend {
  /**
   * Model calls.
   */
  calls: number;
  /**
   * Dollars; 0 where no model has a price.
   */
  cost: number;
  /**
   * Input and output tokens together.
   */
  tokens: number;
}

/**
 * One or more calls that play the same role or, in a workflow, a step that calls no model.
 */
export interface Stage {
  /**
   * One more line of prompt for each call, to make them differ.
   */
  angles?: string[];
  /**
   * How many calls, or for a vote how many at most. Left out: one for each angle, or one, or 5 for a vote.
   */
  count?: number | null;
  /**
   * The host function that it runs.
   */
  function?: string | null;
  /**
   * What does the work. Left out, it is a model, or the `function` if one is named.
   * @default "model"
   */
  kind?: StageKind;
  /**
   * The longest reply. Left out, the task's or the model's.
   */
  maxTokens?: number | null;
  /**
   * How its calls are made.
   * @default "parallel"
   */
  mode?: Mode;
  /**
   * Always this model, whichever the swarm has.
   */
  model?: string | null;
  /**
   * Marks a stage that writes about the answer, so that a stopped task never gives its text as one.
   */
  notes?: boolean;
  /**
   * Joins the system prompt. The task and earlier drafts arrive in the user's turn.
   */
  prompt?: string;
  /**
   * The roles whose drafts it is shown. Left out, the stage before; for `cards` and `memory`, none.
   */
  reads?: string[] | null;
  /**
   * Names the stage, and its calls in requests and traces.
   */
  role?: string;
  /**
   * Ends the species here, with one of this stage's drafts, if the condition holds.
   */
  stopIf?: StopIf | null;
}

/**
 * What does a stage's work.
 */
export type StageKind =
  /**
   * Calls a model.
   */
  | "model"
  /**
   * Finds the cards for what it reads, or else for the task.
   */
  | "cards"
  /**
   * Recalls the user's records on what it reads, or else on the task.
   */
  | "memory"
  /**
   * Keeps what it reads, or else the task, in the user's memory, and passes it on.
   */
  | "remember"
  /**
   * Runs a host function on the task and on what it reads.
   */
  | "function";

/**
 * A colony at one moment.
 */
export interface Status {
  /**
   * Each account that is listed or has made a call.
   */
  accounts: {
    [k: string]: AccountStatus;
  };
  /**
   * Model calls that the host has.
   */
  callsInFlight: number;
  /**
   * Judges whose verdicts do not count, because they passed planted wrong answers.
   */
  distrustedJudges: string[];
  /**
   * Present if it is a replica of a fleet.
   */
  fleet: FleetStatus | null;
  /**
   * Fossils ever left.
   */
  fossilCount: number;
  /**
   * Whether exploring is stopped.
   */
  frozen: boolean;
  /**
   * Beats that queens have emitted.
   */
  heartbeats: number;
  /**
   * False until some answer has been scored.
   */
  learning: boolean;
  /**
   * In the config's order.
   */
  models: ModelStatus[];
  /**
   * Whether it has settled.
   */
  phase: Phase;
  /**
   * Whether costs are dollars. If not, they are tokens, weighted by each model's size.
   */
  priced: boolean;
  /**
   * `None` while the queen is dead.
   */
  queen: string | null;
  /**
   * Tasks that have yet to start.
   */
  queued: number;
  /**
   * The most that calls in flight may add to that. In a fleet, the slices that replicas hold.
   */
  reserved: Spend;
  /**
   * Tasks that have started and not ended.
   */
  running: number;
  /**
   * By all processes, in the budget's period.
   */
  spent: Spend;
  /**
   * Queens that have followed the first.
   */
  successions: number;
}

/**
 * Why a model stopped writing.
 */
export type Stop =
  /**
   * It was done, or gave a reason that is not known here.
   */
  | "end"
  /**
   * It reached the token limit.
   */
  | "length"
  /**
   * It wants tools run.
   */
  | "tool_calls"
  /**
   * It declined, or a content filter stopped it.
   */
  | "refusal";

/**
 * When a species may end early.
 */
export type StopIf =
  /**
   * All of the stage's drafts agree.
   */
  | "agreed"
  /**
   * One of the stage's drafts passes the task's check.
   */
  | "passed"
  /**
   * A card may answer or decline alone, or the stage's function returns any text.
   */
  | "answered";

/**
 * Who is trusted.
 */
export type Subject =
  /**
   * A card, by its id.
   */
  | "card"
  /**
   * All the cards with one `source`.
   */
  | "source"
  /**
   * A model, by its name.
   */
  | "model";

/**
 * How much of an answer the cards cover. This is support by topic: shared words cannot establish truth.
 */
export type Support =
  /**
   * Every sentence, with no warning.
   */
  | "anchored"
  /**
   * Some of it.
   */
  | "partial"
  /**
   * None of it.
   */
  | "unverified";

/**
 * Tasks or outcomes.
 */
export type TableSource = unknown[] | string;

/**
 * Contemplations by their `Verdict`.
 */
export interface Tally {
  /**
   * The teacher gave the network's label.
   */
  agreed: number;
  /**
   * Answered without the teacher.
   */
  alone: number;
  /**
   * The teacher gave another label, or said that none fits.
   */
  disagreed: number;
  /**
   * The network was unsure and no teacher answered.
   */
  unsure: number;
}

/**
 * A piece of work. Only `text` is needed.
 */
export interface Task {
  /**
   * Which of the colony's `accounts` pays for it, beside the colony's own `budget`.
   */
  account?: string | null;
  /**
   * The only models that may see the task, be it to answer, judge or stand in.
   */
  allow?: string[] | null;
  /**
   * Caps that replace the colony's `taskBudget`, one by one.
   */
  budget?: TaskBudget;
  /**
   * Whether the host can check an answer to this task.
   */
  check?: boolean;
  /**
   * Tasks with one key stay on one model until it fails.
   */
  conversation?: string | null;
  /**
   * Keeps the cards to those of this domain and those of none.
   */
  domain?: string | null;
  /**
   * The host's own embedding of the text.
   */
  embedding?: number[] | null;
  /**
   * The right answer. It scores the result and is never shown to a model or used to pick among answers.
   */
  expected?: string | null;
  /**
   * What goes to the answering call untouched.
   */
  extras?: Extras | null;
  /**
   * Makes the task resumable: its text and replies are saved under this key until it is released,
   * and submitting it again goes on where it stopped.
   */
  key?: string | null;
  /**
   * False leaves out the cards and the memory, even cards that would decline the task.
   */
  knowledge?: boolean | null;
  /**
   * The longest answer, in tokens. Left out, it is the model's.
   */
  maxTokens?: number | null;
  /**
   * The conversation before `text`.
   */
  messages?: Message[];
  /**
   * The JSON Schema that the answer must fit.
   */
  output?: unknown;
  /**
   * The persona that answers.
   */
  persona?: string | null;
  /**
   * Whether to keep the text in the user's memory. Left out, the persona or `memory.remember` decides.
   */
  remember?: boolean | null;
  /**
   * Whether a stream that breaks may start again, after telling its reader to discard what came.
   */
  restartStream?: boolean;
  /**
   * Ends the task when the model asks for tools, with its calls in the outcome, for the caller to run.
   */
  returnToolCalls?: boolean;
  /**
   * Runs this species, or this swarm (`sso:small`), whatever has been learned.
   */
  species?: string | null;
  /**
   * The model that answered the conversation so far. It answers again if it can.
   */
  stayOn?: string | null;
  /**
   * Whether to pass on the answer's text as it comes.
   */
  stream?: boolean;
  /**
   * The caller's own system prompt.
   */
  system?: string | null;
  /**
   * Left out, it is the model's.
   */
  temperature?: number | null;
  /**
   * What the user asks. It may be empty if `messages` ends with a user's or a tool's turn.
   */
  text?: string;
  /**
   * Tools that the host will run. Only the call that gives the answer is offered them.
   */
  tools?: Tool[];
  /**
   * The kind of task, a free string. The colony learns for each kind.
   */
  type?: string | null;
  /**
   * Who asks. Only this user's memory is recalled, and forgetting the user erases what the task left.
   */
  user?: string | null;
}

/**
 * What one task may spend, judges and shadow runs included. A cap left out has its default.
 */
export interface TaskBudget {
  /**
   * Model calls: 24.
   */
  calls?: number | null;
  /**
   * Dollars: 5, where models have prices.
   */
  cost?: number | null;
  /**
   * Milliseconds from submitting to the result: none, since every call has a time-out.
   */
  deadlineMs?: number | null;
  /**
   * Input and output tokens together: 2 million.
   */
  tokens?: number | null;
  /**
   * Times that the model may ask for tools: 8.
   */
  toolRounds?: number | null;
}

/**
 * A function that the host runs when a model asks for it.
 */
export interface Tool {
  /**
   * What it does, for the model to read.
   */
  description: string;
  /**
   * The name by which the model calls it.
   */
  name: string;
  /**
   * The JSON Schema of its arguments. Left out, it takes none.
   */
  parameters?: unknown;
}

/**
 * A model's request to run a tool.
 */
export interface ToolCall {
  /**
   * The arguments as the model wrote them. A host is only ever asked to run a call whose
   * arguments are a JSON object; an empty string becomes `{}`.
   */
  arguments: string;
  /**
   * The provider's id, which the result must name.
   */
  id: string;
  /**
   * The tool.
   */
  name: string;
}

/**
 * The three τ matrices, each as row → column → strength.
 */
export interface Trails {
  /**
   * Role in a species → model.
   */
  agent: {
    [k: string]: {
      [k: string]: number;
    };
  };
  /**
   * Neighbourhood of tasks → swarm.
   */
  app: {
    [k: string]: {
      [k: string]: number;
    };
  };
  /**
   * Task type → species.
   */
  meta: {
    [k: string]: {
      [k: string]: number;
    };
  };
}

/**
 * The standing of a card, source or model, from its last 30 outcomes.
 */
export interface Trust {
  /**
   * Whether, of 30 outcomes, 95% were sound and 95% left a gap below 0.1.
   */
  full: boolean;
  /**
   * The latest gap score, from 0 up. Lower is better.
   */
  gap: number;
  /**
   * Whether trust is so low, or the gap so wide, that its answers are only context.
   */
  low: boolean;
  /**
   * Its id or name.
   */
  name: string;
  /**
   * The outcomes counted.
   */
  rounds: number;
  /**
   * What kind of thing it is.
   */
  subject: Subject;
  /**
   * Their mean quality, drawn towards 0.9 while they are few.
   */
  trust: number;
}

/**
 * The tasks of one type.
 */
export interface TypeReport {
  /**
   * How many each arm answered.
   */
  arms: {
    [k: string]: number;
  };
  /**
   * The challenger that has taken the type over from the baseline.
   */
  champion: string | null;
  /**
   * What they cost together.
   */
  cost: number;
  /**
   * Their mean quality, if any was scored.
   */
  quality: number | null;
  /**
   * How many have an outcome.
   */
  tasks: number;
  /**
   * The type.
   */
  type: string;
}

/**
 * What gave an untyped task its type.
 */
export type TypedBy =
  /**
   * The network, from its lessons.
   */
  | "network"
  /**
   * The teacher model.
   */
  | "teacher"
  /**
   * Its likeness to other unlabelled tasks.
   */
  | "emergence";

/**
 * The tokens that a provider counted. What it leaves out is estimated, and marked so.
 */
export interface Usage {
  /**
   * The part of the input that was written to a cache.
   */
  cacheWriteTokens?: number;
  /**
   * The part of the input that was read from a cache.
   */
  cachedTokens?: number;
  /**
   * All input, including what was read from or written to a cache.
   */
  inputTokens?: number | null;
  /**
   * All output, including reasoning.
   */
  outputTokens?: number | null;
}

/**
 * How a contemplation ended.
 */
export type Verdict =
  /**
   * The network was sure, and answered alone.
   */
  | "alone"
  /**
   * The teacher gave the network's label.
   */
  | "agreed"
  /**
   * The teacher gave another label, or said that none fits.
   */
  | "disagreed"
  /**
   * The network was unsure and no teacher answered. The label is its best guess.
   */
  | "unsure";

/**
 * How a record was reached.
 */
export type Via =
  /**
   * It matches the cue.
   */
  | "match"
  /**
   * It is the current version of a fact whose earlier version matches.
   */
  | "revision"
  /**
   * It stands near a match in an episode.
   */
  | "neighbour"
  /**
   * It is linked to a match.
   */
  | "link";

/**
 * Why an arm was chosen.
 */
export interface Why {
  /**
   * The arms that were weighed.
   */
  candidates: Candidate[];
  /**
   * The chosen arm's name.
   */
  chosen: string;
  /**
   * The models that a colony kept out of this choice, although the task allows them.
   */
  leftOut?: LeftOut[];
  /**
   * The probability with which it was chosen.
   */
  probability: number;
  /**
   * The main ground.
   */
  reason: Reason;
}
