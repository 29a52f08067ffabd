// Building the page. Text only ever goes in as text nodes, so a post cannot become markup.

export const LABELS = ["negative", "neutral", "positive"];
export const SHAPES = { negative: "▼", neutral: "●", positive: "▲" };

export const $ = (id) => document.getElementById(id);

export function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

// Replaces a list's items. The keyboard keeps its place, and a click in progress keeps its target.
export function redraw(list, items, ifEmpty) {
  if (list.matches(":active")) return;
  const focused = list.contains(document.activeElement) && document.activeElement.name;
  list.replaceChildren(...(items.length || !ifEmpty ? items : [el("li", { className: "hint" }, ifEmpty)]));
  if (focused) [...list.querySelectorAll("button")].find((button) => button.name === focused)?.focus({ preventScroll: true });
}

export const whole = (number) => number.toLocaleString();
export const percent = (part, all) => (all ? `${Math.round((100 * part) / all)}%` : "–");
export const signed = (score) => (score === null ? "–" : `${score < 0 ? "−" : "+"}${Math.abs(score).toFixed(2)}`);
export const tone = (score) => (score < -0.05 ? "negative" : score > 0.05 ? "positive" : "neutral");

export function clock(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], today ? { timeStyle: "short" } : { dateStyle: "medium", timeStyle: "short" });
}

export function mixBar({ counts, count, skipped }) {
  const described = LABELS.map((label) => `${percent(counts[label], count - skipped)} ${label}`).join(", ");
  const parts = LABELS.filter((label) => counts[label]).map((label) => {
    const part = el("span", { className: label });
    part.style.flex = counts[label];
    return part;
  });
  return el("span", { className: "mix", role: "img", ariaLabel: described, title: described }, ...parts);
}

// `values` may have gaps, as nulls. A range that spans zero gets a line there.
export function sparkline(values, low, high) {
  const svg = (tag, attributes) => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  };
  const y = (value) => 20 - (20 * (value - low)) / (high - low || 1);
  const points = values.flatMap((value, i) => (value === null ? [] : `${(100 * i) / (values.length - 1 || 1)},${y(value)}`));
  const chart = svg("svg", { class: "spark", viewBox: "0 0 100 20", preserveAspectRatio: "none", "aria-hidden": true });
  if (low < 0) chart.append(svg("line", { x1: 0, x2: 100, y1: y(0), y2: y(0) }));
  chart.append(svg("polyline", { points: points.join(" ") }));
  return chart;
}
