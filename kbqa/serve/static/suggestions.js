// Completes the name before the caret, as an ARIA combobox.
import { get } from "./api.js";
import { h } from "./dom.js";
import { caption, tellApart } from "./entity.js";

const PAUSE = 90;

/** `onPick` gets the entity if its name alone would not tell it from the others. Returns what closes the list. */
export function suggestNames(input, list, onPick) {
  let timer, pending, active = -1;

  function highlight(index) {
    active = index;
    [...list.children].forEach((option, position) => option.setAttribute("aria-selected", position === index));
    if (index < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[index].id);
  }

  function show(options) {
    list.replaceChildren(...options);
    list.hidden = !options.length;
    input.setAttribute("aria-expanded", !list.hidden);
    highlight(-1);
  }

  function cancel() {
    clearTimeout(timer);
    pending?.abort();
  }

  function close() {
    cancel();
    show([]);
  }

  async function look() {
    const before = input.value.slice(0, input.selectionStart), after = input.value.slice(before.length);
    if (!/[^\s?]$/.test(before) || /^\w/.test(after)) return show([]);
    const { signal } = (pending = new AbortController());
    const found = await get("suggest", { q: before }, signal);
    const traits = await tellApart(found.entities, signal);
    if (signal.aborted) return;
    const pick = (entity) => {
      const completed = before.slice(0, -found.typed.length) + entity.label;
      input.value = completed + after;
      input.setSelectionRange(completed.length, completed.length);
      onPick(traits.has(entity.value) ? entity : null);
      close();
    };
    show(found.entities.map((entity, index) =>
      h("li", { id: `name-${index}`, role: "option", click: () => pick(entity) }, entity.label,
        h("span", { class: "quiet" }, traits.get(entity.value) ?? caption(entity)))));
  }

  input.addEventListener("input", () => {
    cancel();
    highlight(-1);
    timer = setTimeout(() => look().catch((error) => error.name === "AbortError" || show([])), PAUSE);
  });
  input.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key], places = list.children.length + 1;
    if (step) highlight(((active + 1 + step + places) % places) - 1);
    else if (event.key === "Escape") close();
    else if (active >= 0 && ["Enter", "Tab"].includes(event.key)) list.children[active].click();
    else return;
    event.preventDefault();
  });
  input.addEventListener("blur", close);
  // Keeps the focus in the box while an option is clicked.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  return close;
}
