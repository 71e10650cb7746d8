// The loop around the core: once per microtask turn, the inputs so far go in and the outputs come out.

import { Alarm } from "./alarm.js";
import { type ColonyHandle, Input, native } from "./engine.js";
import { HolobiontError, translate } from "./errors.js";
import { arrival, leaveAtExit } from "./fleet.js";
import { Frames, type Reader } from "./frame.js";
import type * as core from "./generated/types.js";
import { Inputs } from "./inputs.js";
import type { Job } from "./job.js";
import type { ModelFunction } from "./model.js";
import type { Remote } from "./remote.js";
import { Signals } from "./signals.js";
import type { Functions, Submission } from "./task.js";
import { Tickets } from "./tickets.js";
import { CheckRun, FunctionRun, ModelCall, type Sink, ToolRun, type Work } from "./work.js";

const NOW = Promise.resolve();
/** The low bits of a work's id are its place among the open ones. */
const PLACE = 2 ** 28 - 1;

/** Something to do once the colony has caught up with its store, and whom to tell once that is saved. */
interface Action {
  act(): void;
  saved?(): void;
  failed(error: HolobiontError): void;
}

export class Driver implements Reader, Sink {
  readonly listeners = new Set<(event: core.Event) => void>();
  /** Tasks that wait for a round with the store. */
  readonly #unsubmitted = new Set<Job>();
  readonly #submitted = new Tickets();
  /** By place. A map that fills and empties this often keeps its garbage alive. */
  readonly #work: (Work | undefined)[] = [];
  readonly #inputs = new Inputs();
  readonly #signals = new Signals((job) => this.cancel(job));
  readonly #warnedOf = new Set<string>();
  #actions: Action[] = [];
  #isScheduled = false;
  /** The task in whose async context a drain is running. Its callbacks can start there, without waking it. */
  #host: Job | undefined;
  /** Whether more than chunks came in since the last round with the store. */
  #needsStore = false;
  #rounds: Promise<void> | undefined;
  readonly #alarm = new Alarm(() => this.#tell(Input.Tick, 0));
  readonly #frames: Frames;
  readonly #isReplica: boolean;

