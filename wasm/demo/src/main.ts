import moduleUrl from "holobiont/holobiont.wasm";
import { init } from "holobiont/wasm";
import { Live } from "./live.js";
import { byId, messageOf, setText } from "./page.js";
import { Player } from "./player.js";

function fail(error: unknown): void {
  setText("failure", `The demo has stopped: ${messageOf(error)}`);
}

/** `?seed=N` repeats a run. Otherwise each visit is another. */
function seed(): number {
  const given = new URLSearchParams(location.search).get("seed") ?? "";
  return /^\d{1,9}$/.test(given) ? Number(given) : Math.floor(Math.random() * 1000);
}

try {
  await init(new URL(moduleUrl, import.meta.url));
  new Player(seed(), fail);
  new Live();
  byId("main").inert = false;
} catch (error) {
  fail(error);
}
