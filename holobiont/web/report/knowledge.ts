// What cards, memory and a persona had to do with one task.

import { html, percent } from "../charts/dom.js";
import type { Grounding } from "./data.js";

const SUPPORT = {
  anchored: "The cards cover the answer.",
  partial: "The cards cover part of the answer.",
  unverified: "The cards do not cover the answer.",
};

const quoted = (names: string[]): string => names.map((name) => `“${name}”`).join(", ");

function action({ action, state, card, confidence, cards }: Grounding, isOnMiss: boolean): string | null {
  if (isOnMiss) return "No card covers the question, so it got the reply for a miss.";
  if (action === "answered" || action === "declined") {
    return `The card “${card}” ${action} alone, with a confidence of ${percent(confidence)}.`;
  }
  if (action === "context") return `Cards shown to the model: ${quoted(cards)}.`;
  return state && "No card took part.";
}

export function grounding(it: Grounding, isOnMiss: boolean): HTMLElement[] {
  const lines = [
    action(it, isOnMiss),
    it.action === "context" && it.support && SUPPORT[it.support],
    it.memories.length > 0 && `Memories shown to the model: ${quoted(it.memories.map(({ id }) => id))}.`,
    it.persona && `Answered as ${it.persona}.`,
    it.corrected && "The persona’s disclosure replaced a claim not to be an AI.",
    ...it.warnings.map((warning) => `Warning: ${warning}`),
  ].flatMap((line) => (line ? [html("p", { class: "knowledge" }, line)] : []));
  return lines.length > 0 ? [html("h3", {}, "Knowledge"), ...lines] : [];
}
