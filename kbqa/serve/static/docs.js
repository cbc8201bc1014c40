// Shows the OpenAPI document, with a form to try each route.
import { get, send } from "./api.js";
import { h, queryString } from "./dom.js";

const spec = await get("openapi.json");
const nameOf = (schema) => schema.$ref.split("/").pop();
const resolved = (schema) => (schema.$ref ? spec.components.schemas[nameOf(schema)] : schema);
const prose = (text = "") => text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));

function typeOf(schema) {
  if (schema.$ref) {
    const open = () => (document.getElementById(nameOf(schema)).open = true);
    return h("a", { href: `#${nameOf(schema)}`, click: open }, nameOf(schema));
  }
  if (schema.anyOf) return schema.anyOf.map((each, index) => [index && " or ", typeOf(each)]);
  if (schema.enum) return schema.enum.join(" | ");
  const range = "maximum" in schema && ` ${schema.minimum} to ${schema.maximum}`;
  return schema.type === "array" ? ["list of ", typeOf(schema.items)] : [schema.type ?? "any", range];
}

function exampleBody(mediaType, schema) {
  const { properties } = resolved(schema.anyOf?.at(-1) ?? schema);
  const fields = Object.entries(properties).filter(([, field]) => field.examples).map(([name, field]) => [name, field.examples[0]]);
  return mediaType.endsWith("json") ? JSON.stringify(Object.fromEntries(fields)) : String(new URLSearchParams(fields));
}

function operation(path, method, { summary, description, parameters = [], requestBody, responses }) {
  const [mediaType, accepted] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  const body = accepted && h("textarea", { rows: 3, "aria-label": "Body" }, exampleBody(mediaType, accepted.schema));
  const output = h("pre", { hidden: true, tabindex: 0 });
  const submit = async (event) => {
    event.preventDefault();
    const url = path.slice(1) + (parameters.length ? queryString(Object.fromEntries(new FormData(event.target))) : "");
    const response = await send(url, { method, ...(body && { body: body.value, headers: { "Content-Type": mediaType } }) });
    const isJson = response.headers.get("content-type")?.includes("json");
    const text = isJson ? JSON.stringify(await response.json(), null, 2) : await response.text();
    output.textContent = `${method} /${url}\n${response.status} ${response.statusText}\n\n${text}`;
    output.hidden = false;
  };
  const content = (heading, types) => h("p", { class: "quiet" }, heading, Object.entries(types).map(([type, { schema }], index) =>
    [index && ", ", (schema?.$ref || schema?.anyOf) ? typeOf(schema) : h("code", {}, type)]));
  return h("details", {},
    h("summary", {}, h("code", {}, `${method} ${path}`), summary),
    description && h("p", {}, prose(description)),
    requestBody && content("Takes ", requestBody.content), content("Returns ", responses[200].content),
    h("form", { submit },
      parameters.map(({ name, required, description, schema }) => h("label", {}, h("code", {}, name, required && " *"),
        h("input", { name, required, value: schema.examples?.[0], placeholder: schema.default }),
        h("span", { class: "quiet" }, prose(description), " (", typeOf(schema), ")"))),
      body, h("button", { class: "primary" }, "Send")),
    output);
}

const type = ([name, { description, properties = {} }]) => h("details", { id: name },
  h("summary", {}, h("code", {}, name)), description && h("p", {}, prose(description)),
  h("div", {}, Object.entries(properties).map(([field, schema]) => h("div", { class: "field" }, h("code", {}, field), h("span", {}, typeOf(schema))))));

document.getElementById("view").append(
  h("h2", {}, "Routes"),
  h("div", { class: "card" }, Object.entries(spec.paths).map(([path, methods]) =>
    Object.entries(methods).map(([method, details]) => operation(path, method.toUpperCase(), details)))),
  h("h2", {}, "Types"),
  h("div", { class: "card" }, Object.entries(spec.components.schemas).map(type)));
