// Pieces that several views share.

import { session } from "./api.js";
import { h, href, plain, toast } from "./dom.js";

export const percent = (share, digits = 0) => `${(share * 100).toFixed(digits)}%`;
export const count = (number) => Math.round(number).toLocaleString("en");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const heading = (title, lead, ...extra) =>
  h("header", h("div", h("h1", title), lead && h("p", lead)), extra);
export const section = (title, ...content) => h("section", h("h2", title), content);
export const empty = (title, advice) => h("div.card.empty", h("strong", title), h("p", advice));
export const badge = (status) => h("span.badge", { "data-kind": status }, status);
export const agent = (name) => h("bdi.agent", plain(name));
export const said = (text) => h("bdi.said", plain(text));
export const json = (value) => h("code", value === undefined ? "(not set)" : plain(JSON.stringify(value)));
export const recordLink = (name) => h("a", { href: href("records", { name }) }, said(name));

export function memoryLink({ id, text, record }) {
  return h(
    "a.text",
    { href: record ? href("records", { name: record }) : href("memory", { id }) },
    said(text),
  );
}

export function meter(share, kind, label = percent(share)) {
  const fill = h("i");
  fill.style.width = percent(Math.max(0, Math.min(share, 1)), 1);
  return h("span.meter", { "data-kind": kind }, h("span", { "aria-hidden": "true" }, fill), h("b", label));
}

const UNITS = [
  ["year", 31536000],
  ["month", 2592000],
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];
export function ago(instant) {
  const seconds = (new Date(instant) - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  const text = unit ? new Intl.RelativeTimeFormat("en").format(Math.trunc(seconds / size), unit) : "just now";
  return h("time", { datetime: instant, title: instant }, text);
}

export function at(instant, options = { dateStyle: "medium", timeStyle: "short" }) {
  return h("time", { datetime: instant, title: instant }, new Date(instant).toLocaleString([], options));
}

export function table(headings, rows) {
  const head = h(
    "tr",
    headings.map((name) => h("th", { scope: "col" }, name)),
  );
  return h("div.card.table", h("table", h("thead", head), h("tbody", rows.map(row))));
}
export const row = (cells) =>
  h(
    "tr",
    cells.map((cell) => h("td", cell)),
  );

export function stats(figures) {
  const tiles = Object.entries(figures).map(([name, value]) => h("div.card", h("dt", name), h("dd", value)));
  return h("dl.stats", tiles);
}

export function sources(memory) {
  const more = memory.agents.length - 4;
  return [memory.agents.slice(0, 4).map(agent), more > 0 && h("span", `+${more}`), ago(memory.last_seen)];
}

export function memoryList(memories) {
  const item = (memory) =>
    h(
      "li",
      h(
        "div",
        memoryLink(memory),
        h("div.facts", badge(memory.record ? "record" : memory.status), sources(memory)),
        memory.outdated.map((part) => h("p.aside", "No longer true: ", h("s", said(part)))),
        memory.possibly_outdated && h("p.aside", "Possibly outdated"),
        memory.rivals.slice(0, 3).map((rival) => h("p.aside", relation(memory, rival), memoryLink(rival))),
      ),
      meter(memory.confidence, memory.status),
    );
  return h("ul.card.memories", memories.map(item));
}

function relation(memory, rival) {
  if (rival.status === "superseded")
    return memory.status === "superseded" ? "At another time: " : "Replaced: ";
  if (memory.status === "superseded") return "Replaced by: ";
  return memory.status === "disputed" ? "Disputed by: " : "At another time: ";
}

export function searchForm(view, label, fields) {
  const onsubmit = (event) => {
    event.preventDefault();
    const target = href(
      view,
      [...new FormData(event.target)].filter(([, value]) => value),
    );
    if (target === location.hash) refresh();
    else location.hash = target;
  };
  return h("form.search", { role: "search", onsubmit }, fields, h("button.primary", label));
}

export const refresh = () => dispatchEvent(new Event("hashchange"));

// A button for operators. `act` returns what to say once it is done.
export function action(selector, label, act, attributes = {}) {
  const onclick = async ({ currentTarget: button }) => {
    button.disabled = true;
    try {
      const message = await act();
      if (message) toast(message);
    } catch (error) {
      toast(error.message, true);
    }
    refresh();
  };
  const allowed = session.role === "operator";
  return h(
    selector,
    { onclick, disabled: !allowed, title: !allowed && "For operators", ...attributes },
    label,
  );
}
