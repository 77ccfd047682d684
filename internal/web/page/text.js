// Shows values: those that others wrote, safely, and numbers and times, briefly.

import { html } from "./dom.js";

// An override reorders what the reader sees, and a stray terminator would end
// the isolation around it. Right-to-left text needs neither.
const bidiControls = /[\u202a-\u202e\u2066-\u2069]/g;

export function clip(value, limit) {
  const whole = String(value ?? "");
  const shown = whole.length > limit ? `${whole.slice(0, limit).toWellFormed()}…` : whole;
  return shown.replace(bidiControls, "\ufffd");
}

// text is how anything from a card or a peer gets on the page.
export const text = (value, limit = 200) => html("bdi", {}, clip(value, limit));
export const code = (value, limit) => html("code", {}, text(value, limit));

// sentence sets what a message has between backticks as code.
export const sentence = (message) =>
  message.split("`").map((part, i) => (i % 2 ? code(part, 2000) : clip(part, 2000)));

// link links only to http and https, and shows the address as the browser reads it.
export function link(address) {
  const url = URL.parse(address);
  if (url?.protocol !== "https:" && url?.protocol !== "http:") return code(address);
  return html("a", { href: url.href, rel: "noopener noreferrer", target: "_blank" }, code(url.href));
}

export const number = (n) => n.toLocaleString("en");
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const digest = (value) => html("code", { title: value }, value.replace("sha256:", "").slice(0, 12));

// A status has a shape and a word as well as a colour.
export const status = (value, label = value) => html("span", { class: `status ${value}` }, label);

export const empty = (title, ...advice) => html("p", { class: "empty" }, html("strong", {}, title), advice);
export const notice = (...content) => html("p", { class: "notice" }, content);

// facts lists each [name, value] that has a value.
export const facts = (...rows) =>
  html("dl", { class: "facts" }, rows.map(([name, value]) => value && [html("dt", {}, name), html("dd", {}, value)]));

// some shows the first items of a list that a publisher can make as long as it likes.
export const some = (items, limit, show) => [
  items.slice(0, limit).map(show),
  items.length > limit && html("li", { class: "muted" }, `and ${number(items.length - limit)} more`),
];

const relative = new Intl.RelativeTimeFormat("en");
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const units = [["day", 86400], ["hour", 3600], ["minute", 60]];

export function when(timestamp) {
  const seconds = (Date.parse(timestamp) - Date.now()) / 1000;
  const [unit, size] = units.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  const words = unit ? relative.format(Math.trunc(seconds / size), unit) : "just now";
  return html("time", { datetime: timestamp, title: timestamp }, words);
}
