import { get } from "./api.js";
import { canOpen, h, separated, valueLink } from "./dom.js";

export const FEW_VALUES = 12;
const MOST_VALUES = 1000;

export const caption = (entity) => entity.description ?? entity.type;

/** For each of the entities that share a label, by IRI, its description or a fact that the others lack. */
export async function tellApart(values, signal) {
  const shared = values.filter((value) => canOpen(value) && values.some((other) => other.label === value.label && other.value !== value.value));
  const described = await Promise.all([...new Set(shared.map((value) => value.value))].map((iri) => get("describe", { iri, limit: 1 }, signal)));
  const traits = described.map(({ entity, properties }) => [
    entity.description,
    ...properties.filter((row) => !row.relation.inverse)
      .sort((a, b) => canOpen(b.values[0]) - canOpen(a.values[0]))
      .map((row) => `${row.relation.label}: ${row.values[0].label}`),
    entity.value,
  ]);
  const isRare = (trait) => trait && traits.filter((own) => own.includes(trait)).length === 1;
  return new Map(described.map(({ entity }, index) => [entity.value, traits[index].find(isRare)]));
}

function valuesCell(iri, { relation, values, total }) {
  const more = total === null ? "many more" : total > values.length && `${(total - values.length).toLocaleString("en")} more`;
  const expand = async () => {
    const { properties } = await get("describe", { iri, limit: MOST_VALUES });
    const same = properties.find((other) => other.relation.value === relation.value && other.relation.inverse === relation.inverse);
    const expanded = valuesCell(iri, same);
    cell.replaceWith(expanded);
    expanded.querySelectorAll("a")[values.length]?.focus();
  };
  const cell = h("td", {}, separated(values.map(valueLink)),
    more && [" ", values.length < MOST_VALUES ? h("button", { click: expand }, more) : `and ${more}`]);
  return cell;
}

export function entityCard({ entity, properties, relations_left_out: leftOut }, heading = null) {
  const table = (rows) => rows.length && h("table", { class: "properties" },
    rows.map((row) => h("tr", {}, h("th", { scope: "row" }, row.relation.label), valuesCell(entity.value, row))));
  const incoming = properties.filter((row) => row.relation.inverse);
  return h("article", { class: "card" },
    h("section", {},
      heading && h("h2", {}, heading),
      h("h2", { class: "headline", dir: "auto" }, entity.label),
      caption(entity) && h("p", { class: "quiet" }, caption(entity)),
      h("code", { class: "iri" }, entity.value)),
    h("section", {},
      !properties.length && h("p", { class: "quiet" }, "The knowledge base has no other facts about it."),
      table(properties.filter((row) => !row.relation.inverse)),
      incoming.length && [h("h2", {}, "Facts that point here"), table(incoming)],
      leftOut && h("p", { class: "quiet" }, `Rarer relations left out: ${leftOut}.`)));
}
