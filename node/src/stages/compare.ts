import { command, decode, encode } from "../convert.js";
import { native } from "../engine.js";
import type { CompareSettings, Evaluation } from "../generated/types.js";

/** What one arm did on one task. A `quality` of null counts as unscored. */
export interface RecordedOutcome {
  quality: number | boolean | null;
  cost?: number;
  tokens?: number;
}

/** A task with every arm's outcome, or one arm's outcome on the task of that `id`. */
export type OutcomeRow = { id?: string | number; type?: string; text?: string } & (
  | { outcomes: Record<string, RecordedOutcome> }
  | ({ arm: string } & RecordedOutcome)
);

/**
 * Sets routing beside each fixed arm on recorded outcomes, and recommends one. It calls no model.
 * In Node, `outcomes` may be the path of a file. The result's `toString()` is a table.
 */
export function compare(
  outcomes: readonly OutcomeRow[] | string,
  settings: CompareSettings = {},
): Evaluation & { toString(): string } {
  const given = `"outcomes":${encode(outcomes, 0, "invalid_value")}`;
  const asked = `{"compare":{${given},"settings":${encode(settings, "CompareSettings", "invalid_config")}}}`;
  const evaluation = decode<Evaluation>(
    native((engine) => engine.command(asked)),
    "Evaluation",
  );
  const table = () =>
    native((engine) => engine.command(command("evaluation_text", evaluation, "Evaluation")));
  return Object.defineProperty(evaluation, "toString", { value: () => decode<string>(table()) });
}
