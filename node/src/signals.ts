import type { Job } from "./job.js";

/** Cancels tasks when their signal aborts, with one listener on a signal however many tasks share it. */
export class Signals {
  readonly #jobs = new Map<AbortSignal, Set<Job>>();

  constructor(private readonly cancel: (job: Job) => void) {}

  watch(job: Job, signal: AbortSignal): void {
    const jobs = this.#jobs.get(signal)?.add(job);
    if (jobs) return;
    this.#jobs.set(signal, new Set([job]));
    signal.addEventListener("abort", this);
  }

  forget(job: Job, signal: AbortSignal): void {
    const jobs = this.#jobs.get(signal);
    if (!jobs?.delete(job) || jobs.size > 0) return;
    this.#jobs.delete(signal);
    signal.removeEventListener("abort", this);
  }

  handleEvent(event: Event): void {
    for (const job of this.#jobs.get(event.target as AbortSignal) ?? []) this.cancel(job);
  }
}
