import { get, reply } from "./api.js";
import { canOpen, counted, h, routed, separated, valueLink } from "./dom.js";
import { FEW_VALUES, entityCard, tellApart } from "./entity.js";
import { picture } from "./picture.js";

const PAGE = 30, FEW_ANSWERS = 4, LONG_LABELS = 70, LEAST_SHOWN = 0.01, LIKELY_NAME = 0.3;

/** The candidate of a mention that the reading took. */
function meant(mention, answer) {
  const inFacts = answer.facts.flatMap((fact) => [fact.subject, fact.object]);
  const taken = [answer.subject, ...inFacts].find((value) => mention.candidates.some((each) => each.value === value?.value));
  return taken ?? mention.candidates.find((each) => each.value !== each.label);
}

/** A declined question may have no reading to use its mentions. */
const mentionsMeant = (answer) => answer.mentions.filter((each) => each.used || (answer.reason && each.score > LIKELY_NAME));

function markedQuestion(answer) {
  // Offsets count code points.
  const letters = [...answer.question], parts = [];
  let done = 0;
  for (const mention of mentionsMeant(answer).sort((a, b) => a.start - b.start)) {
    if (mention.start < done) continue;
    const text = letters.slice(mention.start, mention.end).join(""), value = meant(mention, answer);
    const content = value && canOpen(value) ? routed({ about: value.value }, { title: value.label }, text) : text;
    parts.push(letters.slice(done, mention.start).join(""), h("mark", {}, content));
    done = mention.end;
  }
  return h("p", { class: "asked" }, parts, letters.slice(done).join(""));
}

function confidence(share) {
  const level = h("span");
  level.style.width = `${share * 100}%`;
  // Rounding must not claim certainty.
  const percent = share < 0.005 ? "<1" : Math.min(Math.round(share * 100), 99);
  return h("span", { class: "confidence" }, h("span", { class: share < 0.5 ? "bar low" : "bar" }, level), `${percent}% confident`);
}

function answers(answer, state, offset) {
  const [first] = answer.answers;
  if (first && answer.total === answer.answers.length && answer.total <= FEW_ANSWERS) {
    const length = answer.answers.reduce((sum, value) => sum + value.label.length, 0);
    const size = length > LONG_LABELS ? "long" : answer.total > 1 ? "several" : "";
    return [
      h("h2", { class: `headline ${size}` }, separated(answer.answers.map(valueLink))),
      answer.description && h("p", {}, answer.description),
    ];
  }
  const page = offset / PAGE + 1, last = offset + answer.answers.length;
  const turn = (to, text) => routed({ ...state, page: to > 1 && to }, { id: text.toLowerCase() }, text);
  return [
    h("h2", { class: "headline" }, counted(answer.total, "answer")),
    h("ul", { class: "answers" }, answer.answers.map((value) => h("li", {}, valueLink(value)))),
    (offset || answer.total > PAGE) && h("nav", { class: "row pages", "aria-label": "Pages" },
      page > 1 && turn(Math.min(page - 1, Math.ceil(answer.total / PAGE)), "Previous"), last < answer.total && turn(page + 1, "Next"),
      first && h("span", { class: "quiet" }, `${offset + 1}–${last} of ${answer.total.toLocaleString("en")}`)),
  ];
}

/** A button that shows for a moment how its action went. */
function action(text, run) {
  const button = h("button", { "aria-live": "polite", click: async () => {
    button.textContent = await run().catch((error) => error.message);
    setTimeout(() => (button.textContent = text), 2500);
  } }, text);
  return button;
}

async function copy(text) {
  // There is no clipboard over plain HTTP, except on this machine.
  if (!navigator.clipboard) return prompt("Copy this:", text) ? "Shown" : "Not copied";
  await navigator.clipboard.writeText(text);
  return "Copied";
}

