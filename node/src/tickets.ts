// The tasks that the core has been given, by the numbers under which it knows them.

import type { Job } from "./job.js";

/** An array, since a map that fills and empties this often keeps its garbage alive. */
export class Tickets {
  /** How many tasks are running. */
  size = 0;
  readonly #jobs: (Job | undefined)[] = [];
  readonly #vacant: number[] = [];

  issue(job: Job): number {
    job.ticket = this.#vacant.pop() ?? this.#jobs.length;
    this.#jobs[job.ticket] = job;
    this.size++;
    return job.ticket;
  }

  get(ticket: number): Job | undefined {
    return this.#jobs[ticket];
  }

  running(): Job[] {
    return this.#jobs.filter((job) => job !== undefined);
  }

  /** The task has ended for its caller. The core may still speak of it. */
  giveUp(ticket: number): void {
    if (this.#jobs[ticket]) this.size--;
    this.#jobs[ticket] = undefined;
  }

  /** The core has said its last of it. */
  retire(ticket: number): void {
    this.#vacant.push(ticket);
  }
}
