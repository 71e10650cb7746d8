import { command, encode, expect, type TypeName } from "../convert.js";
import { HolobiontError } from "../errors.js";
import type { Saved } from "../files.js";
import type * as core from "../generated/types.js";
import type { Ask } from "../parts.js";
import { type Beside, type Given, loading, Stage, then } from "./stage.js";

/** Whose records are meant. Left out, those that belong to no user. */
export interface Whose {
  user?: string | null;
}

/** The time to act at, if it is not the present: a date, or milliseconds since 1970. */
export interface When {
  now?: number | Date;
}

/** All that can be asked of a memory, wherever it is kept. */
abstract class Records<P extends boolean> {
  protected abstract ask<T>(command: string, shape?: TypeName, now?: number): Given<P, T>;

  /** Keeps a text until it is forgotten, unless a `layer` is named. Returns its id. */
  remember(text: string, options: Beside<core.Note> & When = {}): Given<P, string> {
    expect(text, "string", "text", "invalid_value");
    const { now, ...note } = given(options);
    return this.ask(command("remember", { ...note, text }, "Note"), undefined, timeOf(now));
  }

  /** The at most `k` records, 5 by default, that bear most on a text. */
  recall(text: string, options: Beside<core.Cue> & When = {}): Given<P, core.Recalled[]> {
    expect(text, "string", "text", "invalid_value");
    const { now, ...cue } = given(options);
    return this.ask(command("recall", { ...cue, text }, "Cue"), "Recalled", timeOf(now));
  }

  get size(): Given<P, number> {
    return this.ask('"count"');
  }

  get(id: string, whose: Whose = {}): Given<P, core.MemoryRecord | null> {
    return this.ask(command("get", [userOf(whose), id]), "MemoryRecord");
  }

  /** The records that belong in every prompt. */
  standing(whose: Whose = {}): Given<P, core.MemoryRecord[]> {
    return this.ask(command("standing", userOf(whose)), "MemoryRecord");
  }

  /** The records that pass a filter, in order of time. */
  timeline(options: core.MemoryFilter & Whose & When = {}): Given<P, core.MemoryRecord[]> {
    const { user = null, now, ...filter } = given(options);
    return this.ask(command("timeline", [user, filter], "MemoryFilter"), "MemoryRecord", timeOf(now));
  }

  /** Ties two records, so that recalling one can bring the other. */
  link(from: string, relation: string, to: string, whose: Whose = {}): Given<P, void> {
    return this.ask(command("link", [userOf(whose), from, relation, to]));
  }

  setLayer(id: string, layer: core.Layer, options: Whose & When = {}): Given<P, void> {
    const { now, ...whose } = given(options);
    return this.ask(command("set_layer", [userOf(whose), id, layer]), undefined, timeOf(now));
  }

  /** Erases a record, and returns whether there was one. */
  forget(id: string, whose: Whose = {}): Given<P, boolean> {
    return this.ask(command("forget", [userOf(whose), id]));
  }

  /** Erases an episode's records, and returns their number. */
  forgetEpisode(episode: string, whose: Whose = {}): Given<P, number> {
    return this.ask(command("forget_episode", [userOf(whose), episode]));
  }

  /** Erases a user's records, and returns their number. */
  forgetUser(user: string | null): Given<P, number> {
    return this.ask(command("forget_user", user));
  }

  /** Erases the records that have faded, and returns their number. */
  sweep({ now }: When = {}): Given<P, number> {
    return this.ask('"sweep"', undefined, timeOf(now));
  }

  settings(): Given<P, Required<core.MemorySettings>> {
    return this.ask('"settings"', "MemorySettings");
  }

  /** Changes these settings, and keeps the others. */
  configure(settings: Partial<core.MemorySettings>): Given<P, void> {
    return then<P, core.MemorySettings, void>(this.settings(), (others) =>
      this.ask(command("configure", { ...others, ...settings }, "MemorySettings")),
    );
  }
}

/** Records of what was said, kept apart for each user. */
export class Memory extends Records<false> {
  readonly #stage: Stage;

  constructor(settings: Partial<core.MemorySettings> = {}) {
    super();
    expect(settings, "object", "settings", "invalid_config");
    this.#stage = new Stage("memory", settings, encode(settings, "MemorySettings", "invalid_config"));
  }

  /** The memory that `save` left. */
  static load(saved: Saved): Memory {
    return new Memory(loading(saved));
  }

  /** Every record, for `load`. In Node it also writes them to `path`, atomically. */
  save(path?: string): Uint8Array {
    return this.#stage.save(path);
  }

  protected ask<T>(command: string, shape?: TypeName, now?: number): T {
    return this.#stage.ask(command, shape, now);
  }
}

/** A colony's memory, or a persona's. What it forgets is erased wherever else the colony keeps it. */
export class ColonyMemory extends Records<true> {
  readonly #ask: Ask;
  readonly #persona: string;

  constructor(ask: Ask, persona: string | null) {
    super();
    this.#ask = ask;
    this.#persona = encode(persona, 0, "invalid_value");
  }

  protected ask<T>(command: string, shape?: TypeName, now = Date.now()): Promise<T> {
    return this.#ask(
      `{"memory":{"persona":${this.#persona},"now":${Math.floor(now)},"command":${command}}}`,
      shape,
    );
  }
}

function given<T>(options: T): T {
  expect(options, "object", "options", "invalid_value");
  return options;
}

/** A misspelt `user` must not mean somebody else's records. */
function userOf(whose: Whose): string | null {
  const { user = null, ...rest } = given(whose);
  for (const name in rest)
    throw new HolobiontError("invalid_value", `unknown field \`${name}\`, expected \`user\``);
  return user;
}

function timeOf(now: number | Date = Date.now()): number {
  if (Number(now) >= 0 && Number(now) < 2 ** 53) return Number(now);
  throw new HolobiontError("invalid_value", `\`now\` must be a date or milliseconds since 1970, not ${now}`);
}
