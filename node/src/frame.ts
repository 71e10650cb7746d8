// Reads the batches of outputs that `bindings/src/js/frame.rs` writes. The order of fields is the format.

import { decode } from "./convert.js";
import type { Framer } from "./engine.js";
import { respell } from "./errors.js";
import type * as core from "./generated/types.js";

/** What a frame can say. A task is named by its ticket. */
export interface Reader {
  call(task: number, work: number, request: core.Request): void;
  check(task: number, work: number, answer: string): void;
  tool(task: number, work: number, call: core.ToolCall): void;
  function(task: number, work: number, call: core.FunctionCall): void;
  abort(work: number): void;
  chunk(task: number, text: string): void;
  discard(task: number): void;
  answered(task: number, outcome: core.Outcome): void;
  done(task: number, outcome: core.Outcome): void;
  refused(task: number, message: string): void;
  event(event: core.Event): void;
}

/** The slot of a name that is too long to keep. */
const UNKEPT = 256;
/** Enough for a full frame that ends in a usual result. WebAssembly copies them all, used or not. */
const USUAL_FIGURES = 320;

/** A slice keeps its whole frame alive, and a copy does not. */
const copy = (text: string): string => ` ${text}`.slice(1);

export class Frames {
  /** For the engine to fill in. */
  readonly figures = new Float64Array(USUAL_FIGURES);
  readonly #names = new Array<string>(UNKEPT).fill("");
  readonly #idPrefix: string;
  #figures = this.figures;
  #next = 0;
  #texts = "";
  #at = 0;

  constructor(
    private readonly framer: Framer,
    instance: number,
  ) {
    this.#idPrefix = `${instance.toString(16)}-`;
  }

  /** Tells `reader` all that is in a frame. Returns the colony's next deadline, or `undefined` if more is to come. */
  read(texts: string, reader: Reader): number | null | undefined {
    let deadline: number | null | undefined;
    for (const count = this.#open(texts); this.#next < count; ) {
      const kind = this.#count();
      if (kind === 11) deadline = this.#maybeNumber();
      else this.#output(kind, reader);
    }
    this.#texts = "";
    this.#figures = this.figures;
    return deadline;
  }

  /** Returns the number of the frame's figures. */
  #open(texts: string): number {
    const count = this.figures[0] as number;
    this.#figures = count > USUAL_FIGURES ? new Float64Array(count) : this.figures;
    if (count > USUAL_FIGURES) this.framer.figures(this.#figures);
    this.#texts = texts;
    this.#at = 0;
    this.#next = 1;
    return count;
  }

  /** A router's choice, which is a frame of its own. */
  choice(texts: string): core.Choice {
    this.#open(texts);
    return {
      id: this.#idPrefix + this.#count(),
      arm: this.#name(),
      shadow: this.#flag() ? this.#json() : null,
      why: this.#why(),
    };
  }

