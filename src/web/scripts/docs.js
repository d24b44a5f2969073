// Shows the service's OpenAPI document.

import { curlLine } from "./curl.js";
import { badge, element, errorNotice, fill, prose } from "./dom.js";

/** @import { Child, Tone } from "./dom.js" */
/**
 * The parts of OpenAPI 3.1 that the service's document uses.
 * @typedef {{$ref?: string, type?: string | string[], description?: string, enum?: string[], items?: Schema,
 *   oneOf?: Schema[], allOf?: Schema[], properties?: Record<string, Schema>, required?: string[],
 *   examples?: unknown[]}} Schema
 * @typedef {Record<string, {schema?: Schema, example?: unknown}>} Content
 * @typedef {{$ref?: string, description?: string, content?: Content}} Reply
 * @typedef {{name: string, in: string, description?: string, schema: Schema}} Parameter
 * @typedef {{summary: string, description?: string, tags?: string[], parameters?: Parameter[],
 *   requestBody?: {content: Content}, responses: Record<string, Reply>}} Operation
 * @typedef {Record<string, Record<string, Operation>>} Paths
 * @typedef {{info: {title: string, version: string, description: string}, tags: {name: string, description: string}[],
 *   paths: Paths, webhooks: Paths,
 *   components: {schemas: Record<string, Schema>, responses: Record<string, Reply>}}} Spec
 */

/** @type {Record<string, Tone>} */
const METHOD_TONES = { get: "accent", post: "good", delete: "bad" };

/** @param {{$ref?: string}} reference */
const referencedName = (reference) => reference.$ref?.split("/").at(-1) ?? "";

/** @type {(schema: Schema | undefined) => Child[]} */
function typeOf(schema = {}) {
  const name = referencedName(schema);
  if (name) return [element("a", { href: `#${name}` }, name)];
  if (schema.items) return ["list of ", ...typeOf(schema.items)];
  if (schema.oneOf) return schema.oneOf.flatMap((option, index) => [index > 0 && " or ", ...typeOf(option)]);
  if (schema.enum) return prose(schema.enum.map((value) => `\`${value}\``).join(", "));
  return [[schema.type ?? "any"].flat().join(" or ")];
}

/** @type {(title: string, rows: Child[][][]) => Child} */
function table(title, rows) {
  const body = rows.map((cells) =>
    element(
      "tr",
      "",
      cells.map((cell) => element("td", "", cell)),
    ),
  );
  return rows.length > 0 && element("div", "stack tight", element("h3", "", title), element("table", "", body));
}

/** @param {unknown} value */
const example = (value) =>
  value !== undefined &&
  element("pre", { tabindex: 0 }, typeof value === "string" ? value : JSON.stringify(value, null, 2));

/** @type {(id: string, summary: Child[], ...content: Child[]) => HTMLElement} */
const entry = (id, summary, ...content) =>
  element("details", { id, class: "card" }, element("summary", "", summary), element("div", "stack", content));

/** @type {(spec: Spec, method: string, path: string, operation: Operation) => HTMLElement} */
function operationEntry(spec, method, path, { summary, description, parameters = [], requestBody, responses }) {
  const bodies = Object.entries(requestBody?.content ?? {});
  const samples = bodies.map(([mediaType, body]) => {
    const schema = spec.components.schemas[referencedName(body.schema ?? {})];
    return { mediaType, example: body.example ?? schema?.examples?.[0] };
  });
  /** @param {string} type */
  const sampleOf = (type) => samples.find(({ mediaType }) => mediaType === type);
  const [json, form] = [sampleOf("application/json"), sampleOf("multipart/form-data")];
  const isRoute = path in spec.paths;
  const parameterRows = parameters.map((parameter) => [
    [element("code", "", parameter.name), element("span", "muted small", ` in ${parameter.in}`)],
    typeOf(parameter.schema),
    prose(parameter.description),
  ]);
  const responseRows = Object.entries(responses).map(([status, declared]) => {
    const response = spec.components.responses[referencedName(declared)] ?? declared;
    const schema = Object.values(response.content ?? {})[0]?.schema;
    return [
      [badge(status < "3" ? "good" : "neutral", status)],
      schema ? typeOf(schema) : [],
      prose(response.description),
    ];
  });
  return entry(
    `${method}-${path}`,
    [
      badge(METHOD_TONES[method] ?? "neutral", method.toUpperCase()),
      element("code", "", path),
      element("span", "muted", summary),
    ],
    description && element("p", "", prose(description)),
    isRoute && example(curlLine(method, path, json?.example ? json : (form ?? json))),
    table(
      "Body",
      bodies.map(([mediaType, body]) => [typeOf(body.schema), [mediaType]]),
    ),
    ...samples.map((sample) => example(sample.example)),
    table("Parameters", parameterRows),
    table("Responses", responseRows),
  );
}

/** @type {(spec: Spec, schema: Schema) => Child[][][]} */
function fieldRows(spec, schema) {
  const { allOf = [], properties = {}, required = [] } = spec.components.schemas[referencedName(schema)] ?? schema;
  const own = Object.entries(properties).map(([name, field]) => [
    [element("code", "", name), required.includes(name) && element("span", "muted small", " required")],
    typeOf(field),
    prose(field.description ?? field.oneOf?.find((option) => option.description)?.description),
  ]);
  return [...allOf.flatMap((part) => fieldRows(spec, part)), ...own];
}

/** @type {(spec: Spec, name: string, schema: Schema) => HTMLElement} */
function schemaEntry(spec, name, schema) {
  const description = schema.description && element("p", "", prose(schema.description));
  const shape = table("Fields", fieldRows(spec, schema)) || element("p", "", typeOf(schema));
  return entry(name, [element("code", "", name)], description, shape, example(schema.examples?.[0]));
}

/** @param {Spec} spec */
function render(spec) {
  /** @type {(paths: Paths, tag?: string) => HTMLElement[]} */
  const operations = (paths, tag) =>
    Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods)
        .filter(([, operation]) => operation.tags?.[0] === tag)
        .map(([method, operation]) => operationEntry(spec, method, path, operation)),
    );
  /** @type {(title: string, lead: string, entries: HTMLElement[]) => HTMLElement} */
  const section = (title, lead, entries) =>
    element("section", "stack tight", element("h2", "", title), element("p", "muted", lead), entries);
  const schemas = Object.entries(spec.components.schemas).map(([name, schema]) => schemaEntry(spec, name, schema));
  return [
    element("div", "row", element("h1", "", `${spec.info.title} API`), badge("neutral", spec.info.version)),
    element("p", "", spec.info.description),
    element(
      "p",
      "",
      prose(
        "Once a key exists, every `/v1` route needs it. The curl lines take it from `$KEY`, and a job's id from `$ID`.",
      ),
    ),
    ...spec.tags.map(({ name, description }) => section(name, description, operations(spec.paths, name))),
    section("Webhooks", "What the service sends to you.", operations(spec.webhooks)),
    section("Schemas", "The bodies of requests and responses.", schemas),
  ];
}

function openLinkedEntry() {
  const linked = document.getElementById(location.hash.slice(1));
  linked?.setAttribute("open", "");
  linked?.scrollIntoView();
}

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
fill(
  main,
  await fetch("openapi.json")
    .then((response) => response.json())
    .then(render)
    .catch(errorNotice),
);
addEventListener("hashchange", openLinkedEntry);
openLinkedEntry();
