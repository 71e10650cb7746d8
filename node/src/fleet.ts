// Waiting for a fleet's store. The addon's own thread talks to it, so the event loop never does.

import { type ColonyHandle, native, type Receipt } from "./engine.js";

/** A store nearby answers in about a millisecond, and one that is down in seconds. */
const LONGEST_NAP_MS = 50;

export async function arrival(receipt: Receipt | null | undefined): Promise<void> {
  for (let nap = 1; receipt && !native(() => receipt.poll()); nap = Math.min(nap * 1.5, LONGEST_NAP_MS)) {
    await new Promise((resume) => setTimeout(resume, nap));
  }
}

const replicas = new Set<ColonyHandle>();

function leaveAll(): void {
  for (const handle of replicas) {
    try {
      handle.flush();
    } catch {
      // Whoever needs to know of a failure closes the colony first.
    }
  }
}

/** A replica that was never closed leaves its fleet when the process exits, so that its budget is given back. */
export function leaveAtExit(handle: ColonyHandle, isOpen: boolean): void {
  if (isOpen) replicas.add(handle);
  else replicas.delete(handle);
  process.off("exit", leaveAll);
  if (replicas.size > 0) process.on("exit", leaveAll);
}
