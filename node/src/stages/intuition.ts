import { command, encode, expect, kindOf, rename } from "../convert.js";
import { cancelled } from "../driver.js";
import { HolobiontError, messageOf } from "../errors.js";
import type { Saved } from "../files.js";
import type * as core from "../generated/types.js";
import type { Awaitable, Context, Model, ModelFunction } from "../model.js";
import { callOnce } from "../reply.js";
import { type Embedding, loading, Stage } from "./stage.js";

/** Who labels a text that the network is unsure of. Give one of the two. */
export interface Teachers {
  /** Asked in the network's own words, as a colony would call it. */
  model?: Model | ModelFunction;
  /** Gives a text's label, or `null` if none fits. */
  teacher?: (text: string, context: Context) => Awaitable<string | null>;
}

export interface IntuitionOptions extends Partial<core.IntuitionSettings>, Teachers {}

export interface ContemplateOptions extends Teachers {
  embedding?: Embedding;
  /** What else the teacher should know. It is not learned from. */
  context?: string;
  /** Aborts the teacher, and nothing is learned. */
  signal?: AbortSignal;
}

/** Learns to label texts, and knows when to stop asking its teacher. */
export class Intuition extends Stage {
  readonly #teachers: Teachers;
  #thoughts = 0;

  constructor(options: IntuitionOptions = {}) {
    expect(options, "object", "options", "invalid_config");
    const { model, teacher, ...settings } = options;
    super("intuition", options, encode(settings, "IntuitionSettings", "invalid_config"));
    this.#teachers = checked({ model, teacher });
  }

  /** The network that `save` left. */
  static load(saved: Saved, teachers: Teachers = {}): Intuition {
    return new Intuition({ ...teachers, ...loading(saved) });
  }

  /** Learns one example. */
  teach(text: string, label: string, options: { embedding?: Embedding } = {}): void {
    expect(label, "string", "label", "invalid_value");
    this.call("teach", text, details({ label, embedding: options.embedding }));
  }

  /** The label that it would give, and whether it is sure enough to give it alone. */
  guess(text: string, options?: { embedding?: Embedding }): core.Guess {
    return this.call("guess", text, options ? details({ embedding: options.embedding }) : "");
  }

  /** Labels a text: alone if it is sure, and else by asking the teacher, from whom it learns. */
  async contemplate(text: string, options: ContemplateOptions = {}): Promise<core.Contemplation> {
    return (await this.metacontemplate(text, { ...options, depth: 1 })).rounds[0] as core.Contemplation;
  }

  /** Contemplates up to `depth` times, 3 by default, each time with the result of the last. */
  async metacontemplate(
    text: string,
    options: ContemplateOptions & { depth?: number } = {},
  ): Promise<core.Reflection> {
    const { model, teacher, signal = new AbortController().signal, depth = 3, ...rest } = options;
    const teachers = model || teacher ? checked({ model, teacher }) : this.#teachers;
    const thought = ++this.#thoughts;
    const own = details({ thought });
    try {
      let question = this.call<Question>("think", text, details({ ...rest, depth, thought }));
      while (question && !signal.aborted && (teachers.model || teachers.teacher)) {
        question = this.call("hear", await consult(teachers, question, { signal }), own);
      }
      if (signal.aborted) throw cancelled(signal);
      return this.call("conclude", "", own, "Reflection");
    } finally {
      this.call("drop", "", own);
    }
  }

  /** The type that emerges for a text with no label, once enough like it were seen. */
  group(text: string, options: { embedding?: Embedding } = {}): string | null {
    return this.ask(command("group", { ...options, text }));
  }

  /** Moves what was learned of late to the slow layer. */
  consolidate(): void {
    this.ask('"consolidate"');
  }

  /** Makes all that is known permanent. */
  freeze(): void {
    this.ask('"freeze"');
  }

  /** Returns the number of lessons that it erased. */
  forget(what: core.Forget): number {
    return this.ask(command("forget", what));
  }

  /** The oldest first. */
  labels(): string[] {
    return this.ask('"labels"');
  }

  status(): core.IntuitionStatus {
    return this.ask('"status"', "IntuitionStatus");
  }

  settings(): Required<core.IntuitionSettings> {
    return this.ask('"settings"', "IntuitionSettings");
  }

  /** Changes these settings, and keeps the others. */
  configure(settings: Partial<core.IntuitionSettings>): void {
    this.ask(command("configure", { ...this.settings(), ...settings }, "IntuitionSettings"));
  }
}

type Question = [text: string, request: unknown] | null;

function details(fields: object): string {
  return encode(fields, 0, "invalid_value");
}

function checked(teachers: Teachers): Teachers {
  const { model, teacher } = teachers;
  if (model && teacher) throw new HolobiontError("invalid_config", "give `model` or `teacher`, not both");
  if (model) expect(model.call, "function", "model", "invalid_config");
  if (teacher) expect(teacher, "function", "teacher", "invalid_config");
  return teachers;
}

/** The teacher's answer as the core's JSON. One that fails leaves the network's guess, and says why. */
async function consult(
  { model, teacher }: Teachers,
  [text, request]: NonNullable<Question>,
  context: Context,
): Promise<string> {
  try {
    if (model) {
      const call = typeof model === "function" ? model : model.call;
      return `{"reply":${await callOnce(call, rename(request, "Request"), context)}}`;
    }
    const label: unknown = await teacher?.(text, context);
    if (label === null) return '"no_label"';
    if (typeof label === "string") return command("label", label);
    throw new TypeError(`a teacher must give a string or null, not ${kindOf(label)}`);
  } catch (thrown) {
    return command("failed", messageOf(thrown));
  }
}
