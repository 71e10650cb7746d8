// Reads the batches of outputs that `bindings/src/js/frame.rs` writes.

import { rename } from "./convert.js";
import { respell } from "./errors.js";
import type * as core from "./generated/types.js";

/** What a frame can say. A task is named by its serial. */
export interface Reader {
  call(task: number, work: number, request: core.Request): void;
  check(task: number, work: number, answer: string): void;
  tool(task: number, work: number, call: core.ToolCall): void;
  abort(work: number): void;
  chunk(task: number, text: string): void;
  discard(task: number): void;
  answered(task: number, outcome: core.Outcome): void;
  done(task: number, outcome: core.Outcome): void;
  event(event: core.Event): void;
}

type Span = [start: number, end: number];
type CallRow = [string, string, number, number, number, number, number, number, core.FailureKind | null];
type CandidateRow = [string, number, number, number, number, number];
type OutcomeRow = [
  id: string,
  type: string,
  answer: Span | null,
  stopped: core.ErrorInfo | null,
  species: string,
  swarm: string,
  model: string | null,
  verdict: [number | null, core.Scorer | null, (number | null)[], string[]],
  spend: [number, number, number, number],
  estimated: boolean,
  latencyMs: number,
  calls: CallRow[],
  why: [string, core.Reason, number, CandidateRow[]],
];
type Row =
  | [0, number, number, string, string, Span, Span, number, number | null, number, boolean]
  | [1, number, number, Span]
  | [2, number, number, core.ToolCall]
  | [3, number]
  | [4, number, string]
  | [5, number]
  | [6, number, OutcomeRow]
  | [7, number, OutcomeRow]
  | [8, core.Event]
  | [9, number, number, unknown];

/** Tells `reader` all that is in `frame`, and returns the colony's next deadline. */
export function readFrame(frame: string, reader: Reader): number | null {
  const start = frame.indexOf("\0") + 1;
  const rows: [number | null, ...Row[]] = JSON.parse(frame.slice(0, start - 1));
  const text = (span: Span): string => frame.slice(start + span[0], start + span[1]);
  for (let index = 1; index < rows.length; index++) {
    const row = rows[index] as Row;
    switch (row[0]) {
      case 0:
        reader.call(row[1], row[2], {
          model: row[3],
          role: row[4],
          system: text(row[5]),
          messages: [{ role: "user", content: text(row[6]) }],
          maxTokens: row[7],
          temperature: row[8],
          seed: row[9],
          tools: [],
          output: null,
          stream: row[10],
        });
        break;
      case 1:
        reader.check(row[1], row[2], text(row[3]));
        break;
      case 2:
        reader.tool(row[1], row[2], row[3]);
        break;
      case 3:
        reader.abort(row[1]);
        break;
      case 4:
        reader.chunk(row[1], row[2]);
        break;
      case 5:
        reader.discard(row[1]);
        break;
      case 6:
        reader.answered(row[1], outcome(row[2], text));
        break;
      case 7:
        reader.done(row[1], outcome(row[2], text));
        break;
      case 8:
        reader.event(row[1]);
        break;
      case 9:
        reader.call(row[1], row[2], rename(row[3], "Request"));
    }
  }
  return rows[0];
}

function outcome(row: OutcomeRow, text: (span: Span) => string): core.Outcome {
  const { 2: answer, 3: stopped, 7: verdict, 8: spend, 12: why } = row;
  return {
    id: row[0],
    type: row[1],
    answer: answer && text(answer),
    stopped: stopped && { code: stopped.code, message: respell(stopped.message) },
    species: row[4],
    swarm: row[5],
    model: row[6],
    quality: verdict[0],
    scoredBy: verdict[1],
    judges: verdict[2],
    traits: verdict[3],
    calls: spend[0],
    inputTokens: spend[1],
    outputTokens: spend[2],
    cost: spend[3],
    estimated: row[9],
    latencyMs: row[10],
    callLog: row[11].map(callRecord),
    why: { chosen: why[0], reason: why[1], probability: why[2], candidates: why[3].map(candidate) },
  };
}

function callRecord(row: CallRow): core.CallRecord {
  const flags = row[7];
  return {
    role: row[0],
    model: row[1],
    inputTokens: row[2],
    cachedTokens: row[3],
    outputTokens: row[4],
    cost: row[5],
    latencyMs: row[6],
    estimated: (flags & 1) > 0,
    shadow: (flags & 2) > 0,
    standIn: (flags & 4) > 0,
    shared: (flags & 8) > 0,
    failure: row[8],
  };
}

function candidate(row: CandidateRow): core.Candidate {
  return { arm: row[0], quality: row[1], uncertainty: row[2], cost: row[3], trials: row[4], score: row[5] };
}
