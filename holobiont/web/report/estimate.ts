// How each swarm would do on all of a run's tasks. Its own means would flatter one that got only the easy types.

import type { Tally } from "./data.js";
import { costOf, qualityOf, sum } from "./figures.js";

/** One type's tallies, by swarm. */
export type OfType = [swarm: number, tally: Tally][];

export interface Estimate {
  quality: number;
  /** The 95% interval of that, from the types that it was scored on. */
  range: [number, number];
  cost: number;
  /** The share of the run that those types are. */
  coverage: number;
}

const ROUNDS = 40;
/** As if each type had this many more tasks of ordinary difficulty. It settles types that share no swarm. */
const PRIOR_TASKS = 1;

/** Fits a part for the swarm plus a part for the type to the known values, and so predicts the others. */
function fit(types: OfType[], read: (tally: Tally) => [value: number, weight: number]) {
  const cells = types
    .flatMap((own, type) => own.map(([swarm, tally]) => ({ type, swarm, known: read(tally) })))
    .filter(({ known: [value, weight] }) => weight > 0 && Number.isFinite(value));
  const parts = { swarm: new Map<number, number>(), type: new Map<number, number>() };
  const sides = (["swarm", "type"] as const).map((side) => ({
    side,
    groups: Map.groupBy(cells, (cell) => cell[side]),
  }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const { side, groups } of sides) {
      const other = side === "swarm" ? "type" : "swarm";
      for (const [number, group] of groups) {
        let [total, weights] = [0, side === "type" ? PRIOR_TASKS : 0];
        for (const cell of group) {
          const [value, weight] = cell.known;
          total += weight * (value - (parts[other].get(cell[other]) ?? 0));
          weights += weight;
        }
        parts[side].set(number, total / weights);
      }
    }
  }
  return (swarm: number, type: number): number =>
    (parts.swarm.get(swarm) ?? -Infinity) + (parts.type.get(type) ?? 0);
}

const clamp = (quality: number): number => Math.min(Math.max(quality, 0), 1);

/** Gives the estimate of a swarm or, for none, the figures of the whole colony. */
export function estimator(types: OfType[]): (swarm?: number) => Estimate {
  const likelyQuality = fit(types, (tally) => [qualityOf(tally) ?? 0, tally[1]]);
  const likelyLogCost = fit(types, (tally) => [Math.log(costOf(tally) ?? 0), tally[0]]);
  const wholes = types.map((own) => sum(own.map(([, tally]) => tally)));
  const [tasks, scored] = sum(wholes);
  return (swarm) => {
    let [quality, cost, coverage, variance] = [0, 0, 0, 0];
    const tallies =
      swarm === undefined ? wholes : types.map((own) => own.find(([it]) => it === swarm)?.[1] ?? sum([]));
    const [[, count], strata] = [sum(tallies), tallies.filter((own) => own[1] > 0).length];
    tallies.forEach((own, type) => {
      const [share, costShare] = [(wholes[type]?.[1] ?? 0) / (scored || 1), (wholes[type]?.[0] ?? 0) / tasks];
      quality += share * (qualityOf(own) ?? clamp(likelyQuality(swarm ?? -1, type)));
      cost += costShare * (costOf(own) ?? Math.exp(likelyLogCost(swarm ?? -1, type)));
      if (own[1] === 0) return;
      // Two more scores of 0 and two of 1 keep the interval wide after a few equal ones.
      const spread = (own[3] + 2) / (own[1] + 4) - ((own[2] + 2) / (own[1] + 4)) ** 2;
      variance += (share ** 2 * Math.max(spread, 0)) / (own[1] + 4 / strata);
      coverage += share;
    });
    const [centre, reach] = [
      (quality * count + 2) / (count + 4),
      (1.96 * Math.sqrt(variance)) / (coverage || 1),
    ];
    const range: Estimate["range"] = [
      clamp(Math.min(quality, centre - reach)),
      clamp(Math.max(quality, centre + reach)),
    ];
    return { quality, range, cost, coverage };
  };
}
