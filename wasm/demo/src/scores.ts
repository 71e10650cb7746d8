// Running means of quality and cost, for the colony and its rivals on the same tasks.

import { MODELS, type ModelName, mean, ROWS } from "./recording.js";

export interface Score {
  quality: number;
  cost: number;
}

export type Contender = "colony" | "paper" | ModelName;
export type Round = Record<Contender, Score>;

/** The means span one round of the recording, so a fixed model's are level once it is over. */
export const WINDOW = ROWS.length;
const HISTORY = 5 * WINDOW;
const CONTENDERS: Contender[] = ["colony", "paper", ...MODELS];
/** As in the colony's own goal: the mean cost of the dearest model. */
const COST_SCALE = Math.max(...MODELS.map((model) => mean(ROWS.map((row) => row.outcomes[model].cost))));

export function merit({ quality, cost }: Score, costWeight: number): number {
  return quality - (costWeight * cost) / COST_SCALE;
}

export class Scores {
  tasks = 0;
  /** The means after each of the latest tasks. */
  readonly history: Round[] = [];
  readonly #latest: Round[] = [];

  add(round: Round): void {
    this.tasks++;
    if (this.#latest.push(round) > WINDOW) this.#latest.shift();
    const means = CONTENDERS.map((name) => {
      const of = (field: keyof Score): number => mean(this.#latest.map((each) => each[name][field]));
      return [name, { quality: of("quality"), cost: of("cost") }];
    });
    if (this.history.push(Object.fromEntries(means)) > HISTORY) this.history.shift();
  }

  /** The one model that, in hindsight, would have served the goal best on the latest tasks. */
  bestFixed(costWeight: number): ModelName {
    const means = this.history.at(-1);
    const of = (model: ModelName): number => (means ? merit(means[model], costWeight) : 0);
    return MODELS.reduce((best, model) => (of(model) > of(best) ? model : best));
  }
}
