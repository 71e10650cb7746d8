/// <reference lib="esnext.disposable" preserve="true" />

import { command, decode, encode, expect, type TypeName } from "./convert.js";
import { cancelled, Driver } from "./driver.js";
import { native } from "./engine.js";
import { HolobiontError } from "./errors.js";
import { read, type Saved, withFiles, write } from "./files.js";
import type * as core from "./generated/types.js";
import { Job, type Watcher } from "./job.js";
import { type Models, splitModels } from "./model.js";
import { parts } from "./parts.js";
import { type KeyValueStore, Remote } from "./remote.js";
import type { Named } from "./stages/files.js";
import type { ColonyKnowledge } from "./stages/knowledge.js";
import type { ColonyMemory } from "./stages/memory.js";
import { type AnswerStream, Pieces, type StreamOptions } from "./stream.js";
import { type Check, encodeTask, type Functions, type Mode, type Result, type RunOptions } from "./task.js";

export interface ColonyOptions extends Omit<core.Config, "models" | "judges" | keyof Named>, Named {
  models: Models;
  /** The models that score an answer which has no check and no expected answer: their names, or settings. */
  judges?: readonly string[] | core.Judges;
  /** Scores the answers of every task that has no check of its own. */
  check?: Check;
  /** What cards and workflows may name. */
  functions?: Functions;
  /** Where the state is kept and shared: a key-value store or, in Node, a SQLite file or `redis://` URL. */
  state?: string | KeyValueStore;
}

/** Keeps a snapshot under the 1 MB that many key-value stores allow a value. */
const PENDING_IN_ONE_VALUE = 2000;

/** Hands the bytes from `load` to the constructor. */
const SAVED = Symbol();

/** Routes tasks to models and strategies, runs them, scores the answers and learns. */
export class Colony {
  #driver: Driver | undefined;
  #closing: Promise<void> | undefined;
  readonly #check: Check | undefined;

  constructor(options: ColonyOptions) {
    expect(options, "object", "options", "invalid_config");
    const { models, check, functions = {}, state, judges, ...config } = options;
    expect(functions, "object", "functions", "invalid_config");
    for (const name in functions) expect(functions[name], "function", `functions.${name}`, "invalid_config");
    if (config.cards ?? config.personas ?? config.knowledge ?? config.memory) parts().readNamed(config);
    if (check != null) expect(check, "function", "check", "invalid_config");
    const [calls, settings] = splitModels(models);
    const path = typeof state === "string" ? state : undefined;
    if (path !== undefined) withFiles(path);
    const remote = state == null || typeof state === "string" ? undefined : new Remote(state);
    if (remote) config.routing = { maxPending: PENDING_IN_ONE_VALUE, ...config.routing };
    const panel = Array.isArray(judges) ? { models: judges } : judges;
    const json = encode({ ...config, models: settings, judges: panel }, "Config", "invalid_config");
    const saved = (options as { [SAVED]?: Uint8Array })[SAVED];
    const instance = native((engine) => engine.newInstance());
    const handle = native((engine) => new engine.Colony(json, instance, saved, path));
    this.#driver = new Driver(handle, instance, calls, { ...functions }, remote);
    this.#check = check;
  }

  /** The colony that `save` left, under today's options. */
  static load(saved: Saved, options: Omit<ColonyOptions, "state">): Colony {
    expect(options, "object", "options", "invalid_config");
    if ((options as ColonyOptions).state != null) {
      throw new HolobiontError("invalid_config", "`state` loads itself: give it to `new Colony`");
    }
    return new Colony({ ...options, [SAVED]: read(saved) } as ColonyOptions);
  }

  /**
   * Runs a task to its end, judging included. One that meets a cap resolves, with its best answer, its
   * spend and `stopped`. One that is cancelled, or has no answer for another reason, rejects.
   */
  run<Output = unknown>(text: string, options: RunOptions<Output> = {}): Promise<Result<Output>> {
    return this.#start(text, options)[0] as Promise<Result<Output>>;
  }

  /** As `run`, but resolves once the answer is final. Judges and shadow runs go on until `settled()`. */
  answer<Output = unknown>(text: string, options: RunOptions<Output> = {}): Promise<Result<Output>> {
    // Presenting runs the caller's schema, so it waits for the caller's own async context.
    return new Promise<() => Result | Promise<Result>>((resolve, reject) => {
      const answered = (outcome: core.Outcome): void => resolve(() => (job as Job).present(outcome));
      const [result, job] = this.#start(text, options, { answered });
      result.then(() => resolve(() => result), reject);
    }).then((present) => present()) as Promise<Result<Output>>;
  }

