// Runs the user's callbacks, and turns whatever they give or throw into inputs for the core.

import { encode, kindOf } from "./convert.js";
import { Input } from "./engine.js";
import { messageOf, translate } from "./errors.js";
import { describeFailure } from "./failure.js";
import type * as core from "./generated/types.js";
import type { Job } from "./job.js";
import type { Context, ModelFunction, Reply } from "./model.js";
import { parse } from "./schema.js";
import type { Check, Tool } from "./task.js";

/** Where a piece of work reports. */
export interface Sink {
  /** It throws if the core refuses `details`, and the work is then still open. */
  report(work: Work, kind: Input, text: string, details: string): void;
}

/** One call, check or tool run. */
export abstract class Work {
  /** False once it has reported or was aborted. */
  isOpen = true;
  readonly context = new LazyContext();

  constructor(
    readonly id: number,
    readonly job: Job,
    private readonly sink: Sink,
  ) {}

  /** Never throws. */
  abstract start(): void;

  abort(): void {
    this.isOpen = false;
    LazyContext.abort(this.context);
  }

  protected report(kind: Input, text: string, details = ""): void {
    if (this.isOpen) this.sink.report(this, kind, text, details);
  }
}

/** A signal costs as much to make as a whole call does, and most callbacks never ask for theirs. */
class LazyContext implements Context {
  #controller: AbortController | undefined;

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  static abort(context: LazyContext): void {
    context.#controller ??= new AbortController();
    context.#controller.abort();
  }
}

export class ModelCall extends Work {
  #known: Reply | undefined;
  #hasStreamed = false;

  constructor(
    id: number,
    job: Job,
    sink: Sink,
    private readonly model: ModelFunction,
    private readonly request: core.Request,
  ) {
    super(id, job, sink);
  }

  start(): void {
    const { model } = this;
    try {
      Promise.resolve(model(this.request, this.context)).then(
        (given) => this.#take(given),
        (thrown) => this.#fail(thrown),
      );
    } catch (thrown) {
      this.#fail(thrown);
    }
  }

  #take(given: unknown): void {
    try {
      if (typeof given === "string") this.report(Input.Reply, given);
      else if (isStream(given)) this.#read(given).catch((thrown) => this.#fail(thrown));
      else this.#reply(asReply(given));
    } catch (thrown) {
      this.#fail(thrown);
    }
  }

  async #read(stream: AsyncIterable<unknown>): Promise<void> {
    const pieces = stream[Symbol.asyncIterator]();
    // The core takes whole characters, and a piece may end inside one.
    let half = "";
    try {
      while (this.isOpen) {
        const { done, value } = await pieces.next();
        if (typeof value === "string") {
          const text: string = half + value;
          half = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
          this.#hasStreamed = true;
          this.report(Input.Chunk, half ? text.slice(0, -1) : text);
        } else if (value !== undefined) {
          const fields = Object.entries(asReply(value)).filter(([, field]) => field != null);
          this.#known = { ...this.#known, ...Object.fromEntries(fields) };
        }
        if (done) this.#reply(this.#known ?? {});
      }
    } finally {
      await pieces.return?.();
    }
  }

  #reply(reply: Reply): void {
    const { text = "", inputTokens, outputTokens, cachedTokens, cacheWriteTokens, ...rest } = reply;
    if (typeof text !== "string")
      throw new TypeError(`a reply's \`text\` must be a string, not ${kindOf(text)}`);
    const usage = { inputTokens, outputTokens, cachedTokens, cacheWriteTokens };
    this.report(Input.Reply, text, encode({ usage, ...rest }, "Reply", "invalid_value"));
  }

  #fail(thrown: unknown): void {
    if (!this.isOpen) return;
    this.job.cause = thrown;
    try {
      const { inputTokens, outputTokens, cachedTokens, cacheWriteTokens } = this.#known ?? {};
      const usage = { inputTokens, outputTokens, cachedTokens, cacheWriteTokens };
      const failure = { ...describeFailure(thrown, this.#hasStreamed), usage };
      this.report(Input.Failure, "", encode(failure, "FailureReport", "invalid_value"));
    } catch (refusal) {
      const message = `${messageOf(thrown)} (${translate(refusal).message})`;
      this.report(Input.Failure, "", JSON.stringify({ message }));
    }
  }
}

function isStream(given: unknown): given is AsyncIterable<unknown> {
  return typeof given === "object" && given !== null && Symbol.asyncIterator in given;
}

function asReply(given: unknown): Reply {
  if (kindOf(given) === "Object") return given as Reply;
  throw new TypeError(`a model must give a string, a reply or an async iterable, not ${kindOf(given)}`);
}

export class CheckRun extends Work {
  constructor(
    id: number,
    job: Job,
    sink: Sink,
    private readonly answer: string,
  ) {
    super(id, job, sink);
  }

  async start(): Promise<void> {
    const { job, answer } = this;
    const { output } = job.options;
    try {
      // A library's schema can ask for more than its JSON Schema, which is all that the core has checked.
      const fits =
        !output ||
        (await parse(output, answer).then(
          () => true,
          () => false,
        ));
      const check = job.check as Check;
      const score: unknown = fits && (await check({ ...job.options, text: job.text }, answer, this.context));
      if (typeof score !== "number" && typeof score !== "boolean") {
        throw new TypeError(`it must give a number from 0 to 1 or a boolean, not ${kindOf(score)}`);
      }
      this.report(Input.Score, "", String(Number(score)));
    } catch (thrown) {
      if (this.isOpen) job.checkCause = thrown;
      this.report(Input.CheckError, messageOf(thrown));
    }
  }
}

export class ToolRun extends Work {
  constructor(
    id: number,
    job: Job,
    sink: Sink,
    private readonly call: core.ToolCall,
  ) {
    super(id, job, sink);
  }

  async start(): Promise<void> {
    try {
      const tool = this.job.options.tools?.[this.call.name] as Tool;
      const args = await parse(tool.parameters, this.call.arguments);
      const result = this.isOpen && (await tool.execute(args, this.context));
      this.report(Input.ToolResult, typeof result === "string" ? result : JSON.stringify(result ?? null));
    } catch (thrown) {
      this.report(Input.ToolError, messageOf(thrown));
    }
  }
}
