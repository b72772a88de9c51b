import { follow, get } from "../api.js";
import { h, href } from "../dom.js";
import { agent, at, badge, heading, json, percent, recordLink, refresh, row, said, table } from "../parts.js";

const KEPT = 200;
const RETRY_MS = 2000;

export default async function log(_, signal) {
  const { position } = await get("status");
  const grid = table(["#", "Time", "Agent", "Event", "Content"], []);
  const state = h("span", { role: "status" });
  grid.classList.add("log");
  keepFollowing(Math.max(0, position - KEPT), grid.querySelector("tbody"), state, signal);
  return [heading("Live log", "Every event, the newest first.", state), grid];
}

async function keepFollowing(after, rows, state, signal) {
  while (!signal.aborted) {
    try {
      for await (const events of follow(after, signal)) {
        if (state.textContent !== "live") state.replaceChildren(badge("live"));
        // Words that were erased must leave the screen too.
        if (rows.firstChild && events.some(({ type }) => type === "forgotten")) return refresh();
        rows.prepend(
          ...events
            .slice(-KEPT)
            .reverse()
            .map((event) => row(cells(event))),
        );
        [...rows.children].slice(KEPT).forEach((old) => old.remove());
        after = events.at(-1)?.position ?? after;
      }
    } catch (error) {
      if (error.status === 401) return refresh();
    }
    state.replaceChildren(badge("reconnecting"));
    await new Promise((resume) => setTimeout(resume, RETRY_MS));
  }
}

const cells = (event) => [
  event.position,
  at(event.recorded_at, { timeStyle: "medium" }),
  agent(event.agent),
  h("span.badge", { "data-kind": event.type }, event.type.replaceAll("_", " ")),
  content(event),
];

function content({ type, payload }) {
  if (!payload) return h("em", "erased");
  switch (type) {
    case "observed":
      return said(payload.text);
    case "consolidated": {
      const link = h("a", { href: href("memory", { id: payload.memory }) }, h("code", payload.memory));
      return [`#${payload.observation} → `, link, `: ${payload.status}, ${percent(payload.confidence)}`];
    }
    case "rejudged":
      return `By judge ${payload.judge}, ${payload.resume_at ? `up to #${payload.resume_at}` : "to the end"}`;
    case "rated":
      return "Agents' reliability was updated";
    case "resolved":
      return `#${payload.winner} overruled ${payload.losers.map((loser) => `#${loser}`).join(", ")}`;
    case "record_written":
      return [recordLink(payload.name), ` version ${payload.version}: `, said(payload.changed.join(", "))];
    case "record_refused":
      return [recordLink(payload.name), ` had moved on to version ${payload.version}`];
    default:
      return type.startsWith("record_") && payload.name ? recordLink(payload.name) : json(payload);
  }
}