  /** Starts a task, and gives its answer's text as it comes. */
  stream<Output = unknown>(text: string, options: StreamOptions<Output> = {}): AnswerStream<Output> {
    expect(options, "object", "options", "invalid_task");
    const { onRestart, ...rest } = options;
    if (onRestart != null) expect(onRestart, "function", "onRestart", "invalid_task");
    const pieces = new Pieces();
    const [result, job] = this.#start(text, rest, pieces, { stream: true, restartStream: onRestart != null });
    return pieces.stream(
      result as Promise<Result<Output>>,
      () => job && this.#driver?.cancel(job),
      onRestart,
    );
  }

  #start(text: string, options: RunOptions, watcher?: Watcher, mode?: Mode): [Promise<Result>, Job?] {
    try {
      if (this.#closing) throw closed();
      expect(text, "string", "text", "invalid_task");
      expect(options, "object", "options", "invalid_task");
      const check = options.check === undefined ? this.#check : (options.check ?? undefined);
      if (check != null) expect(check, "function", "check", "invalid_task");
      if (!mode && "stream" in options) {
        throw new HolobiontError("invalid_task", "`stream` is not an option: call `colony.stream(text)`");
      }
      const submission = encodeTask(options, check != null, mode);
      if (options.signal?.aborted) throw cancelled(options.signal);
      const job = new Job(text, { ...options }, check, watcher);
      this.#open().submit(job, submission);
      return [job.serve(), job];
    } catch (error) {
      return [Promise.reject(error)];
    }
  }

  /**
   * Scores a task from 0 to 1, now or days later. Resolves to `false` if it has had feedback already.
   * With `account`, the id of any other account's task is unknown.
   */
  async feedback(
    id: string,
    quality: number | boolean | { quality: number | boolean; account?: string },
  ): Promise<boolean> {
    expect(id, "string", "id", "unknown_id");
    const score = qualityOf(typeof quality === "object" ? quality?.quality : quality);
    const account = typeof quality === "object" ? quality.account : undefined;
    if (account != null) return this.#ask(command("feedback_from", [account, id, score]));
    return this.#open().perform((handle, now) => handle.feedback(now, id, score));
  }

