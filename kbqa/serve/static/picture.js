// The facts behind an answer, drawn in layers from the entity that the question starts with.
import { canOpen, counted, h, queryString, svg } from "./dom.js";

const HEIGHT = 34, PADDING = 26, FAN = 40, MOST_LAYERS = 5;
const ruler = document.createElement("canvas").getContext("2d");
const keyOf = (value) => `${value.datatype ?? ""} ${value.value}`;

function fitted(text, size, most) {
  ruler.font = `${size}px ${getComputedStyle(document.body).fontFamily}`;
  const letters = [...text.slice(0, 200)];
  let shown = letters.join("");
  while (ruler.measureText(shown).width > most && letters.pop()) shown = `${letters.join("").trimEnd()}…`;
  return { shown, width: ruler.measureText(shown).width };
}

/** Layers of nodes, each one fact further from the start. */
function layered(facts, start) {
  const depths = new Map(), layers = [];
  const place = (value, depth) => {
    depths.set(keyOf(value), depth);
    (layers[depth] ??= []).push(value);
  };
  const ends = facts.flatMap((fact) => [fact.subject, fact.object]);
  const shared = (value) => ends.filter((other) => keyOf(other) === keyOf(value)).length;
  for (const root of [...ends.filter((value) => value.value === start?.value), ...ends.toSorted((a, b) => shared(b) - shared(a))]) {
    if (depths.has(keyOf(root))) continue;
    place(root, 0);
    const queue = [root];
    for (const here of queue) {
      for (const { subject, object } of facts) {
        const other = keyOf(subject) === keyOf(here) ? object : keyOf(object) === keyOf(here) ? subject : null;
        if (other && !depths.has(keyOf(other))) {
          place(other, depths.get(keyOf(here)) + 1);
          queue.push(other);
        }
      }
    }
  }
  return { depths, layers };
}

/** The first facts that fit. They come answer by answer, so what is drawn leads to the first answers. */
function firstThatFit(facts, start, breadth) {
  let count = 1;
  for (; count < facts.length; count++) {
    const { layers } = layered(facts.slice(0, count + 1), start);
    if (layers.length > MOST_LAYERS || layers.some((layer) => layer.length > breadth)) break;
  }
  return facts.slice(0, count);
}

function boxes(layers, room, upright, gap) {
  const placed = new Map(), broadest = Math.max(...layers.map((layer) => layer.length));
  const most = upright ? room / broadest - 10 : Math.max((room - gap * (layers.length - 1)) / Math.min(layers.length, 2), 130);
  let along = 0;
  for (const layer of layers) {
    const texts = layer.map((value) => fitted(value.label, 14, Math.min(most, 230) - PADDING));
    const width = Math.max(...texts.map((text) => text.width), 24) + PADDING;
    layer.forEach((value, index) => {
      const across = index + (broadest - layer.length + 1) / 2;
      const [x, y] = upright ? [(across * room) / broadest, along + HEIGHT / 2] : [along + width / 2, across * (HEIGHT + 14)];
      placed.set(keyOf(value), { value, x, y, width, text: texts[index].shown });
    });
    along += (upright ? HEIGHT : width) + gap;
  }
  return { placed, size: upright ? [room, along - gap] : [along - gap, broadest * (HEIGHT + 14)] };
}

/** An arrow between a node and one in the next layer. Across the page, it fans out first, so its label has a level run. */
function arrow(inner, outer, pointsOut, label, { upright, fans }) {
  const [x1, y1, x2, y2] = upright
    ? [inner.x, inner.y + HEIGHT / 2 + 1, outer.x, outer.y - HEIGHT / 2 - 1]
    : [inner.x + inner.width / 2 + 1, inner.y, outer.x - outer.width / 2 - 1, outer.y];
  const level = x1 + (y1 === y2 ? 0 : FAN), bend = upright ? (y1 + y2) / 2 : (x1 + level) / 2 + 4;
  const path = upright ? `C${x1} ${bend} ${x2} ${bend} ${x2} ${y2}`
    : y1 === y2 ? `H${x2}` : `h8C${bend} ${y1} ${bend} ${y2} ${level} ${y2}H${x2}`;
  const [x, y] = upright ? [x1 + (x2 - x1) * 0.7, bend + 3] : [(x1 + (fans ? FAN - 8 : 0) + x2) / 2 - 2, y2];
  return [
    svg("path", { class: "edge", d: `M${x1} ${y1}${path}`, [pointsOut ? "marker-end" : "marker-start"]: "url(#head)" }),
    svg("text", { class: "relation", x, y }, label.shown),
  ];
}

function box({ value, x, y, width, text }, role) {
  const link = canOpen(value) && { href: queryString({ about: value.value }), "data-route": true };
  return svg(link ? "a" : "g", { class: role, ...link },
    svg("title", {}, value.label),
    svg("rect", { x: x - width / 2, y: y - HEIGHT / 2, width, height: HEIGHT, rx: value.datatype ? 5 : HEIGHT / 2 }),
    svg("text", { x, y }, text));
}

export function picture(answer, named, room) {
  const upright = room < 480;
  const facts = firstThatFit(answer.facts, answer.subject, upright ? 2 : 4);
  const { depths, layers } = layered(facts, answer.subject);
  // One arrow for each pair of nodes in neighbouring layers.
  const pairs = Map.groupBy(
    facts.filter((fact) => depths.get(keyOf(fact.subject)) !== depths.get(keyOf(fact.object))),
    (fact) => [keyOf(fact.subject), keyOf(fact.object)].sort().join(),
  );
  const drawn = [...pairs.values()].map(([fact]) => ({ ...fact, label: fitted(fact.relation.label, 12, 120) }));
  if (!drawn.length) return null;
  const fans = layers.some((layer) => layer.length > 1);
  const gap = upright ? 56 : Math.max(...drawn.map((fact) => fact.label.width), 30) + 48 + (fans ? FAN - 8 : 0);
  const { placed, size: [width, height] } = boxes(layers, room, upright, gap);
  const arrows = drawn.map((fact) => {
    const ends = [fact.subject, fact.object].map(keyOf), pointsOut = depths.get(ends[0]) < depths.get(ends[1]);
    const [inner, outer] = (pointsOut ? ends : ends.reverse()).map((key) => placed.get(key));
    return arrow(inner, outer, pointsOut, fact.label, { upright, fans });
  });
  const answers = new Set(answer.answers.map(keyOf));
  const role = (value) => (answers.has(keyOf(value)) ? "answer" : named.has(value.value) && "named");
  return h("section", { class: "picture" },
    h("h2", {}, "How it follows"),
    svg("svg", { viewBox: `0 0 ${width} ${height}`, width, height, role: "group", "aria-label": "The facts, drawn" },
      svg("marker", { id: "head", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto-start-reverse" },
        svg("path", { d: "M0 0 8 4 0 8z" })),
      arrows.map(([line]) => line), arrows.map(([, label]) => label),
      [...placed.values()].map((each) => box(each, role(each.value)))),
    drawn.length < answer.facts.length && h("p", { class: "quiet" }, `${counted(drawn.length, "fact")} drawn; more are listed below.`));
}