  #output(kind: number, reader: Reader): void {
    const subject = kind === 8 ? 0 : this.#count();
    if (kind === 0) reader.call(subject, this.#count(), this.#request());
    else if (kind === 1) reader.check(subject, this.#count(), this.#text());
    else if (kind === 2) reader.tool(subject, this.#count(), decode(this.#text()));
    else if (kind === 3) reader.abort(subject);
    else if (kind === 4) reader.chunk(subject, this.#text());
    else if (kind === 5) reader.discard(subject);
    else if (kind === 6) reader.answered(subject, this.#outcome());
    else if (kind === 7) reader.done(subject, this.#outcome());
    else if (kind === 9) reader.function(subject, this.#count(), this.#json());
    else if (kind === 10) reader.refused(subject, this.#text());
    else reader.event(decode(this.#text()));
  }

  #request(): core.Request {
    const flags = this.#count();
    return {
      model: this.#name(),
      role: this.#name(),
      system: this.#name(),
      messages: this.#list(this.#message),
      maxTokens: this.#count(),
      temperature: flags & 1 ? this.#number() : null,
      seed: this.#count(),
      tools: flags & 2 ? this.#json() : [],
      output: flags & 4 ? this.#json() : null,
      stream: (flags & 8) > 0,
      extras: flags & 16 ? this.#json() : null,
    };
  }

  #message(): core.Message {
    const form = this.#count();
    if (form === 2) return decode(this.#text(), "Message");
    return { role: form === 0 ? "user" : "assistant", content: this.#text() };
  }

  #outcome(): core.Outcome {
    return {
      id: this.#flag() ? this.#json() : this.#idPrefix + this.#count(),
      type: this.#keptText(),
      typedBy: this.#flag() ? (this.#text() as core.TypedBy) : null,
      answer: this.#flag() ? this.#keptText() : null,
      toolCalls: this.#list(this.#json<core.ToolCall>),
      replay: this.#flag() ? this.#json() : null,
      finish: this.#flag() ? (this.#text() as core.Stop) : "end",
      stopped: this.#flag() ? this.#error() : null,
      lost: this.#flag() ? this.#error() : null,
      species: this.#name(),
      swarm: this.#name(),
      model: this.#flag() ? this.#name() : null,
      quality: this.#maybeNumber(),
      scoredBy: this.#flag() ? (this.#text() as core.Scorer) : null,
      judges: this.#list(this.#maybeNumber),
      traits: this.#list(this.#name),
      calls: this.#count(),
      inputTokens: this.#count(),
      outputTokens: this.#count(),
      cost: this.#number(),
      estimated: this.#flag(),
      latencyMs: this.#count(),
      callLog: this.#list(this.#callRecord),
      why: this.#why(),
      knowledge: this.#flag() ? this.#json() : null,
    };
  }

  /** A text that callers may keep for long. */
  #keptText(): string {
    const text = this.#text();
    return this.#texts.length > 2 * text.length ? copy(text) : text;
  }

  #error(): core.ErrorInfo {
    const { code, message } = this.#json<core.ErrorInfo>();
    return { code, message: respell(message) };
  }

  #callRecord(): core.CallRecord {
    const flags = this.#count();
    return {
      role: this.#name(),
      model: this.#name(),
      inputTokens: this.#count(),
      cachedTokens: this.#count(),
      outputTokens: this.#count(),
      startMs: this.#count(),
      latencyMs: this.#count(),
      cost: this.#number(),
      estimated: (flags & 1) > 0,
      shadow: (flags & 2) > 0,
      standIn: (flags & 4) > 0,
      shared: (flags & 8) > 0,
      failure: flags & 16 ? (this.#text() as core.FailureKind) : null,
    };
  }

  #why(): core.Why {
    return {
      chosen: this.#name(),
      reason: this.#text() as core.Reason,
      probability: this.#number(),
      candidates: this.#list(this.#candidate),
      leftOut: this.#list(this.#json<core.LeftOut>),
    };
  }

  #candidate(): core.Candidate {
    return {
      arm: this.#name(),
      quality: this.#number(),
      uncertainty: this.#number(),
      cost: this.#number(),
      trials: this.#number(),
      score: this.#number(),
    };
  }

  /** A whole number. V8 stores a small one in place, but only if it is not read as a float. */
  #count(): number {
    const count = this.#number();
    return (count | 0) === count ? count | 0 : count;
  }

  #flag(): boolean {
    return this.#number() === 1;
  }

  #number(): number {
    return this.#figures[this.#next++] as number;
  }

  #maybeNumber(): number | null {
    return this.#flag() ? this.#number() : null;
  }

  #text(): string {
    const length = this.#count();
    this.#at += length;
    return this.#texts.slice(this.#at - length, this.#at);
  }

  #name(): string {
    const code = this.#count();
    const slot = code >> 1;
    if (slot === UNKEPT) return this.#text();
    if ((code & 1) === 0) this.#names[slot] = copy(this.#text());
    return this.#names[slot] as string;
  }

  #json<T>(): T {
    return decode(this.#text());
  }

  #list<T>(read: (this: Frames) => T): T[] {
    const items = new Array<T>(this.#count());
    for (let at = 0; at < items.length; at++) items[at] = read.call(this);
    return items;
  }
}
