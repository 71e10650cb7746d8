// One task, from its caller's side.

import { HolobiontError, messageOf } from "./errors.js";
import type { Code, Outcome } from "./generated/types.js";
import { parse } from "./schema.js";
import type { Check, Result, RunOptions } from "./task.js";
import type { Work } from "./work.js";

/** A task that met one of the caller's own caps has a result, even with no answer. */
const CAPS: readonly Code[] = ["budget_exhausted", "task_cap_reached", "deadline_passed"];
/** What a stream had sent before one of these is no answer. */
const BREAKS: readonly Code[] = ["model_failed", "unauthorized", "quota_exhausted", "limit_exceeded"];

/** Who wants to hear of a task before it ends. */
export interface Watcher {
  chunk?(text: string): void;
  discard?(): void;
  answered(outcome: Outcome): void;
}

export class Job {
  /** Its name to the core, once it is submitted. */
  ticket: number | undefined;
  /** All that models threw, and the last thing that the check did. */
  readonly errors: unknown[] = [];
  checkCause: unknown;
  hasWorked = false;
  /** The failure of the store for which the driver cancelled it. */
  outage: HolobiontError | undefined;
  #inbox: Work[] = [];
  #ending: Outcome | HolobiontError | undefined;
  #wake: (() => void) | undefined;
  #waiting: (() => void)[] | undefined;

  constructor(
    readonly text: string,
    readonly options: RunOptions,
    readonly check: Check | undefined,
    readonly watcher: Watcher | undefined,
  ) {}

  /** Unless the driver `willStart` the work itself, the task's own loop is woken to do so. */
  assign(work: Work, willStart: boolean): void {
    this.hasWorked = true;
    this.#inbox.push(work);
    if (!willStart) this.#rouse();
  }

  /** Only for the async context of the task's own caller, since it runs callbacks. */
  startWork(): void {
    const inbox = this.#inbox;
    this.#inbox = [];
    for (const work of inbox) if (work.isOpen) work.start();
  }

  end(ending: Outcome | HolobiontError): void {
    this.#ending ??= ending;
    this.#rouse();
    if (this.#waiting) for (const resolve of this.#waiting) resolve();
  }

  get hasEnded(): boolean {
    return this.#ending !== undefined;
  }

  /** For a task that has yet to end. */
  ended(): Promise<void> {
    return new Promise((resolve) => {
      this.#waiting = [...(this.#waiting ?? []), resolve];
    });
  }

  #rouse(): void {
    this.#wake?.();
    this.#wake = undefined;
  }

  /** Starts the task's work as it comes, so that no callback has the async context of another request. */
  async serve(): Promise<Result> {
    while (!this.#ending) {
      if (this.#inbox.length === 0) {
        await new Promise<void>((wake) => {
          this.#wake = wake;
        });
      }
      this.startWork();
    }
    if (this.#ending instanceof HolobiontError) throw this.#ending;
    return this.present(this.#ending);
  }

  /** The outcome as the caller gets it: a result, or an error that carries it. */
  present(outcome: Outcome): Result | Promise<Result> {
    // Not enumerable: an HTTP client's error holds its request's headers, and results get logged and sent.
    const result = Object.defineProperty(outcome, "errors", { value: this.errors }) as Result;
    if (this.outage && result.stopped?.code === "cancelled" && !this.options.signal?.aborted) {
      const { code, message, cause } = this.outage;
      result.stopped = { code, message, cause };
      if (result.answer === null) throw new HolobiontError(code, message, { cause, result });
    }
    const { stopped, answer } = result;
    if (stopped) {
      const { code, message } = stopped;
      const isBroken = BREAKS.includes(code);
      const cause =
        code === "check_failed"
          ? this.checkCause
          : isBroken || code === "function_failed"
            ? this.errors.at(-1)
            : undefined;
      if (code === "cancelled")
        throw new HolobiontError(code, message, { cause: this.options.signal?.reason, result });
      if (answer === null ? !CAPS.includes(code) : isBroken && this.watcher?.chunk) {
        throw new HolobiontError(code, message, { cause, result });
      }
      if (cause !== undefined) stopped.cause = cause;
    }
    const isParsed = this.options.output && answer !== null && stopped?.code !== "schema_mismatch";
    return isParsed ? this.#parse(result, answer) : result;
  }

  async #parse(result: Result, answer: string): Promise<Result> {
    try {
      result.output = await parse(this.options.output, answer);
    } catch (cause) {
      const message = `the answer does not fit the schema: ${messageOf(cause)}`;
      result.stopped ??= { code: "schema_mismatch", message, cause };
    }
    return result;
  }
}
