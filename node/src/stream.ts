import { HolobiontError } from "./errors.js";
import type { Code, Outcome } from "./generated/types.js";
import type { Watcher } from "./job.js";
import type { Result, RunOptions } from "./task.js";

export interface StreamOptions<Output = unknown> extends RunOptions<Output> {
  /**
   * Lets a stream that breaks start again, on another model if need be. It is called in its place among
   * the pieces: drop those that came before.
   */
  onRestart?: () => void;
}

/** The pieces of an answer as they come. Leaving the loop early cancels the task. */
export interface AnswerStream<Output = unknown> extends AsyncIterable<string> {
  /** As `run` would give it, so after any judging. The pieces end before that. */
  readonly result: Promise<Result<Output>>;
}

const RESTART = null;
/** After one of these `run` has a result, but a reader must not take the pieces for the whole answer. */
const CUTS: readonly Code[] = ["budget_exhausted", "task_cap_reached", "deadline_passed", "storage"];

/** Holds a stream's pieces until they are read. */
export class Pieces implements Watcher {
  #queue: (string | typeof RESTART)[] = [];
  #isComplete = false;
  #hasEnded = false;
  #wake: (() => void) | undefined;

  chunk(text: string): void {
    this.#queue.push(text);
    this.#wake?.();
  }

  discard(): void {
    this.#queue.push(RESTART);
    this.#wake?.();
  }

  answered(outcome: Outcome): void {
    // Whether any other is an error shows at the task's end.
    this.#isComplete = outcome.stopped === null;
    this.#wake?.();
  }

  stream<Output>(
    result: Promise<Result<Output>>,
    cancel: () => void,
    onRestart?: () => void,
  ): AnswerStream<Output> {
    const end = (): void => {
      this.#hasEnded = true;
      this.#wake?.();
    };
    result.then(end, end);
    const pieces = this.#read(result, onRestart);
    const leave = pieces.return.bind(pieces);
    // Not the generator's `finally`, which would wait for the next piece or, before the first, never run.
    pieces.return = (value) => {
      if (!this.#isComplete) cancel();
      this.#isComplete = true;
      this.#wake?.();
      return leave(value);
    };
    return { result, [Symbol.asyncIterator]: () => pieces };
  }

  async *#read(ending: Promise<Result>, onRestart?: () => void): AsyncGenerator<string, void> {
    while (this.#queue.length > 0 || !(this.#isComplete || this.#hasEnded)) {
      if (this.#queue.length === 0) {
        await new Promise<void>((wake) => {
          this.#wake = wake;
        });
      }
      for (const piece of this.#queue.splice(0)) {
        if (piece === RESTART) onRestart?.();
        else yield piece;
      }
    }
    if (this.#isComplete) return;
    const result = await ending;
    const { stopped } = result;
    if (stopped && CUTS.includes(stopped.code)) {
      throw new HolobiontError(stopped.code, stopped.message, { cause: stopped.cause, result });
    }
  }
}