  constructor(
    readonly handle: ColonyHandle,
    instance: number,
    readonly models: Map<string, ModelFunction>,
    readonly functions: Functions,
    private readonly remote: Remote | undefined,
  ) {
    const replica = handle.replica?.();
    this.#frames = new Frames(handle, replica ?? instance);
    this.#isReplica = replica != null;
    if (this.#isReplica) leaveAtExit(handle, true);
  }

  submit(job: Job, submission: Submission): void {
    if (job.options.signal) this.#signals.watch(job, job.options.signal);
    if (this.remote) {
      this.#unsubmitted.add(job);
      this.#enqueue({
        act: () => this.#submit(job, submission),
        failed: (error) => job.ticket === undefined && this.#end(job, error),
      });
    } else {
      this.#submit(job, submission);
      this.#schedule(job);
    }
  }

  #submit(job: Job, submission: Submission): void {
    if (job.hasEnded) return;
    if (this.remote) this.#unsubmitted.delete(job);
    this.#inputs.addTask(this.#submitted.issue(job), job.text, submission);
    if (this.remote || this.#inputs.isFull) this.#crossQuietly();
  }

  cancel(job: Job): void {
    if (job.hasEnded) return;
    if (job.ticket === undefined) this.#end(job, cancelled(job.options.signal));
    else this.#tell(Input.Cancel, job.ticket);
  }

  /** Does `act` on the current state, and resolves once what it changed is saved. */
  perform<T>(act: (handle: ColonyHandle, now: number) => T): Promise<T> {
    this.#crossQuietly();
    if (this.#isReplica) return this.#performInFleet(act);
    return new Promise((resolve, failed) => {
      let value: T;
      const action = {
        act: (): void => {
          try {
            value = act(this.handle, Date.now());
          } catch (thrown) {
            failed(translate(thrown));
          }
        },
        saved: (): void => resolve(value),
        failed,
      };
      if (this.remote) return this.#enqueue(action);
      action.act();
      action.saved();
      this.#schedule();
    });
  }

  async #performInFleet<T>(act: (handle: ColonyHandle, now: number) => T): Promise<T> {
    const ready = native(() => this.handle.receipt?.("ready"));
    if (ready) await arrival(ready);
    this.#schedule();
    const [value, changed] = native(
      () => [act(this.handle, Date.now()), this.handle.receipt?.("changed")] as const,
    );
    await arrival(changed);
    return value;
  }

  /** Saves what is unsaved: it compacts the state file, or leaves the fleet. */
  async flush(): Promise<void> {
    if (this.#isReplica) await arrival(native(() => this.handle.receipt?.("left")));
    else native(() => this.handle.flush());
  }

  /** Resolves once the tasks that are running now have ended, and all is saved. */
  async settled(): Promise<void> {
    await Promise.all([...this.#unsubmitted, ...this.#submitted.running()].map((job) => job.ended()));
    await this.perform(() => this.remote || this.#drain());
    if (this.#isReplica) await arrival(native(() => this.handle.receipt?.("stored")));
    await this.#rounds;
  }

  /** Nothing may be asked of it after this. */
  async free(): Promise<void> {
    await this.#rounds;
    this.#isScheduled = false;
    if (this.#isReplica) leaveAtExit(this.handle, false);
    this.handle.free();
  }

  report(work: Work, kind: Input, text: string, details: string): void {
    try {
      this.#inputs.add(kind, work.id, text, details);
      // An input waits for the next drain, unless a store must hear of it or the core may refuse its details.
      if (this.remote || details || this.#inputs.isFull) this.#cross();
    } catch (thrown) {
      const error = translate(thrown);
      if (error.code !== "internal") throw error;
      this.#abandon(error);
    }
    if (kind !== Input.Chunk) {
      work.isOpen = false;
      this.#close(work.id);
      this.#needsStore = true;
    }
    this.#schedule(work.job);
  }

  warn(model: string, message: string): void {
    if (this.#warnedOf.has(model)) return;
    this.#warnedOf.add(model);
    const [name, words] = [model, message.slice(0, 500)].map((text) => JSON.stringify(text));
    console.warn(`holobiont: the function of the model ${name} failed with ${words}; see \`result.errors\``);
  }

  #tell(kind: Input, subject: number): void {
    this.#inputs.add(kind, subject, "", "");
    if (this.remote || this.#inputs.isFull) this.#crossQuietly();
    this.#needsStore = true;
    this.#schedule();
  }

  /** Gives the core the inputs so far. */
  #cross(): void {
    const { bytes, length } = this.#inputs;
    this.#inputs.clear();
    if (length > 0) this.handle.input(bytes, length);
  }

  #crossQuietly(): void {
    try {
      this.#cross();
    } catch {
      // Only a broken handle refuses these, and draining it tells every caller so.
    }
  }

  #enqueue(action: Action): void {
    this.#actions.push(action);
    this.#needsStore = true;
    this.#schedule();
  }

  #schedule(host?: Job): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    if (!this.remote) NOW.then(() => this.#flush(host));
    else this.#rounds = (this.#rounds ?? NOW).then(() => this.#round(this.remote as Remote));
  }

  #flush(host: Job | undefined): void {
    if (!this.#isScheduled) return;
    this.#host = host;
    try {
      this.#drain();
    } catch (thrown) {
      this.#abandon(translate(thrown));
    }
    this.#host = undefined;
    host?.startWork();
  }

  async #round(remote: Remote): Promise<void> {
    const onlyChunks = !this.#needsStore;
    let actions = this.#actions;
    this.#actions = [];
    this.#isScheduled = this.#needsStore = false;
    const act = (): void => {
      for (const action of actions) action.act();
    };
    const release = (): void => {
      this.#drain();
      for (const action of actions) action.saved?.();
      actions = [];
    };
    const fail = (error: HolobiontError): void => {
      if (error.code === "internal") this.#abandon(error);
      else this.#weather(error);
      for (const action of actions) action.failed(error);
    };
    try {
      await remote.round(this.handle, onlyChunks, act, release, fail);
    } catch (thrown) {
      fail(translate(thrown));
    }
  }

  /** The store failed, so no call may start. Work in flight goes on, and the tasks that have none end. */
  #weather(error: HolobiontError): void {
    this.#drain();
    const busy = new Set(this.#work.map((work) => work?.job));
    for (const job of this.#submitted.running()) {
      if (busy.has(job)) continue;
      // One that may have paid for an answer waits for its outcome, which the next round gives.
      if (job.hasWorked && !job.outage) job.outage = error;
      else this.#end(job, error);
      this.#tell(Input.Cancel, job.ticket as number);
    }
    if (this.#submitted.size === 0) this.#alarm.set(null);
  }

  #drain(): void {
    if (!this.remote) this.#isScheduled = false;
    let deadline: number | null | undefined;
    while (deadline === undefined) {
      const { bytes, length } = this.#inputs;
      this.#inputs.clear();
      deadline = this.#frames.read(this.handle.drain(bytes, this.#frames.figures, length), this);
    }
    this.#alarm.set(this.#submitted.size > 0 ? deadline : null);
  }

  /** The state cannot be saved, or the handle is broken: no task may go on. */
  #abandon(error: HolobiontError): void {
    for (const job of this.#submitted.running()) {
      this.#end(job, error);
      this.#tell(Input.Cancel, job.ticket as number);
    }
    for (const work of this.#work) if (work) this.abort(work.id);
    this.#alarm.set(null);
  }

  #end(job: Job, ending: core.Outcome | HolobiontError): void {
    job.end(ending);
    if (job.ticket === undefined) this.#unsubmitted.delete(job);
    else this.#submitted.giveUp(job.ticket);
    if (job.options.signal) this.#signals.forget(job, job.options.signal);
  }

  #assign(work: Work): void {
    this.#work[work.id & PLACE] = work;
    work.job.assign(work, work.job === this.#host);
  }

  #close(id: number): Work | undefined {
    const work = this.#work[id & PLACE];
    if (work?.id !== id) return undefined;
    this.#work[id & PLACE] = undefined;
    return work;
  }

  call(task: number, work: number, request: core.Request): void {
    const job = this.#submitted.get(task);
    if (job)
      this.#assign(new ModelCall(work, job, this, this.models.get(request.model) as ModelFunction, request));
  }

  check(task: number, work: number, answer: string): void {
    const job = this.#submitted.get(task);
    if (job) this.#assign(new CheckRun(work, job, this, answer));
  }

  tool(task: number, work: number, call: core.ToolCall): void {
    const job = this.#submitted.get(task);
    if (job) this.#assign(new ToolRun(work, job, this, call));
  }

  function(task: number, work: number, call: core.FunctionCall): void {
    const job = this.#submitted.get(task);
    if (job) this.#assign(new FunctionRun(work, job, this, this.functions, call));
  }

  abort(work: number): void {
    this.#close(work)?.abort();
  }

  chunk(task: number, text: string): void {
    this.#submitted.get(task)?.watcher?.chunk?.(text);
  }

  discard(task: number): void {
    this.#submitted.get(task)?.watcher?.discard?.();
  }

  answered(task: number, outcome: core.Outcome): void {
    this.#submitted.get(task)?.watcher?.answered(outcome);
  }

  done(task: number, ending: core.Outcome | HolobiontError): void {
    const job = this.#submitted.get(task);
    if (job) this.#end(job, ending);
    this.#submitted.retire(task);
  }

  refused(task: number, message: string): void {
    this.done(task, translate(new Error(message)));
  }

  /** A listener that throws is an uncaught exception, as on an EventTarget, and harms no task. */
  event(event: core.Event): void {
    for (const listener of this.listeners) queueMicrotask(() => listener(event));
  }
}

/** The error of a task that was cancelled before it started. */
export function cancelled(signal: AbortSignal | undefined): HolobiontError {
  return new HolobiontError("cancelled", "the task was cancelled", { cause: signal?.reason });
}
