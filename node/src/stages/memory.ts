import { command, encode, expect } from "../convert.js";
import { HolobiontError } from "../errors.js";
import type { Saved } from "../files.js";
import type * as core from "../generated/types.js";
import { type Beside, loading, Stage } from "./stage.js";

/** Whose records are meant. Left out, those that belong to no user. */
export interface Whose {
  user?: string | null;
}

/** The time to act at, if it is not the present: a date, or milliseconds since 1970. */
export interface When {
  now?: number | Date;
}

/** Records of what was said, kept apart for each user. */
export class Memory extends Stage {
  constructor(settings: Partial<core.MemorySettings> = {}) {
    expect(settings, "object", "settings", "invalid_config");
    super("memory", settings, encode(settings, "MemorySettings", "invalid_config"));
  }

  /** The memory that `save` left. */
  static load(saved: Saved): Memory {
    return new Memory(loading(saved));
  }

  /** Keeps a text until it is forgotten, unless a `layer` is named. Returns its id. */
  remember(text: string, options: Beside<core.Note> & When = {}): string {
    const { now, ...note } = given(options);
    return this.call("remember", text, encode(note, "Note", "invalid_value"), undefined, timeOf(now));
  }

  /** The at most `k` records, 5 by default, that bear most on a text. */
  recall(text: string, options: Beside<core.Cue> & When = {}): core.Recalled[] {
    const { now, ...cue } = given(options);
    return this.call("recall", text, encode(cue, "Cue", "invalid_value"), "Recalled", timeOf(now));
  }

  get size(): number {
    return this.ask('"count"');
  }

  get(id: string, whose: Whose = {}): core.MemoryRecord | null {
    return this.ask(command("get", [userOf(whose), id]), "MemoryRecord");
  }

  /** The records that belong in every prompt. */
  standing(whose: Whose = {}): core.MemoryRecord[] {
    return this.ask(command("standing", userOf(whose)), "MemoryRecord");
  }

  /** The records that pass a filter, in order of time. */
  timeline(options: core.MemoryFilter & Whose & When = {}): core.MemoryRecord[] {
    const { user = null, now, ...filter } = given(options);
    return this.ask(command("timeline", [user, filter], "MemoryFilter"), "MemoryRecord", timeOf(now));
  }

  /** Ties two records, so that recalling one can bring the other. */
  link(from: string, relation: string, to: string, whose: Whose = {}): void {
    this.ask(command("link", [userOf(whose), from, relation, to]));
  }

  setLayer(id: string, layer: core.Layer, options: Whose & When = {}): void {
    const { now, ...whose } = given(options);
    this.ask(command("set_layer", [userOf(whose), id, layer]), undefined, timeOf(now));
  }

  /** Erases a record, and returns whether there was one. */
  forget(id: string, whose: Whose = {}): boolean {
    return this.ask(command("forget", [userOf(whose), id]));
  }

  /** Erases an episode's records, and returns their number. */
  forgetEpisode(episode: string, whose: Whose = {}): number {
    return this.ask(command("forget_episode", [userOf(whose), episode]));
  }

  /** Erases a user's records, and returns their number. */
  forgetUser(user: string | null): number {
    return this.ask(command("forget_user", user));
  }

  /** Erases the records that have faded, and returns their number. */
  sweep({ now }: When = {}): number {
    return this.ask('"sweep"', undefined, timeOf(now));
  }

  settings(): Required<core.MemorySettings> {
    return this.ask('"settings"', "MemorySettings");
  }

  /** Changes these settings, and keeps the others. */
  configure(settings: Partial<core.MemorySettings>): void {
    this.ask(command("configure", { ...this.settings(), ...settings }, "MemorySettings"));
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
