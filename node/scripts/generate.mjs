// Writes src/generated/ from bindings/schema.json. With --check it fails on a difference instead.

import { readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const BANNER = "// Generated from bindings/schema.json by node/scripts/generate.mjs. Do not edit.\n";
const { definitions } = JSON.parse(
  readFileSync(new URL("../../bindings/schema.json", import.meta.url), "utf8"),
);
// Commands are built by hand in the package's methods, and are no part of its API.
const types = Object.entries(definitions).filter(([name]) => !name.endsWith("Command"));

const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
const branches = (schema) => [schema.allOf, schema.anyOf, schema.oneOf, schema.items].flat().filter(Boolean);

const fields = new Set();
JSON.stringify(types, (key, value) => {
  if (key === "properties") for (const field of Object.keys(value)) fields.add(field);
  return value;
});

/** The schema in TypeScript's conventions, and in a form that gives each type one declaration. */
function restyle(schema) {
  if (Array.isArray(schema)) return schema.map(restyle);
  if (schema === true) return { tsType: "unknown" };
  if (typeof schema !== "object") return schema;
  const { default: fallback, ...styled } = schema;
  for (const key of ["allOf", "anyOf", "oneOf", "items", "additionalProperties"]) {
    if (key in schema) styled[key] = restyle(schema[key]);
  }
  if (schema.properties) {
    styled.properties = Object.fromEntries(
      Object.entries(schema.properties).map(([name, field]) => [camel(name), restyle(field)]),
    );
    styled.required = schema.required?.map(camel) ?? [];
  }
  const isWorthStating = fallback && typeof fallback !== "object";
  const description = [schema.description, isWorthStating && `@default ${JSON.stringify(fallback)}`]
    .filter(Boolean)
    .join("\n")
    .replace(/\w+_\w+(?=`)/g, (name) => (fields.has(name) ? camel(name) : name));
  const reference = schema.$ref ?? (schema.allOf?.length === 1 && schema.allOf[0].$ref);
  if (reference) return { description, tsType: reference.split("/").pop() };
  const isAnything = !schema.type && !schema.enum && !("const" in schema) && branches(schema).length === 0;
  return isAnything ? { description, tsType: "unknown" } : { ...styled, description };
}

/** Where a value has fields to rename: a type's name, its fields, `{"*": values}` for a map, or 0. */
function shape(schema) {
  if (typeof schema !== "object") return 0;
  if (schema.$ref) {
    const name = schema.$ref.split("/").pop();
    const hasFields = definitions[name].properties || shape(definitions[name]);
    return hasFields ? name : 0;
  }
  if (schema.properties) return mapValues(schema.properties, shape);
  const values = shape(schema.additionalProperties);
  if (values) return { "*": values };
  const options = branches(schema).map(shape).filter(Boolean);
  if (options.length < 2) return options[0] ?? 0;
  const expand = (option) => (typeof option === "string" ? expand(shape(definitions[option])) : option);
  return Object.assign({}, ...options.map(expand));
}

const declarations = [];
for (const [name, schema] of types) {
  const options = {
    bannerComment: "",
    additionalProperties: false,
    ignoreMinAndMaxItems: true,
    format: true,
  };
  declarations.push(await compile({ ...restyle(schema), title: name }, name, options));
}
const shaped = types.map(([name, schema]) => [name, shape(schema)]).filter(([, its]) => its);
const files = {
  "types.ts": declarations.join("\n"),
  "shapes.ts": [
    "export const shapes = {",
    ...shaped.map(([name, its]) => `  ${name}: ${JSON.stringify(its)},`),
    "};\n",
  ].join("\n"),
};

for (const [name, body] of Object.entries(files)) {
  const [file, text] = [new URL(`../src/generated/${name}`, import.meta.url), `${BANNER}\n${body}`];
  if (!process.argv.includes("--check")) {
    writeFileSync(file, text);
  } else if (readFileSync(file, "utf8") !== text) {
    console.error(`node/src/generated/${name} is out of date: run \`npm run generate\``);
    process.exitCode = 1;
  }
}
