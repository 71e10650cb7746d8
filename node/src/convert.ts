// Between JavaScript's values and the core's JSON. Fields are renamed by the schema, so the keys of a
// user's own data, such as the names in a JSON Schema, stay as they are.

import { camelCase, HolobiontError } from "./errors.js";
import { shapes } from "./generated/shapes.js";
import type { Code } from "./generated/types.js";

export type TypeName = keyof typeof shapes;
type Shape = 0 | string | { [field: string]: Shape };
/** For each spelling of a field: its other spelling, and the shape of its value. */
type Fields = Map<string, [string, Shape]>;
type Path = (string | number)[];

/** A control character, a quote, a backslash or a surrogate. */
const NEEDS_ESCAPES = /[^ !#-[\]-\ud7ff\ue000-\uffff]/;
/** A longer text is quicker to escape than to test. */
const SHORT = 40;
/** Above the core's own limit, which gives the better message. This one stops a cycle. */
const DEEPEST = 100;

const tables = { toCore: new Map<Shape, Fields>(), fromCore: new Map<Shape, Fields>() };

function resolve(shape: Shape): Shape {
  return typeof shape === "string" ? resolve(shapes[shape as TypeName] as Shape) : shape;
}

function fieldsOf(shape: Shape, direction: keyof typeof tables): Fields {
  let fields = tables[direction].get(shape);
  if (!fields) {
    fields = new Map();
    for (const [name, inner] of Object.entries(resolve(shape))) {
      const other = direction === "toCore" ? name : camelCase(name);
      fields.set(name, [other, inner]).set(camelCase(name), [other, inner]);
    }
    tables[direction].set(shape, fields);
  }
  return fields;
}

export function kindOf(value: unknown): string {
  if (value === null || typeof value === "number") return String(value);
  return typeof value === "object" ? Object.prototype.toString.call(value).slice(8, -1) : typeof value;
}

/** Whether it is an object of fields, and no array, map, promise or the like. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && (value?.constructor === Object || kindOf(value) === "Object");
}

/** Refuses an argument of the wrong JavaScript type, which the engine would coerce or misreport. */
export function expect(
  value: unknown,
  type: "string" | "number" | "function" | "object",
  name: string,
  code: Code,
): void {
  if (type === "object" ? isRecord(value) : typeof value === type) return;
  const wanted = type === "object" ? "an object" : `a ${type}`;
  throw new HolobiontError(code, `\`${name}\` must be ${wanted}, not ${kindOf(value)}`);
}

/** `value` as the core's JSON. JSON.stringify would turn NaN into null, and so a budget into none. */
export function encode(value: unknown, shape: TypeName | 0, code: Code, path: Path = []): string {
  return write(value, shape, path, code);
}

/** The fields of `record` as the core's JSON, without the braces and without those that are `omitted`. */
export function encodeFields(
  record: object,
  shape: Shape,
  code: Code,
  omitted?: ReadonlySet<string>,
  path: Path = [],
): string {
  const fields = fieldsOf(shape, "toCore");
  let json = "";
  for (const key of Object.keys(record)) {
    const item = (record as Record<string, unknown>)[key];
    if (item === undefined || omitted?.has(key)) continue;
    const field = fields.get(key);
    path.push(key);
    const name = field ? `"${field[0]}"` : write(key, 0, path, code);
    json += `${json && ","}${name}:${write(item, (field ?? fields.get("*"))?.[1] ?? 0, path, code)}`;
    path.pop();
  }
  return json;
}

function write(value: unknown, shape: Shape, path: Path, code: Code): string {
  if (typeof value === "string")
    return value.length > SHORT || NEEDS_ESCAPES.test(value)
      ? JSON.stringify(value.toWellFormed())
      : `"${value}"`;
  if (value === null || typeof value === "boolean" || Number.isFinite(value)) return String(value);
  if (path.length > DEEPEST) throw refusal("limit_exceeded", path, "is nested too deeply, or holds itself");
  if (isRecord(value)) return `{${encodeFields(value, shape, code, undefined, path)}}`;
  if (Array.isArray(value) || ArrayBuffer.isView(value)) {
    let json = "";
    for (const [index, item] of (value as unknown[]).entries()) {
      path.push(index);
      json += `${json && ","}${write(item, shape, path, code)}`;
      path.pop();
    }
    return `[${json}]`;
  }
  if (value instanceof Date) return JSON.stringify(value);
  const problem = typeof value === "number" ? "must be a finite number, not" : "cannot be";
  throw refusal(code, path, `${problem} ${kindOf(value)}`);
}

function refusal(code: Code, path: Path, problem: string): HolobiontError {
  const place = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`)).join("");
  return new HolobiontError(code, `\`${place.replace(/^\./, "").slice(0, 200) || "the value"}\` ${problem}`);
}

/** One of the core's values, parsed already, with its fields in camel case. It may be changed in place. */
export function rename<T>(value: unknown, shape: Shape): T {
  if (shape === 0 || typeof value !== "object" || value === null) return value as T;
  if (Array.isArray(value)) return value.map((item) => rename(item, shape)) as T;
  const [fields, record] = [fieldsOf(shape, "fromCore"), value as Record<string, unknown>];
  const others = fields.get("*");
  // The keys of a map are a user's, and only on the object that has it is `__proto__` a key like any other.
  const renamed: Record<string, unknown> = others ? record : {};
  for (const key of Object.keys(record)) {
    const field = fields.get(key);
    const inner = (field ?? others)?.[1] ?? 0;
    renamed[field && !others ? field[0] : key] = inner === 0 ? record[key] : rename(record[key], inner);
  }
  return renamed as T;
}

export function decode<T>(json: string, shape: TypeName | 0 = 0): T {
  return rename(JSON.parse(json), shape);
}

/** A command that takes an argument. */
export function command(name: string, argument: unknown, shape: TypeName | 0 = 0): string {
  return `{"${name}":${encode(argument, shape, "invalid_value")}}`;
}
