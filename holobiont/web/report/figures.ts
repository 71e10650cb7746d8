// Sums and means of a report, and how they are written.

import { whole } from "../charts/dom.js";
import type { Bin, Report, Tally } from "./data.js";

/** The number of a type, or `null` for all. */
export type Choice = number | null;

export function sum(tallies: Tally[]): Tally {
  const total: Tally = [0, 0, 0, 0, 0];
  for (const tally of tallies) for (const at of [0, 1, 2, 3, 4] as const) total[at] += tally[at];
  return total;
}

export const qualityOf = ([, scored, quality]: Tally): number | null => (scored ? quality / scored : null);
export const costOf = ([tasks, , , , cost]: Tally): number | null => (tasks ? cost / tasks : null);

export function cellsOf({ cells }: Bin, type: Choice): Bin["cells"] {
  return type === null ? cells : cells.filter(([own]) => own === type);
}

export function tallyOf(bin: Bin, type: Choice): Tally {
  return sum(cellsOf(bin, type).map(([, , tally]) => tally));
}

/** How many tasks had ended by the end of a bin. */
export function endOf({ width, total }: Report, bin: number): number {
  return Math.min((bin + 1) * width, total[0]);
}

/** The earlier and the later half of each type, so that a file sorted by type does not look like progress. */
export function halves({ bins, types, charted }: Report): [Tally, Tally] {
  const [early, late]: [Tally[], Tally[]] = [[], []];
  for (let type = 0; type < Math.min(types.length, charted + 1); type++) {
    const tallies = bins.map((bin) => tallyOf(bin, type));
    const half = Math.floor(sum(tallies)[0] / 2);
    for (const [side, order] of [[early, tallies] as const, [late, tallies.toReversed()] as const]) {
      let room = half;
      for (const tally of order.filter(([tasks]) => tasks > 0)) {
        const share = Math.min(room / tally[0], 1);
        side.push(tally.map((part) => part * share) as Tally);
        room = Math.max(room - tally[0], 0);
      }
    }
  }
  return [sum(early), sum(late)];
}

const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function short(amount: number): string {
  return amount < 10_000 ? whole(amount) : COMPACT.format(amount);
}

/** Dollars or, where no model has a price, weighted tokens. */
export function money(priced: boolean | null): (amount: number) => string {
  return (amount) => {
    if (priced && amount >= 0.1 && amount < 100) return `$${amount.toFixed(2)}`;
    return (priced ? "$" : "") + (amount >= 100 ? short(amount) : THREE_DIGITS.format(amount));
  };
}

export function count(number: number, noun: string): string {
  return `${whole(number)} ${noun}${Math.round(number) === 1 ? "" : "s"}`;
}

export function duration(milliseconds: number): string {
  return milliseconds < 1000 ? `${milliseconds} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}

export const words = (name: string): string => name.replaceAll("_", " ");
export const swarmName = (name: string | undefined): string => name || "(no swarm)";
