// Draws a replay: its trails, its running task, its scores and its queen.

import { html, percent, withShare } from "../../../holobiont/web/charts/dom.js";
import { type Cell, heatMap } from "../../../holobiont/web/charts/heatmap.js";
import { lineChart, type Series, swatch } from "../../../holobiont/web/charts/lines.js";
import { callsView, nameOf } from "./calls.js";
import { byId, setAvailable, setText } from "./page.js";
import { TYPES } from "./recording.js";
import { armsOf, type Replay, type Settings, type Trail } from "./replay.js";
import { type Contender, merit, type Score, WINDOW } from "./scores.js";

/** Four missed heartbeats of five seconds. */
const INTERREGNUM_S = 20;

interface Entry {
  key: Contender;
  name: string;
  stroke: Series["stroke"];
}

export function drawReplay(replay: Replay, settings: Settings): void {
  const arms = armsOf(settings);
  setText("count", String(replay.scores.tasks));
  setText("seed", String(replay.seed));
  const rows = TYPES.map((type) => ({
    name: nameOf(type),
    cells: arms.map((arm) => cellOf(replay.trails.get(type), arm)),
  }));
  byId("trails").replaceChildren(heatMap({ label: "Expected quality", columns: arms.map(nameOf), rows }));
  drawTask(replay);
  drawScores(replay, settings.costWeight);
  drawQueen(replay);
}

function cellOf(trail: Trail | undefined, arm: string): Cell {
  const candidate = trail?.candidates.find((each) => each.arm === arm);
  if (!trail || !candidate) return { value: null };
  const traffic = trail.recent.filter((each) => each === arm).length / trail.recent.length;
  if (candidate.trials === 0 && traffic === 0) return { value: null };
  // Until its first outcome, an arm's cost is only a guess from its token limit.
  const note = candidate.trials > 0 ? `cost ${Math.round(candidate.cost)}` : "";
  return { value: candidate.quality, note, traffic };
}

function drawTask({ log, queenlessSince }: Replay): void {
  const note = (text: string): HTMLElement => html("p", { class: "empty" }, text);
  const parts = log ? callsView(log) : [note("Press Play or Step to give the colony a task.")];
  if (queenlessSince !== undefined && log?.stages.length === 0) {
    parts.push(note("This task waits: only a queen can start it."));
  }
  byId("calls").replaceChildren(...parts);
}

function drawScores({ scores, marks }: Replay, costWeight: number): void {
  const [fixed, latest] = [scores.bestFixed(costWeight), scores.history.at(-1)];
  const entries: Entry[] = [
    { key: "colony", name: "The colony", stroke: 1 },
    { key: fixed, name: latest ? `Best fixed model: ${nameOf(fixed)}` : "Best fixed model", stroke: 2 },
    { key: "paper", name: "The paper’s rule", stroke: 3 },
  ];
  const whole = (value: number): string => String(Math.round(value));
  const rows = entries.map(({ key, name, stroke }) => {
    const score = latest?.[key];
    const figures = score
      ? [percent(score.quality), whole(score.cost), merit(score, costWeight).toFixed(2)]
      : ["–", "–", "–"];
    const head = html("th", { scope: "row" }, swatch(stroke), name);
    return html("tr", {}, head, ...figures.map((figure) => html("td", {}, figure)));
  });
  byId("scores").replaceChildren(...rows);

  const from = scores.tasks - scores.history.length + 1;
  const chart = (field: keyof Score, title: string, format: typeof whole, top?: number): HTMLElement => {
    const series = entries.map(({ key, stroke }) => ({
      stroke,
      values: scores.history.map((round) => round[key][field]),
    }));
    const description = `${title} over time. The table above has the latest figures.`;
    const to = Math.max(scores.tasks, WINDOW);
    return lineChart({ title, description, series, from, to, unit: "task", top, format, marks });
  };
  byId("charts").replaceChildren(
    chart("quality", "Right answers", percent, 1),
    chart("cost", "Cost of a task", whole, latest ? undefined : 200),
  );
}

function drawQueen({ queenlessSince, succession }: Replay): void {
  const isDead = queenlessSince !== undefined;
  const seconds = isDead ? (performance.now() - queenlessSince) / 1000 : 0;
  document.body.classList.toggle("queenless", isDead);
  setAvailable("kill", !isDead);
  withShare(byId("interregnum"), Math.min(seconds / INTERREGNUM_S, 1));
  setText("waited", `${Math.floor(seconds)} s of about ${INTERREGNUM_S}`);
  const reign = succession
    ? `${nameOf(succession.heir)} took over after ${Math.round(succession.seconds)} s. The trails are intact.`
    : "She starts each task and files what it taught.";
  setText("queen", isDead ? "Interregnum. After four missed heartbeats, the colony elects an heir." : reign);
}
