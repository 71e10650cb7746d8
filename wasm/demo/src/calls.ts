// One task's calls as they run: a row for each stage, with the calls that overlap side by side.

import type { Reason, Request, Result } from "holobiont/wasm";
import { html } from "../../../holobiont/web/charts/dom.js";

export interface Call {
  role: string;
  model: string;
  state: "running" | "done" | "right" | "wrong" | "failed";
  text: string;
}

const STATES: Record<Call["state"], string> = {
  running: "running",
  done: "done",
  right: "✓ right",
  wrong: "✗ wrong",
  failed: "✗ failed",
};

const REASONS: Partial<Record<Reason, string>> = {
  best: "the best bet",
  exploring: "to find out more",
  forced: "as you asked",
  not_learning: "with no scores to go by",
};

/** How a model, a swarm or a type of task is written on the page. */
export function nameOf(name: string): string {
  return name.replace(/^smollm2-(\d+)m$/, "$1M").replaceAll("_", " ");
}

export class TaskLog {
  readonly stages: Call[][] = [];
  result: Result | undefined;

  constructor(
    readonly type: string,
    readonly text: string,
  ) {}

  begin({ role, model }: Request): Call {
    const call: Call = { role, model, state: "running", text: "" };
    const stage = this.stages.at(-1);
    if (stage?.some((other) => other.role === role && other.state === "running")) stage.push(call);
    else this.stages.push([call]);
    return call;
  }
}

export function callsView({ type, text, stages, result }: TaskLog, label = nameOf): HTMLElement[] {
  const task = html("p", { class: "task" }, html("span", { class: "tag" }, nameOf(type)), " ", text);
  const card = ({ role, model, state, text }: Call): HTMLElement => {
    const who = html("span", {}, html("b", {}, label(model)), ` · ${role}`);
    const head = html("header", {}, who, html("span", { class: "state" }, STATES[state]));
    return html("div", { class: `call ${state}` }, head, html("p", {}, text));
  };
  const list = html("ol", { class: "stages" }, ...stages.map((calls) => html("li", {}, ...calls.map(card))));
  if (!result) return [task, list];
  const { swarm, calls, why, quality } = result;
  const facts = [
    REASONS[why.reason],
    `${calls} ${calls === 1 ? "call" : "calls"}`,
    quality === null ? "not scored" : quality === 1 ? "right" : "wrong",
  ];
  const rest = ["", ...facts.filter(Boolean)].join(" · ");
  return [task, list, html("p", { class: "verdict" }, "Chose ", html("b", {}, label(swarm)), rest)];
}
