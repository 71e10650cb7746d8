import { command, decode, type TypeName } from "../convert.js";
import { native } from "../engine.js";
import { isFiles, noteAll } from "../files.js";
import type * as core from "../generated/types.js";

/** The settings of a colony that, in Node, may be paths. */
export interface Named extends Pick<core.Config, "knowledge"> {
  /** What the colony knows: cards or, in Node, the paths of files and folders of them. */
  cards?: core.Config["cards"] | string | readonly string[];
  /** Whom a task may be answered as: personas or, in Node, the paths of their files. */
  personas?: core.Config["personas"] | string | readonly string[];
}

function read<T>(name: string, paths: unknown, shape?: TypeName): T {
  return decode(
    native((engine) => engine.command(command(name, paths))),
    shape,
  );
}

/** Puts what the files hold in the place of their paths. */
export function readNamed(config: Named): void {
  if (isFiles(config.cards)) {
    type Read = { cards: core.Card[]; synonyms: Record<string, string>; notes: string[] };
    const { cards, synonyms, notes } = read<Read>("read_cards", [config.cards].flat());
    noteAll(notes);
    config.cards = cards;
    if (Object.keys(synonyms).length > 0) {
      config.knowledge = { ...config.knowledge, synonyms: { ...synonyms, ...config.knowledge?.synonyms } };
    }
  }
  if (isFiles(config.personas)) {
    config.personas = [config.personas].flat().flatMap((path) => read<core.Persona[]>("read_personas", path));
  }
}
