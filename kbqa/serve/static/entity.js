import { get } from "./api.js";
import { h, separated, valueLink } from "./dom.js";

export const FEW_VALUES = 12;
const MOST_VALUES = 1000;

export const caption = (entity) => entity.description ?? entity.type;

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
