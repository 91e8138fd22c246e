// Reads the JSON Schemas of an OpenAPI document.

const MOST_DEPTH = 8;
const PLACEHOLDERS = { string: "string", integer: 0, number: 0, boolean: false };
const FORMATS = {
  "date-time": "2030-01-31T08:15:00Z",
  uuid: "3f2b8c64-7a1f-4c57-9d43-0b9f6c1e3f5a",
};

/** Follows a reference, and looks past the null of an optional value. */
export function resolve(spec, schema = {}) {
  const { $ref, anyOf, ...own } = schema;
  if ($ref) return { ...resolve(spec, spec.components.schemas[$ref.split("/").at(-1)]), ...own };
  if (!anyOf) return schema;
  const nullable = anyOf.some(({ type }) => type === "null");
  return {
    ...resolve(
      spec,
      anyOf.find(({ type }) => type !== "null"),
    ),
    ...own,
    nullable,
  };
}

export const isFile = (schema) => Boolean(schema.contentMediaType) || schema.format === "binary";

export function typeOf(spec, given) {
  const schema = resolve(spec, given);
  const items = schema.items ?? schema.prefixItems?.[0];
  const name = isFile(schema)
    ? "file"
    : (schema.enum?.join(" | ") ??
      (items ? `[${typeOf(spec, items)}]` : (schema.format ?? schema.type ?? "any")));
  return schema.nullable ? `${name} | null` : name;
}

export function exampleOf(spec, given, depth = 0) {
  const schema = resolve(spec, given);
  const inner = (part) => exampleOf(spec, part, depth + 1);
  if (schema.examples) return schema.examples[0];
  if (schema.default !== undefined) return schema.default;
  if (depth > MOST_DEPTH || (schema.nullable && !schema.properties)) return null;
  if (schema.enum) return schema.enum[0];
  if (schema.prefixItems) return schema.prefixItems.map(inner);
  if (schema.items) return Array.from({ length: schema.minItems ?? 1 }, () => inner(schema.items));
  if (schema.type !== "object") return FORMATS[schema.format] ?? PLACEHOLDERS[schema.type] ?? null;
  return Object.fromEntries(
    Object.entries(schema.properties ?? {}).map(([name, part]) => [name, inner(part)]),
  );
}

/** Every field of a schema, with those of the objects in it as `outer.inner`. */
export function fieldsOf(spec, given, prefix = "") {
  const schema = resolve(spec, given);
  if (schema.items) return fieldsOf(spec, schema.items, prefix);
  if (prefix.split(".").length > MOST_DEPTH) return [];
  return Object.entries(schema.properties ?? {}).flatMap(([name, part]) => [
    {
      name: prefix + name,
      schema: part,
      required: schema.required?.includes(name),
      description: part.description,
    },
    ...fieldsOf(spec, part, `${prefix}${name}.`),
  ]);
}
