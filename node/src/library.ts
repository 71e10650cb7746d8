import { command, decode } from "./convert.js";
import { native } from "./engine.js";
import type { Species, Why } from "./generated/types.js";

/** The grounds for a choice, in words. */
export function explain(why: Why): string {
  return decode(native((engine) => engine.command(command("explain", why, "Why"))));
}

/** The species that every colony has, in the form in which you write your own. */
export function builtInSpecies(): Species[] {
  return decode(
    native((engine) => engine.command('"built_in_species"')),
    "Species",
  );
}
