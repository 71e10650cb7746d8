// Plays the replay, under the page's controls.

import { nameOf } from "./calls.js";
import { byId, oncePerFrame, setText } from "./page.js";
import { drawReplay } from "./panels.js";
import { MODELS } from "./recording.js";
import { Replay, type Settings, sleep } from "./replay.js";

function settings(): Settings {
  return {
    costWeight: byId("weight").valueAsNumber,
    allowsCascade: byId("cascade").checked,
    degraded: new Set(MODELS.filter((model) => byId(`degrade-${model}`).checked)),
    callMs: Number(document.querySelector<HTMLInputElement>("[name=speed]:checked")?.value),
  };
}

export class Player {
  #replay: Replay;
  #isPlaying = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  /** Presses of Step that are still to be served. */
  #steps = 0;
  /** The replay whose tasks are being run. */
  #running: Replay | undefined;
  readonly #redraw = oncePerFrame(() => this.#draw());

  constructor(
    seed: number,
    private readonly fail: (error: unknown) => void,
  ) {
    this.#replay = new Replay(seed, settings, this.#redraw);
    this.#on("play", "click", () => {
      this.#isPlaying = !this.#isPlaying;
    });
    this.#on("step", "click", () => {
      this.#isPlaying = false;
      this.#steps++;
    });
    this.#on("restart", "click", () => this.#restart());
    this.#on("kill", "click", () => this.#replay.killQueen().catch(fail));
    this.#on("weight", "input", () => {});
    this.#on("weight", "change", () => this.#replay.mark(`cost weight ${settings().costWeight}`));
    this.#on("cascade", "change", () =>
      this.#replay.mark(`cascade ${byId("cascade").checked ? "on" : "off"}`),
    );
    for (const model of MODELS) {
      const box = byId(`degrade-${model}`);
      this.#on(box.id, "change", () =>
        this.#replay.mark(`${nameOf(model)} ${box.checked ? "degraded" : "restored"}`),
      );
    }
    setInterval(() => this.#replay.queenlessSince !== undefined && this.#redraw(), 250);
    this.#run().catch(fail);
  }

  #on(id: string, event: string, act: () => void): void {
    byId(id).addEventListener(event, () => {
      act();
      this.#run().catch(this.fail);
    });
  }

  #restart(): void {
    const old = this.#replay;
    this.#replay = new Replay(old.seed + 1, settings, this.#redraw);
    this.#steps = 0;
    // One that is running is closed when its task ends.
    if (old !== this.#running) old.close().catch(this.fail);
  }

  async #run(): Promise<void> {
    const replay = this.#replay;
    this.#redraw();
    if (this.#running === replay) return;
    this.#running = replay;
    // An idle colony does not miss its queen, so it is given a task even while paused.
    const isWanted = (): boolean => this.#isPlaying || this.#steps > 0 || replay.queenlessSince !== undefined;
    while (replay === this.#replay && isWanted()) {
      this.#steps = Math.max(this.#steps - 1, 0);
      await replay.step();
      await sleep(this.#isPlaying ? 2 * settings().callMs : 0);
    }
    if (replay === this.#replay) this.#running = undefined;
    else await replay.close();
    this.#redraw();
  }

  #draw(): void {
    const { costWeight, degraded } = settings();
    setText("play", this.#isPlaying ? "Pause" : "Play");
    setText("weight-value", costWeight.toFixed(2));
    byId("simulated").hidden = degraded.size === 0;
    document.body.dataset.state = this.#running ? "running" : "paused";
    drawReplay(this.#replay, settings());
  }
}
