// Runs the user's callbacks, and turns whatever they give or throw into inputs for the core.

import { encode, kindOf } from "./convert.js";
import { Input } from "./engine.js";
import { messageOf, translate } from "./errors.js";
import { describeFailure } from "./failure.js";
import type * as core from "./generated/types.js";
import type { Job } from "./job.js";
import { keysInEnvironment } from "./keys.js";
import type { Context, ModelFunction, Reply } from "./model.js";
import { asReply, encodeReply, isStream, readStream, usageOf } from "./reply.js";
import { parse } from "./schema.js";
import { type Check, type Functions, runFunction, type Tool } from "./task.js";

/** Where a piece of work reports. */
export interface Sink {
  /** It throws if the core refuses `details`, and the work is then still open. */
  report(work: Work, kind: Input, text: string, details: string): void;
  /** A model's function failed in a way that no provider or network explains, so it may have a bug. */
  warn(model: string, message: string): void;
}

/** One call, check, tool run or function. */
export abstract class Work {
  /** False once it has reported or was aborted. */
  isOpen = true;
  readonly context = new LazyContext();

  constructor(
    readonly id: number,
    readonly job: Job,
    protected readonly sink: Sink,
  ) {}

  /** Never throws. */
  abstract start(): void;

  abort(): void {
    this.isOpen = false;
    // Its listeners are the user's code, which must not run in the middle of a frame.
    queueMicrotask(() => LazyContext.abort(this.context));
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
    const write = (text: string): void => {
      this.#hasStreamed = true;
      this.report(Input.Chunk, text);
    };
    this.#known = {};
    await readStream(stream, this.#known, write, () => this.isOpen);
    this.#reply(this.#known);
  }

  #reply(reply: Reply): void {
    this.report(Input.Reply, reply.text ?? "", encodeReply(reply));
  }

  #fail(thrown: unknown): void {
    if (!this.isOpen) return;
    this.job.errors.push(thrown);
    try {
      const failure = describeFailure(thrown, this.#hasStreamed);
      if (!failure.kind && !failure.http) this.sink.warn(this.request.model, messageOf(thrown));
      const known = { ...failure, secrets: keysInEnvironment(), usage: usageOf(this.#known ?? {}) };
      this.report(Input.Failure, "", encode(known, "FailureReport", "invalid_value"));
    } catch (refusal) {
      const message = `${messageOf(thrown)} (${translate(refusal).message})`;
      this.report(Input.Failure, "", JSON.stringify({ message }));
    }
  }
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
      const text = job.text || (job.options.messages?.findLast(({ role }) => role === "user")?.content ?? "");
      const score: unknown = fits && (await check({ ...job.options, text }, answer, this.context));
      if (typeof score !== "number" && typeof score !== "boolean") {
        throw new TypeError(`it must give a number from 0 to 1 or a boolean, not ${kindOf(score)}`);
      }
      this.report(Input.Score, String(Number(score)));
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

export class FunctionRun extends Work {
  constructor(
    id: number,
    job: Job,
    sink: Sink,
    private readonly functions: Functions,
    private readonly call: core.FunctionCall,
  ) {
    super(id, job, sink);
  }

  async start(): Promise<void> {
    try {
      this.report(Input.ToolResult, await runFunction(this.functions, this.call, this.context));
    } catch (thrown) {
      if (this.isOpen) this.job.errors.push(thrown);
      this.report(Input.ToolError, messageOf(thrown));
    }
  }
}
