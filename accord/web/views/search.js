import { get } from "../api.js";
import { h } from "../dom.js";
import { ago, count, empty, heading, memoryList, searchForm, section, stats } from "../parts.js";

const STATUSES = ["pending", "current", "disputed", "superseded", "expired", "retracted"];
const RECENT_EVENTS = 300;

export default async function search({ q = "", as_of, ended }) {
  const form = searchForm("search", "Recall", [
    h("input", {
      name: "q",
      type: "search",
      value: q,
      autofocus: true,
      "aria-label": "Query",
      placeholder: "Ask what the agents know",
    }),
    h(
      "div.options",
      h("label", "As of", h("input", { name: "as_of", type: "datetime-local", value: as_of })),
      h(
        "label",
        h("input", { name: "ended", type: "checkbox", checked: Boolean(ended) }),
        "Include what has ended",
      ),
    ),
  ]);
  const lead = "What the agents believe, with how sure they are and who said so.";
  return [heading("Search", lead), form, await (q.trim() ? hits(q, as_of, ended) : overview())];
}

async function hits(query, asOf, ended) {
  const parameters = [
    ["query", query],
    ["k", 20],
  ];
  if (asOf) parameters.push(["as_of", new Date(asOf).toISOString()]);
  if (ended) parameters.push(...STATUSES.map((status) => ["status", status]));
  const found = await get("recall", parameters);
  if (!found.length)
    return empty("Nothing relevant is in memory", "Try other words, or include what has ended.");
  return section("Best first", memoryList(found));
}

async function overview() {
  const status = await get("status");
  const recent = await get("memories", { after: Math.max(0, status.position - RECENT_EVENTS) });
  return [
    status.error && h("p.notice.failed", `The last pass failed: ${status.error}`),
    status.older_judges.length > 0 &&
      h("p.notice", "Decisions by an older judge remain. Run ", h("code", "accord consolidate --rejudge"), "."),
    stats({
      Observations: count(status.observations),
      "Waiting for the judge": count(status.pending),
      "Events in the log": count(status.position),
      "Last pass": status.last_pass_at ? ago(status.last_pass_at) : "never",
    }),
    recent.length > 0 && section("Newest memories", memoryList(recent.slice(-10).reverse())),
    !status.position && empty("Nothing here yet", "What your agents observe appears here at once."),
  ];
}