  /** Resolves once the tasks that are running now are judged and saved. It rejects if saving fails. */
  async settled(): Promise<void> {
    await (this.#closing ?? this.#open().settled());
  }

  /** What is running, and what has been spent. */
  status(): Promise<core.Status> {
    return this.#ask('"status"', "Status");
  }

  /** Quality and cost so far, by type of task and against the baseline. */
  report(): Promise<core.Report> {
    return this.#ask('"report"', "Report");
  }

  /** The report as a table. */
  reportText(): Promise<string> {
    return this.#ask('"report_text"');
  }

  /** The τ matrices. */
  trails(): Promise<core.Trails> {
    return this.#ask('"trails"', "Trails");
  }

  /** The latest scored tasks, without their text. */
  fossils(): Promise<core.Fossil[]> {
    return this.#ask('"fossils"', "Fossil");
  }

  /** The settings, with their defaults filled in. */
  config(): Promise<core.Config> {
    return this.#ask('"config"', "Config");
  }

  /** The tasks that are saved under a `key`, finished or not. */
  resumable(): Promise<core.Task[]> {
    return this.#ask('"resumable"', "Task");
  }

  /** Forgets the text, replies and result that are saved under a task's `key`. */
  async release(key: string): Promise<void> {
    await this.#ask(command("release", key));
  }

  /** Stops or resumes exploring. Learning goes on. */
  async freeze(frozen = true): Promise<void> {
    await this.#ask(command("freeze", frozen));
  }

  /** Learns from outcomes that were recorded earlier. If one is refused, none is learned. */
  async warmStart(outcomes: readonly core.Recorded[]): Promise<void> {
    await this.#ask(command("warm_start", outcomes, "Recorded"));
  }

  /** Makes these the models. What was learned of one is kept under its name. */
  async setModels(models: Models): Promise<void> {
    const [calls, settings] = splitModels(models);
    const [driver, json] = [this.#open(), command("set_models", settings, "Model")];
    await driver.perform((handle, now) => {
      handle.command(now, json);
      // Those that are gone stay, for a call that was ordered and has not started.
      for (const [name, call] of calls) driver.models.set(name, call);
    });
  }

  /** The cards that tasks are routed to before any model is called. It has the methods of `Knowledge`. */
  get knowledge(): ColonyKnowledge {
    return new (parts().Knowledge)(this.#ask.bind(this), this.#open().functions);
  }

  /** What tasks with no persona recall. It has the methods of `Memory`. */
  get memory(): ColonyMemory {
    return this.memoryOf(null);
  }

  /** A persona's own memory. */
  memoryOf(persona: string | null): ColonyMemory {
    return new (parts().Memory)(this.#ask.bind(this), persona);
  }

  /** Erases a user's records in every memory, their blind spots and lessons, and their resumable tasks. */
  async forgetUser(user: string): Promise<number> {
    return this.#consult(command("forget_user", user));
  }

  async personas(): Promise<core.Persona[]> {
    return this.#consult('"personas"');
  }

  /** Adds a persona, or replaces the one of its name, which keeps its memory. */
  async setPersona(persona: core.Persona): Promise<void> {
    await this.#consult(command("set_persona", persona));
  }

  /** Erases a persona and its memory, and resolves to whether there was one. */
  async removePersona(name: string): Promise<boolean> {
    return this.#consult(command("remove_persona", name));
  }

  #consult<T>(json: string): Promise<T> {
    parts();
    return this.#ask(json);
  }

  /** Teaches the intuition, which gives untyped tasks their type, one example. */
  async teach(text: string, type: string): Promise<void> {
    await this.#intuit(command("teach", [text, type]));
  }

  /** The type that the intuition would give a text. */
  async guess(text: string): Promise<core.Guess> {
    return this.#intuit(command("guess", text));
  }

  /** Erases lessons from the intuition, and resolves to their number. */
  async forget(what: core.Forget): Promise<number> {
    return this.#intuit(command("forget", what));
  }

  /** Moves what the intuition learned of late to its slow layer. */
  async consolidate(): Promise<void> {
    await this.#intuit('"consolidate"');
  }

  async intuitionStatus(): Promise<core.IntuitionStatus> {
    return this.#intuit('"intuition_status"', "IntuitionStatus");
  }

  #intuit<T>(json: string, shape?: TypeName): Promise<T> {
    if (native((engine) => engine.Stage)) return this.#ask(json, shape);
    throw new HolobiontError("invalid_config", 'this build has no intuition: import "holobiont/wasm/full"');
  }

  /** Stops the queen's heartbeat, to study succession. */
  async killQueen(): Promise<void> {
    await this.#ask('"kill_queen"');
  }

  /** Gives `listener` each event of the trace, until the function that is returned is called. */
  listen(listener: (event: core.Event) => void): () => void {
    expect(listener, "function", "listener", "invalid_value");
    const { listeners, handle } = this.#open();
    const own = (event: core.Event): void => listener(event);
    const update = (): void => {
      if (this.#driver) native(() => handle.command(Date.now(), command("listen", listeners.size > 0)));
    };
    listeners.add(own);
    update();
    return () => {
      listeners.delete(own);
      update();
    };
  }

  /** All that it has learned and spent, for `Colony.load`. In Node it also writes that to `path`, atomically. */
  async save(path?: string): Promise<Uint8Array> {
    return this.#open().perform((handle) => write(handle.save(), path));
  }

  /**
   * Refuses new tasks, waits until `settled()`, closes the state file and frees the colony's memory. If
   * saving fails it rejects and the colony stays open, so that it can be closed again.
   */
  close(): Promise<void> {
    this.#closing ??= this.#close().catch((error) => {
      this.#closing = undefined;
      throw error;
    });
    return this.#closing;
  }

  async #close(): Promise<void> {
    const driver = this.#open();
    await driver.settled();
    await driver.flush();
    this.#driver = undefined;
    await driver.free();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #ask<T>(json: string, shape?: TypeName): Promise<T> {
    return this.#open().perform((handle, now) => decode<T>(handle.command(now, json), shape));
  }

  #open(): Driver {
    if (this.#driver) return this.#driver;
    throw closed();
  }
}

function closed(): HolobiontError {
  return new HolobiontError("invalid_value", "the colony is closed");
}

export function qualityOf(quality: unknown): number {
  if (typeof quality !== "boolean") expect(quality, "number", "quality", "invalid_value");
  return Number(quality);
}
