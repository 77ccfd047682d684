// Draws the regions and their links. It draws at the screen's own scale, so
// that labels stay readable, and its size follows the regions, not the nodes.

import { svg } from "./dom.js";
import { clip, count, number } from "./text.js";

const maxDots = 19;

// Up to four regions stand apart, with their labels above or below.
function constellation(size, width) {
  const spots = [
    [[0.5, 62]],
    [[0.22, 62], [0.78, 62]],
    [[0.5, 92], [0.2, 204], [0.8, 204]],
    [[0.22, 92], [0.78, 92], [0.22, 214], [0.78, 214]],
  ][size - 1];
  const radius = 36;
  const places = spots.map(([share, y]) => {
    const x = share * width;
    return { x, y, radius, label: { x, y: y === 92 ? y - radius - 28 : y + radius + 22, anchor: "middle", length: 16 } };
  });
  return { places, height: places.at(-1).y + radius + 56, bend: (a, b) => (a.x + b.x) / 2 };
}

// More stand in two columns, with their labels outside and their links between.
function columns(size, width) {
  const [radius, step, margin] = [19, 58, Math.max(118, width * 0.32)];
  const places = Array.from({ length: size }, (_, i) => {
    const side = i % 2 ? 1 : -1;
    const [x, y] = [width / 2 + side * (width / 2 - margin), 40 + step * Math.floor(i / 2)];
    return { x, y, radius, label: { x: x + side * (radius + 8), y: y - 2, anchor: side > 0 ? "start" : "end", length: Math.floor((margin - 30) / 8) } };
  });
  return { places, height: places.at(-1).y + 40, bend: (a, b) => (a.x === b.x ? width / 2 : (a.x + b.x) / 2) };
}

export function map(regions, links, width) {
  const layout = (regions.length <= 4 ? constellation : columns)(regions.length, width);
  const summary = regions.map((each) => `${clip(each.name, 63)}: ${caption(each)}`).join("; ");
  return svg("svg", { viewBox: `0 0 ${width} ${layout.height}`, role: "img", "aria-label": summary, class: regions.length > 4 && "dense" },
    svg("pattern", { id: "hatch", width: 7, height: 7, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
      svg("rect", { width: 7, height: 7 }), svg("path", { d: "M1 0v7" })),
    svg("g", {}, links.map((each) => link(each, layout))),
    svg("g", {}, regions.map((each, i) => region(each, layout.places[i]))));
}

function link({ from, to, cut }, { places, bend }) {
  const [a, b] = [places[from], places[to]];
  const control = { x: bend(a, b), y: (a.y + b.y) / 2 };
  // The cross stands at the lost region's door, where no two can overlap.
  const angle = Math.atan2(control.y - b.y, control.x - b.x);
  const reach = b.radius < 30 ? b.radius + 12 : Math.hypot(control.x - b.x, control.y - b.y);
  return svg("g", { class: cut ? "link cut" : "link live" },
    svg("path", { d: `M${a.x} ${a.y}Q${control.x} ${control.y} ${b.x} ${b.y}` }),
    cut && svg("g", { class: "cross", transform: `translate(${b.x + reach * Math.cos(angle)} ${b.y + reach * Math.sin(angle)})` },
      svg("circle", { r: 9 }), svg("path", { d: "M-3.5 -3.5l7 7m0 -7l-7 7" })));
}

export function caption({ nodes, reached, lost }) {
  if (lost) return "out of contact";
  return reached < nodes.length ? `${number(reached)} of ${count(nodes.length, "node")}` : count(reached, "node");
}

function region(each, { x, y, radius, label }) {
  const { name, nodes, reached, lost, home } = each;
  const missing = 1 - reached / nodes.length;
  const words = (kind, dy, content) => svg("text", { class: kind, x: label.x, y: label.y + dy, "text-anchor": label.anchor }, content);
  return svg("g", { class: `region${lost ? " lost" : ""}${home ? " home" : ""}`, "data-key": name },
    svg("title", {}, clip(name, 63)),
    svg("g", { transform: `translate(${x} ${y})` },
      svg("circle", { class: "disc", r: radius }),
      !lost && missing > 0 && svg("circle", { class: "missing", r: radius, pathLength: 1, "stroke-dasharray": `${Math.max(missing, 0.03)} 1`, transform: "rotate(-90)" }),
      radius >= 30 && nodes.length <= maxDots ? dots(nodes, radius) : svg("text", { class: "total", dy: "0.35em" }, number(nodes.length))),
    words("name", 0, shorten(name, label.length)),
    words("caption", 16, caption(each)));
}

// shorten keeps the end, in which regions' names often differ.
const shorten = (name, length) => (name.length > length ? `${name.slice(0, length - 4)}…${name.slice(-3)}` : name);

// dots sets up to seven nodes in one ring, and more in two.
function dots(nodes, radius) {
  const outer = nodes.length <= 7 ? nodes.length : Math.min(nodes.length - 1, 12);
  const inner = nodes.length - outer;
  return nodes.map((node, i) => {
    const [size, share] = i < outer ? [outer, inner ? 0.7 : 0.45] : [inner, 0.33];
    const [distance, angle] = [size > 1 ? radius * share : 0, (2 * Math.PI * i) / size];
    return svg("circle", {
      class: `dot${node.inContact ? "" : " away"}${node.self ? " self" : ""}`,
      cx: distance * Math.sin(angle), cy: -distance * Math.cos(angle), r: inner ? 3.5 : 5.5,
    }, svg("title", {}, clip(node.name, 63)));
  });
}
