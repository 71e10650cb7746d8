/** No timer outlives its colony's work for longer than this. */
const LONGEST_WAIT_MS = 1000;

/**
 * Rings at a deadline, and keeps the process alive only while it is set. Starting a timer costs as much
 * as a call does, so in Node one timer serves many tasks in a row.
 */
export class Alarm {
  #deadline: number | null = null;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #firesAt = 0;

  constructor(private readonly ring: () => void) {}

  set(deadline: number | null): void {
    const wasSet = this.#deadline !== null;
    this.#deadline = deadline;
    if (deadline === null) {
      if (this.#timer?.unref) this.#timer.unref();
      else this.#stop();
    } else if (this.#timer === undefined || deadline < this.#firesAt) {
      this.#start(deadline);
    } else if (!wasSet) {
      this.#timer.ref();
    }
  }

  #start(deadline: number): void {
    this.#stop();
    const now = Date.now();
    this.#firesAt = Math.min(deadline, now + LONGEST_WAIT_MS);
    this.#timer = setTimeout(() => this.#fire(), Math.max(this.#firesAt - now, 0));
  }

  #stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #fire(): void {
    this.#timer = undefined;
    if (this.#deadline === null) return;
    if (this.#deadline > this.#firesAt) this.#start(this.#deadline);
    else this.ring();
  }
}
