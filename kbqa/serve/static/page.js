// The page's state is its URL, so every view can be shared, reloaded and gone back to.
import { answerView } from "./answer.js";
import { get, tokenForm } from "./api.js";
import { counted, h, present, queryString, routed, separated } from "./dom.js";
import { FEW_VALUES, entityCard } from "./entity.js";
import { suggestNames } from "./suggestions.js";

const byId = (id) => document.getElementById(id);
const input = byId("question"), view = byId("view");
// The picture's width beside the list of readings, and the padding around it.
const WIDEST_PICTURE = 630, CARD_PADDING = 36;
let pending, picked, summary;

const closeSuggestions = suggestNames(input, byId("suggestions"), (entity) => (picked = entity));

async function info() {
  summary ??= await get("info");
  const sizes = [[summary.triples, "fact"], [summary.entities, "entity", "entities"]];
  byId("size").textContent = sizes.filter(([size]) => size !== null).map((size) => counted(...size)).join(" · ");
  return summary;
}

const examples = async () => (await info()).sample_questions.map((q) => routed({ q }, { class: "chip" }, q));

async function startView() {
  const links = await examples(), labels = summary.top_relations.map((relation) => relation.label);
  const part = (heading, content) => h("section", { class: "start" }, h("h2", {}, heading), content);
  return { content: [
    links.length && part("Try", h("div", { class: "row" }, links)),
    labels.length && part("It knows most about", h("p", { class: "quiet" }, separated(labels))),
  ] };
}

async function entityView(iri, signal) {
  const description = await get("describe", { iri, limit: FEW_VALUES }, signal);
  return { status: description.entity.label, content: [entityCard(description)] };
}

function failure(error) {
  if (error.status === 401) return { status: "A token is needed.", content: [tokenForm(render)] };
  const card = h("div", { class: "card" },
    h("section", {}, h("h2", { class: "headline declined" }, "That did not work"), h("p", {}, error.message)),
    !(error.status < 500) && h("div", { class: "row" }, h("button", { click: render }, "Try again")));
  return { status: error.message, content: [card] };
}

async function render() {
  const state = Object.fromEntries(new URLSearchParams(location.search));
  pending?.abort();
  const { signal } = (pending = new AbortController());
  closeSuggestions();
  input.value = state.q ?? "";
  byId("welcome").hidden = Boolean(state.q || state.about);
  view.setAttribute("aria-busy", true);
  const room = Math.min(view.clientWidth - CARD_PADDING, WIDEST_PICTURE);
  const loading = state.about ? entityView(state.about, signal) : state.q ? answerView(state, signal, room, examples) : startView();
  const { status, content } = await loading.catch(failure);
  if (signal.aborted) return;
  const focused = view.contains(document.activeElement) && document.activeElement;
  view.replaceChildren(...present(content));
  view.removeAttribute("aria-busy");
  if (focused) ((focused.id && byId(focused.id)) || view).focus({ preventScroll: true });
  else if (!state.q && !state.about) input.focus();
  byId("status").textContent = status ?? "";
  document.title = [state.q ?? (state.about && status), "kbqa"].filter(Boolean).join(" · ");
  // The header's figures are only a courtesy, and the view has reported any failure.
  info().catch(() => {});
}

function go(url) {
  if (new URL(url, location).href !== location.href) history.pushState(null, "", url);
  scrollTo(0, 0);
  render();
}

byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  const q = input.value.trim();
  if (picked && !q.includes(picked.label)) picked = null;
  // A phone's keyboard would cover the answer.
  if (matchMedia("(pointer: coarse)").matches) input.blur();
  go(q ? queryString({ q, entity: picked?.value }) : "./");
});
document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-route]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  picked = null;
  go(link.getAttribute("href"));
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  input.focus();
  input.select();
});
addEventListener("popstate", render);
render();
