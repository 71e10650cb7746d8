// What `holobiont/src/viz` sends.

/** Sums over some tasks. */
export type Tally = [tasks: number, scored: number, quality: number, squares: number, cost: number];

/** A stretch of `width` tasks. */
export interface Bin {
  cells: [type: number, swarm: number, tally: Tally][];
  nomadic: number;
  traits: Record<string, number>;
  marks: Record<string, number>;
}

/** Row → column → τ at each moment. */
export type Scale = Record<string, Record<string, (number | null)[]>>;

export interface Logged {
  at: number;
  kind: string;
  payload: Record<string, string | number | boolean | null | undefined>;
}

export interface Report {
  policy: "adaptive" | "paper" | null;
  priced: boolean | null;
  total: Tally;
  failed: number;
  calls: number;
  tokens: number;
  swarms: string[];
  types: { name: string; winner: number | null; swarms: [swarm: number, tally: Tally][] }[];
  /** How many of the types the bins tell apart. */
  charted: number;
  width: number;
  bins: Bin[];
  trails: { at: number[]; meta: Scale; app: Scale; agent: Scale };
  log: Logged[];
  reigns: [from: number, queen: string | null][];
}

export type Row = [
  id: string,
  type: string,
  swarm: string,
  quality: number | null,
  cost: number,
  calls: number,
  failed: boolean,
  snippet: string,
];

export interface ToolCall {
  name: string;
  arguments: string;
}

export interface Call {
  role: string;
  model: string;
  input_tokens: number;
  output_tokens: number;
  cost: number;
  latency_ms: number;
  estimated: boolean;
  shadow: boolean;
  stand_in: boolean;
  shared: boolean;
  failure: string | null;
  said?: {
    system: string;
    messages: { role: string; content: string; tool_calls?: ToolCall[] }[];
    reply: string | null;
    tool_calls?: ToolCall[];
    stop: string | null;
    failure?: string;
  } | null;
}

export interface Candidate {
  arm: string;
  quality: number;
  uncertainty: number;
  cost: number;
  trials: number;
}

/** What cards, memory and a persona had to do with an answer. */
export interface Grounding {
  action: "answered" | "declined" | "context" | "none";
  /** `null` if there are no cards. */
  state: string | null;
  card: string | null;
  confidence: number;
  cards: string[];
  memories: { id: string }[];
  support: "anchored" | "partial" | "unverified" | null;
  warnings: string[];
  persona: string | null;
  corrected: boolean;
}

/** A task of a run, or a decision of the server, which has none of the optional fields. */
export interface Detail {
  type: string;
  typed_by: string | null;
  swarm: string;
  quality: number | null;
  scored_by: string | null;
  /** An error, or only its code. */
  stopped: { code: string; message: string } | string | null;
  cost: number;
  latency_ms: number;
  explanation: string;
  why: { chosen: string; probability: number; candidates: Candidate[] };
  /** In the order in which they ended. */
  call_log: Call[];
  text?: string | null;
  expected?: string | null;
  answer?: string | null;
  judges?: (number | null)[];
  traits?: string[];
  knowledge?: Grounding | null;
}
