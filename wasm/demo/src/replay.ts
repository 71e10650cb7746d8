// A real colony whose models answer from the recording, with the paper's rule beside it on the same tasks.

import {
  type Candidate,
  Colony,
  type ColonyOptions,
  Model,
  type Reply,
  type Request,
  Router,
} from "holobiont/wasm";
import { TaskLog } from "./calls.js";
import { MODELS, type ModelName, type Outcomes, outcomesOf, type Row, sizeOf, tour } from "./recording.js";
import { type Score, Scores } from "./scores.js";

const ARMS = [...MODELS, "cascade"] as const;
type Arm = (typeof ARMS)[number];

/** How many of a type's latest choices show where its tasks go. */
const RECENT = 20;

/** What the visitor has set. It is read anew for each task. */
export interface Settings {
  costWeight: number;
  allowsCascade: boolean;
  degraded: ReadonlySet<ModelName>;
  /** How long a call is made to last, so that it can be seen. */
  callMs: number;
}

export interface Trail {
  /** What the colony expected of each arm when it last met the type. */
  candidates: Candidate[];
  recent: string[];
}

export function armsOf({ allowsCascade }: Settings): Arm[] {
  return allowsCascade ? [...ARMS] : [...MODELS];
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

export class Replay {
  readonly scores = new Scores();
  readonly trails = new Map<string, Trail>();
  readonly marks: { at: number; label: string }[] = [];
  log: TaskLog | undefined;
  /** When the queen was killed, for as long as she has no heir. */
  queenlessSince: number | undefined;
  succession: { heir: string; seconds: number } | undefined;

  #colony: Colony;
  /** The settings that the colony was made with. */
  #inForce: Settings;
  #outcomes: Outcomes | undefined;
  readonly #paper: Router;
  readonly #tasks: Generator<Row, never>;

  constructor(
    readonly seed: number,
    private readonly settings: () => Settings,
    private readonly changed: () => void,
  ) {
    this.#inForce = settings();
    this.#colony = this.#watch(new Colony(this.#options()));
    this.#paper = new Router(ARMS, { policy: "paper", seed });
    this.#tasks = tour(seed);
  }

  /** Runs the next task. With no queen, that waits for the succession. */
  async step(): Promise<void> {
    await this.#followSettings();
    const row = this.#tasks.next().value;
    const { type, text } = row;
    const [outcomes, log] = [outcomesOf(row, this.settings().degraded), new TaskLog(type, text)];
    [this.#outcomes, this.log] = [outcomes, log];
    this.changed();
    const result = await this.#colony.run(text, { type });
    log.result = result;

    const choice = this.#paper.choose({ type, text, allow: armsOf(this.#inForce) });
    const paper = scoreOf(choice.arm as Arm, outcomes);
    this.#paper.feedback(choice.id, { quality: paper.quality, cost: paper.cost });

    this.scores.add({ ...outcomes, paper, colony: { quality: result.quality ?? 0, cost: result.cost } });
    const recent = [...(this.trails.get(type)?.recent ?? []), result.swarm].slice(-RECENT);
    this.trails.set(type, { candidates: result.why.candidates, recent });
    this.changed();
  }

  async killQueen(): Promise<void> {
    if (this.queenlessSince !== undefined) return;
    this.queenlessSince = performance.now();
    this.mark("queen killed");
    await this.#colony.killQueen();
  }

  mark(label: string): void {
    this.marks.push({ at: Math.max(this.scores.tasks, 1), label });
    this.changed();
  }

  close(): Promise<void> {
    return this.#colony.close();
  }

  /** A colony takes another goal or other species by being saved and loaded, which keeps all that it has learned. */
  async #followSettings(): Promise<void> {
    const [was, now] = [this.#inForce, this.settings()];
    const isSame = was.costWeight === now.costWeight && was.allowsCascade === now.allowsCascade;
    if (isSame || this.queenlessSince !== undefined) return;
    const old = this.#colony;
    this.#inForce = now;
    this.#colony = this.#watch(Colony.load(await old.save(), this.#options()));
    await old.close();
  }

  #options(): ColonyOptions {
    const model = (name: ModelName): Model =>
      new Model((request) => this.#answer(name, request), { size: sizeOf(name) });
    return {
      models: Object.fromEntries(MODELS.map((name) => [name, model(name)])),
      check: (_, answer) => this.#scoreOf(answer),
      compete: this.#inForce.allowsCascade ? ["solo", "cascade"] : ["solo"],
      routing: { costWeight: this.#inForce.costWeight },
      // Traits and mutations change prompts, which a recording cannot follow. Engrams would learn its tasks by heart.
      mechanisms: { traits: false, mutation: false, engrams: false },
      seed: this.seed,
    };
  }

  async #answer(model: ModelName, request: Request): Promise<Reply> {
    const { answer, quality, input_tokens, output_tokens } = (this.#outcomes as Outcomes)[model];
    const call = (this.log as TaskLog).begin(request);
    this.changed();
    const { callMs } = this.settings();
    if (callMs > 0) await sleep(callMs);
    [call.text, call.state] = [answer, quality === 1 ? "right" : "wrong"];
    return { text: answer, inputTokens: input_tokens, outputTokens: output_tokens };
  }

  /** The recorded score of an answer to the running task. */
  #scoreOf(answer: string): number {
    const outcomes = Object.values(this.#outcomes as Outcomes);
    return outcomes.find((outcome) => outcome.answer.trim() === answer.trim())?.quality ?? 0;
  }

  #watch(colony: Colony): Colony {
    colony.listen(({ kind, payload }) => {
      if (kind !== "succession-event" || this.queenlessSince === undefined) return;
      const seconds = (performance.now() - this.queenlessSince) / 1000;
      this.succession = { heir: (payload as { to: string }).to, seconds };
      this.queenlessSince = undefined;
      this.changed();
    });
    return colony;
  }
}

/** What an arm yields on a task. The paper's rule learns no order, so its cascade starts with the cheaper model. */
function scoreOf(arm: Arm, outcomes: Outcomes): Score {
  if (arm !== "cascade") return outcomes[arm];
  const [small, large] = [outcomes[MODELS[0]], outcomes[MODELS[1]]];
  return small.quality === 1 ? small : { quality: large.quality, cost: small.cost + large.cost };
}
