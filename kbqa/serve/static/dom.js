// Elements are built from text nodes and attributes alone, so a label can never become markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export const present = (children) => children.flat(Infinity).filter(Boolean);

export const h = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const counted = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

/** A dot, since names hold commas. */
export const separated = (items) => items.map((item, index) => [index && h("span", { class: "dot" }, "\u00a0· "), item]);

export const queryString = (parameters) => `?${new URLSearchParams(Object.entries(parameters).filter(([, v]) => v))}`;

/** A link to another state of the page. */
export const routed = (state, attributes, ...children) =>
  h("a", { href: queryString(state), "data-route": true, ...attributes }, ...children);

export const canOpen = (value) => !value.datatype && !value.value.startsWith("_:");

/** A value's label, which opens its facts if it is an entity. */
export const valueLink = (value) =>
  canOpen(value) ? routed({ about: value.value }, { dir: "auto" }, value.label) : h("bdi", {}, value.label);
