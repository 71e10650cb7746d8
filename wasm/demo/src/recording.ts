// The recorded outcomes of two real models, and the order in which they are replayed.

import lines from "../outcomes.jsonl";

export const MODELS = ["smollm2-135m", "smollm2-360m"] as const;
export type ModelName = (typeof MODELS)[number];

export interface Outcome {
  quality: number;
  /** Tokens in and out, times the model's relative size. */
  cost: number;
  input_tokens: number;
  output_tokens: number;
  answer: string;
}

export type Outcomes = Record<ModelName, Outcome>;

export interface Row {
  type: string;
  text: string;
  expected: string;
  outcomes: Outcomes;
}

export const ROWS: Row[] = lines
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

export const TYPES: string[] = [...new Set(ROWS.map(({ type }) => type))].sort();

export function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / Math.max(values.length, 1);
}

/** The weight that a model's tokens had in the recording. */
export function sizeOf(model: ModelName): number {
  const outcomes = ROWS.map((row) => row.outcomes[model]);
  return mean(outcomes.map((outcome) => outcome.cost / (outcome.input_tokens + outcome.output_tokens)));
}

/** A degraded model gives its recorded answer to another question, at the same cost, and that counts as wrong. */
export function outcomesOf(row: Row, degraded: ReadonlySet<ModelName>): Outcomes {
  const outcomes = { ...row.outcomes };
  const others = ROWS.filter(({ type, expected }) => type === row.type && expected !== row.expected);
  const other = others[ROWS.indexOf(row) % others.length] as Row;
  for (const model of degraded) {
    outcomes[model] = { ...outcomes[model], quality: 0, answer: other.outcomes[model].answer };
  }
  return outcomes;
}

/** The tasks in one shuffled order, over and over, so that any full round holds each of them once. */
export function* tour(seed: number): Generator<Row, never> {
  let state = seed;
  const draw = (): number => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state;
  };
  const order = ROWS.map((row) => ({ row, place: draw() })).sort((a, b) => a.place - b.place);
  for (;;) yield* order.map(({ row }) => row);
}
