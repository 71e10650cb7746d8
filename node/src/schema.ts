// Schemas of outputs and of tools' arguments: JSON Schema, or any library's by https://standardschema.dev.

import { expect } from "./convert.js";
import { HolobiontError, messageOf } from "./errors.js";
import type { Awaitable } from "./model.js";

type PathStep = PropertyKey | { readonly key: PropertyKey };

interface Issue {
  readonly message: string;
  readonly path?: readonly PathStep[] | undefined;
}

/** A schema of zod 4.2 or later, or of another library that can also give its JSON Schema. */
export interface StandardSchema<T> {
  readonly "~standard": {
    readonly validate: (
      value: unknown,
    ) => Awaitable<
      { readonly value: T; readonly issues?: undefined } | { readonly issues: readonly Issue[] }
    >;
    readonly jsonSchema?: { readonly input: (options: { target: "draft-07" }) => Record<string, unknown> };
  };
}

export type JsonSchema = Record<string, unknown> & { "~standard"?: never };
export type Schema<T> = StandardSchema<T> | JsonSchema;

const converted = new WeakMap<object, unknown>();

/** What a model is shown: the schema of what it must write, before any transform. */
export function jsonSchema(schema: Schema<unknown>, name: string): unknown {
  const standard = schema["~standard"];
  if (!standard) {
    expect(schema, "object", name, "invalid_task");
    return schema;
  }
  if (!converted.has(schema)) {
    try {
      if (!standard.jsonSchema)
        throw new Error("its library gives none; use zod 4.2 or later, or a JSON Schema");
      const { $schema: _, ...json } = standard.jsonSchema.input({ target: "draft-07" });
      converted.set(schema, json);
    } catch (cause) {
      throw new HolobiontError("invalid_task", `\`${name}\` has no JSON Schema: ${messageOf(cause)}`, {
        cause,
      });
    }
  }
  return converted.get(schema);
}

/** The value in `json`. It throws if the schema's library refuses it. */
export async function parse(schema: Schema<unknown> | undefined, json: string): Promise<unknown> {
  const value: unknown = JSON.parse(json);
  const verdict = await schema?.["~standard"]?.validate(value);
  if (!verdict?.issues) return verdict ? verdict.value : value;
  const step = (step: PathStep): string => `.${String(typeof step === "object" ? step.key : step)}`;
  const describe = ({ path = [], message }: Issue): string => `$${path.map(step).join("")}: ${message}`;
  throw new Error(verdict.issues.slice(0, 5).map(describe).join("; "));
}