async function download({ q, entity, choice }) {
  const href = URL.createObjectURL(await (await reply("ask.csv", { q, entity, choice })).blob());
  h("a", { href, download: "answers.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return "Downloaded";
}

function answerCard(answer, state, offset, room) {
  const named = new Set(answer.mentions.filter((each) => each.used).map((each) => meant(each, answer)?.value));
  const describes = answer.description !== null;
  return h("article", { class: "card" },
    h("section", {}, markedQuestion(answer), answers(answer, state, offset),
      h("div", { class: "understood" },
        h("p", {}, h("span", { class: "quiet" }, "Read as "), describes && "a description of ", answer.reading),
        confidence(answer.confidence))),
    answer.facts.length && [
      !describes && picture(answer, named, room),
      h("details", { open: describes }, h("summary", {}, "Facts"),
        h("table", {}, answer.facts.map((fact) => h("tr", {},
          h("td", {}, valueLink(fact.subject)), h("td", { class: "quiet" }, fact.relation.label), h("td", {}, valueLink(fact.object)))))),
    ],
    h("details", {}, h("summary", {}, "SPARQL"), h("pre", {}, answer.sparql), action("Copy query", () => copy(answer.sparql))),
    h("div", { class: "row" }, action("Copy link", () => copy(location.href)), action("Download CSV", () => download(state))));
}

async function readings(plain, state, signal) {
  const numbered = [plain, ...plain.alternatives].map((reading, choice) => ({ reading, choice }));
  const current = Number(state.choice ?? 0);
  const offered = numbered.filter(({ reading, choice }) =>
    reading.reading && (choice <= 2 || choice === current || reading.confidence >= LEAST_SHOWN));
  const traits = await tellApart(offered.map(({ reading }) => reading.subject).filter(Boolean), signal);
  const preview = ({ answers, total }) =>
    answers.slice(0, 2).map((value) => value.label).join(", ") + (total > 2 ? ` and ${(total - 2).toLocaleString("en")} more` : "");
  // A declined question's readings keep their answers back until one is chosen, so none is taken for the answer.
  return offered.some(({ choice }) => choice) && h("aside", {},
    h("h2", {}, plain.reason ? "Nearest readings" : "Readings"),
    h("ol", {}, offered.map(({ reading, choice }) => h("li", {},
      routed({ q: state.q, entity: state.entity, choice }, { id: `reading-${choice}`, "aria-current": choice === current && "true" },
        !plain.reason && h("b", {}, preview(reading)), h("span", {}, reading.reading),
        h("small", { class: "quiet" }, traits.get(reading.subject?.value)), confidence(reading.confidence))))));
}

/** What the KB does know: the facts of an entity in the question, or names like its words, or other questions. */
async function instead(answer, signal, examples) {
  const chips = (heading, links) => links.length && h("section", {}, h("h2", {}, heading), h("div", { class: "row" }, links));
  const unknown = answer.reason.code === "no_entity" && /"(.+)"/.exec(answer.reason.message)?.[1];
  if (unknown) {
    const { entities } = await get("find", { q: unknown, limit: 6 }, signal);
    const links = entities.map((each) => routed({ q: answer.question.replace(unknown, () => each.label), entity: each.value }, { class: "chip" }, each.label));
    if (links.length) return chips("Did you mean", links);
  }
  const likely = mentionsMeant(answer).map((each) => meant(each, { ...answer, subject: answer.alternatives[0]?.subject }));
  const known = !unknown && likely.find((value) => value && canOpen(value));
  if (known) return entityCard(await get("describe", { iri: known.value, limit: FEW_VALUES }, signal), "What it does know");
  return chips("Questions it can answer", await examples());
}

export async function answerView(state, signal, room, examples) {
  const { q, entity, choice } = state, offset = (Math.max(parseInt(state.page) || 1, 1) - 1) * PAGE;
  // The readings are listed from the plain answer, so that they keep their order when one is chosen.
  const [answer, plain] = await Promise.all([
    get("ask", { q, entity, choice, offset, limit: PAGE }, signal),
    (choice || offset) && get("ask", { q, entity, limit: 2 }, signal),
  ]);
  const aside = await readings(plain || answer, state, signal);
  if (!answer.reason) {
    const status = answer.total <= FEW_ANSWERS ? answer.answers.map((value) => value.label).join(", ") : counted(answer.total, "answer");
    return { status, content: [answerCard(answer, state, offset, room), aside] };
  }
  const declined = h("article", { class: "card" }, h("section", {}, markedQuestion(answer),
    h("h2", { class: "headline declined" }, "No answer"), h("p", {}, answer.reason.message)));
  return { status: `No answer. ${answer.reason.message}`, content: [h("div", {}, declined, await instead(answer, signal, examples)), aside] };
}
