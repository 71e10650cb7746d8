// Gathers inputs as the batch that `bindings/src/js/inputs.rs` reads, so that they cross together.

import { Input } from "./engine.js";
import type { Submission } from "./task.js";

/** An input's kind, time, subject and two lengths. */
const HEADER = 25;
const USUAL_BYTES = 16 << 10;
/** A burst does not keep its memory. */
const KEPT_BYTES = 1 << 18;

const encoder = new TextEncoder();
/** Where there is Node's own writer, it takes half the time of the standard one. */
const NodeBuffer = globalThis.process?.release?.name === "node" ? globalThis.Buffer : undefined;

export class Inputs {
  /** The batch is the first `length` of these. */
  bytes: Uint8Array = new Uint8Array();
  length = 0;
  #view = new DataView(this.bytes.buffer);

  /** Whether the batch should cross now, however many more are to come in this turn. */
  get isFull(): boolean {
    return this.length > KEPT_BYTES / 4;
  }

  add(kind: Input, subject: number, text: string, details: string): void {
    const start = this.length;
    this.#reserve(text.length + details.length);
    this.#view.setUint8(start, kind);
    this.#view.setFloat64(start + 1, Date.now(), true);
    this.#view.setFloat64(start + 9, subject, true);
    this.length = this.#write(details, this.#write(text, start + 17));
  }

  addTask(ticket: number, text: string, { turns, options }: Submission): void {
    for (let at = 0; at < turns.length; at += 2) {
      const content = turns[at + 1] as string;
      this.#reserve(content.length);
      this.#view.setUint8(this.length, turns[at] as Input);
      this.length = this.#write(content, this.length + 1);
    }
    this.add(Input.Task, ticket, text, options);
  }

  clear(): void {
    this.length = 0;
    if (this.bytes.length > KEPT_BYTES) this.#resize(USUAL_BYTES);
  }

  /** Makes room for an input with so many UTF-16 units of text. */
  #reserve(units: number): void {
    const most = this.length + HEADER + 3 * units;
    if (most > this.bytes.length) this.#resize(Math.max(most, 2 * this.bytes.length, USUAL_BYTES));
  }

  /** Returns where the text ends. */
  #write(text: string, at: number): number {
    let written = 0;
    if (text && NodeBuffer) written = (this.bytes as Buffer).write(text, at + 4);
    else if (text) written = encoder.encodeInto(text, this.bytes.subarray(at + 4)).written;
    this.#view.setUint32(at, written, true);
    return at + 4 + written;
  }

  #resize(size: number): void {
    const bytes = NodeBuffer?.alloc(size) ?? new Uint8Array(size);
    bytes.set(this.bytes.subarray(0, this.length));
    this.bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset);
  }
}
