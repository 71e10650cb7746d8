import { qualityOf } from "./colony.js";
import { command, decode, encode, expect, type TypeName } from "./convert.js";
import { native, type RouterHandle } from "./engine.js";
import { HolobiontError } from "./errors.js";
import { read, type Saved, write } from "./files.js";
import { Frames } from "./frame.js";
import type * as core from "./generated/types.js";

export interface RouterOptions extends core.Routing {
  /** The same seed and inputs give the same choices. */
  seed?: number;
}

/** What is known of a task when its arm is chosen. */
export interface Query extends Omit<core.ChoiceOptions, "embedding"> {
  /** The kind of task, a free string. The router learns for each kind. */
  type?: string;
  /** Lets it tell tasks of one type apart. It is not kept. */
  text?: string;
  /** The host's own embedding of the text. */
  embedding?: readonly number[] | Float32Array | Float64Array;
}

/** How a choice went. */
export interface Feedback {
  /** From 0 to 1. */
  quality: number | boolean;
  /** In any unit, as long as it is always the same. */
  cost?: number;
  latencyMs?: number;
}

const SAVED = Symbol();

/** The colony's learning on its own: choose an arm, do the work yourself, and give feedback. */
export class Router {
  readonly #handle: RouterHandle;
  readonly #frames: Frames;

  constructor(arms: readonly core.ArmSpec[], options: RouterOptions = {}) {
    expect(options, "object", "options", "invalid_config");
    const { seed = 0, ...routing } = options;
    if (!Number.isSafeInteger(seed) || seed < 0) {
      throw new HolobiontError("invalid_config", `\`seed\` must be a whole number of 0 or more, not ${seed}`);
    }
    const saved = (options as { [SAVED]?: Uint8Array })[SAVED];
    const [list, settings] = [
      encode(arms, "Arm", "invalid_config"),
      encode(routing, "Routing", "invalid_config"),
    ];
    const instance = native((engine) => engine.newInstance());
    this.#handle = native((engine) => new engine.Router(list, settings, seed, instance, saved));
    this.#frames = new Frames(this.#handle, instance);
  }

  /** The router that `save` left, with its arms and settings. */
  static load(saved: Saved): Router {
    return new Router([], { [SAVED]: read(saved) } as RouterOptions);
  }

  choose(query: Query = {}): core.Choice {
    expect(query, "object", "query", "invalid_task");
    const { type, text, ...rest } = query;
    expect(type ?? "", "string", "type", "invalid_task");
    expect(text ?? "", "string", "text", "invalid_task");
    const options = encode(rest, "ChoiceOptions", "invalid_task");
    return this.#frames.choice(
      native(() =>
        this.#handle.choose(type ?? "", text ?? "", options === "{}" ? "" : options, this.#frames.figures),
      ),
    );
  }

  /** Reports how a choice or a shadow run went. Returns `false` if that id has had its feedback. */
  feedback(id: string, feedback: number | boolean | Feedback): boolean {
    expect(id, "string", "id", "unknown_id");
    const { quality, cost, latencyMs, ...rest } =
      typeof feedback === "object" && feedback !== null ? feedback : ({ quality: feedback } as Feedback);
    for (const name in rest) {
      const known = "`quality`, `cost`, `latencyMs`";
      throw new HolobiontError("invalid_value", `unknown field \`${name}\`, expected one of ${known}`);
    }
    expect(cost ?? 0, "number", "cost", "invalid_value");
    expect(latencyMs ?? 0, "number", "latencyMs", "invalid_value");
    return native(() => this.#handle.feedback(id, qualityOf(quality), cost, latencyMs));
  }

  /** Scores a shadow run by how far its answer agrees with the one that was served, from 0 to 1. */
  agreement(id: string, outcome: { agreement: number; cost?: number }): boolean {
    return this.#ask(command("agreement", { ...outcome, id }));
  }

  /** Counts the cost of a choice whose quality will never be known. */
  unscored(id: string, { latencyMs, ...outcome }: { cost: number; latencyMs?: number }): boolean {
    return this.#ask(command("unscored", { ...outcome, id, latency_ms: latencyMs }));
  }

  arms(): core.Arm[] {
    return this.#ask('"arms"', "Arm");
  }

  /** Makes these the arms. */
  setArms(arms: readonly core.ArmSpec[]): void {
    this.#ask(command("set_arms", arms, "Arm"));
  }

  addArm(arm: core.ArmSpec): void {
    this.#ask(command("add_arm", arm, "Arm"));
  }

  /** Removes an arm, and forgets what was learned of it. */
  removeArm(name: string): void {
    this.#ask(command("remove_arm", name));
  }

  /** The settings, with their defaults filled in. */
  routing(): core.Routing {
    return this.#ask('"routing"', "Routing");
  }

  /** Replaces the settings, and keeps what was learned. */
  setRouting(routing: core.Routing): void {
    this.#ask(command("set_routing", routing, "Routing"));
  }

  /** Stops or resumes exploring. Learning goes on. */
  freeze(frozen = true): void {
    this.#ask(command("freeze", frozen));
  }

  /** Learns from outcomes that were recorded earlier. If one is refused, none is learned. */
  warmStart(outcomes: readonly core.Recorded[]): void {
    this.#ask(command("warm_start", outcomes, "Recorded"));
  }

  /** Quality and cost so far, by type of task and against the baseline. */
  report(): core.Report {
    return this.#ask('"report"', "Report");
  }

  /** The report as a table. */
  reportText(): string {
    return this.#ask('"report_text"');
  }

  /** The τ matrices. */
  trails(): core.Trails {
    return this.#ask('"trails"', "Trails");
  }

  /** All of its state, for `Router.load`. In Node it also writes that to `path`, atomically. */
  save(path?: string): Uint8Array {
    return write(
      native(() => this.#handle.save()),
      path,
    );
  }

  #ask<T>(json: string, shape?: TypeName): T {
    return decode(
      native(() => this.#handle.command(json)),
      shape,
    );
  }
}
