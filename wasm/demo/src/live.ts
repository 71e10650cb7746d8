// A second colony, on the visitor's endpoint. It calls nothing until a button is pressed.

import { builtInSpecies, Colony, Model, type ModelFunction } from "holobiont/wasm";
import { html } from "../../../holobiont/web/charts/dom.js";
import { heatMap } from "../../../holobiont/web/charts/heatmap.js";
import { callsView, nameOf, TaskLog } from "./calls.js";
import { completionsUrl, endpointModel } from "./endpoint.js";
import { byId, messageOf, oncePerFrame, setAvailable, setText } from "./page.js";
import { ROWS, type Row } from "./recording.js";

// The page states these three.
const MAX_TOKENS = 512;
const CALLS_A_TASK = 10;
const BATCH = 8;

interface Task {
  type: string;
  text: string;
  expected?: string;
}

export class Live {
  #colony: Colony | undefined;
  #log: TaskLog | undefined;
  #running: AbortController | undefined;
  /** Whether the address or the models have changed since the colony was made. */
  #isStale = true;
  /** The recording's own order takes the types in turn. */
  #nextRow = 0;
  readonly #redraw = oncePerFrame(() => {
    byId("live-calls").replaceChildren(...(this.#log ? callsView(this.#log, String) : []));
  });

  constructor() {
    byId("species").append(...builtInSpecies().map(({ name }) => html("option", { value: name }, name)));
    byId("endpoint").addEventListener("input", () => {
      this.#isStale = true;
    });
    byId("live").addEventListener("submit", (event) => {
      event.preventDefault();
      const isTour = event.submitter?.id === "run-tour";
      if (!this.#running) void this.#run(isTour);
    });
    byId("stop").addEventListener("click", () => this.#running?.abort());
  }

  async #run(isTour: boolean): Promise<void> {
    const running = new AbortController();
    this.#setRunning(running);
    setText("live-error", "");
    setText("live-status", "Running…");
    let status = "";
    try {
      const own = { type: "your_task", text: byId("text").value.trim() };
      if (!isTour && !own.text) throw new Error("Write a task first.");
      const colony = await this.#connect();
      const tasks = isTour
        ? Array.from({ length: BATCH }, () => ROWS[this.#nextRow++ % ROWS.length] as Row)
        : [own];
      for (const task of tasks) await this.#runTask(colony, task, running.signal);
      const { calls, tokens } = (await colony.status()).spent;
      status = `Done. Calls so far: ${calls}. Tokens: ${tokens}.`;
    } catch (error) {
      if (running.signal.aborted) status = "Stopped.";
      else setText("live-error", messageOf(error));
    }
    setText("live-status", status);
    this.#setRunning(undefined);
  }

  async #runTask(colony: Colony, { type, text, expected }: Task, signal: AbortSignal): Promise<void> {
    const log = new TaskLog(type, text);
    this.#log = log;
    log.result = await colony.run(text, { type, expected, species: byId("species").value || null, signal });
    this.#redraw();
    const { answer, stopped } = log.result;
    if (answer === null && stopped) throw new Error(stopped.message);
    if (stopped) setText("live-error", stopped.message);
    if (expected !== undefined) await drawTrails(colony);
  }

  async #connect(): Promise<Colony> {
    if (this.#colony && !this.#isStale) return this.#colony;
    const key = byId("key").value.trim();
    const url = completionsUrl(byId("address").value.trim(), key);
    const names = byId("models").value.match(/[^\s,]+/g);
    if (!names) throw new Error("Name at least one model.");
    const model = (name: string): Model =>
      new Model(this.#logged(endpointModel(url, key, name)), { maxTokens: MAX_TOKENS });
    const old = this.#colony;
    this.#colony = new Colony({
      models: Object.fromEntries(names.map((name) => [name, model(name)])),
      taskBudget: { calls: CALLS_A_TASK, deadlineMs: 300_000 },
    });
    this.#isStale = false;
    byId("live-trails").replaceChildren();
    await old?.close();
    return this.#colony;
  }

  #logged(model: ModelFunction): ModelFunction {
    const begin = (request: Parameters<ModelFunction>[0]) => (this.#log as TaskLog).begin(request);
    const redraw = this.#redraw;
    return async function* (request, context) {
      const call = begin(request);
      redraw();
      try {
        for await (const piece of model(request, context) as AsyncIterable<string | object>) {
          if (typeof piece === "string") call.text += piece;
          yield piece;
        }
        call.state = "done";
      } finally {
        if (call.state !== "done") call.state = "failed";
        redraw();
      }
    };
  }

  #setRunning(running: AbortController | undefined): void {
    this.#running = running;
    for (const id of ["run-own", "run-tour"]) setAvailable(id, !running);
    setAvailable("stop", Boolean(running));
  }
}

/** The trails from each type to each species that has been scored. */
async function drawTrails(colony: Colony): Promise<void> {
  const [{ meta }, fossils] = await Promise.all([colony.trails(), colony.fossils()]);
  const distinct = (names: string[]): string[] => [...new Set(names)].sort();
  const types = distinct(fossils.map(({ type }) => type));
  const rows = distinct(fossils.map(({ species }) => species)).map((name) => ({
    name,
    cells: types.map((type) => {
      const isTried = fossils.some((fossil) => fossil.type === type && fossil.species === name);
      return { value: isTried ? (meta[type]?.[name] ?? null) : null };
    }),
  }));
  const label = "Expected quality on your endpoint";
  const map = heatMap({ label, columns: types.map(nameOf), rows });
  byId("live-trails").replaceChildren(html("h3", {}, label), map);
}
