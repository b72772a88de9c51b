import { call, get, segment } from "../api.js";
import { h, href } from "../dom.js";
import {
  action,
  agent,
  at,
  badge,
  memoryLink,
  meter,
  percent,
  plural,
  said,
  section,
  stats,
  table,
} from "../parts.js";

const ROLES = {
  "says more": "Said this and more",
  "said again": "Said it earlier too; an agent counts once",
  derived: "Only repeated it",
  "moved on": "Has since said otherwise",
  retracted: "Retracted",
};
const DEEDS = {
  new: "Said something new",
  same: "Said the same",
  detail: "Differed only in detail",
  conflict: "Contradicted each other",
  unrelated: "Were no rivals",
  retract: "Retracted",
  resolve: "Dispute settled",
  merge: "Merged",
  split: "Split",
};
const MOST_ROWS = 100;

export default async function memory({ id = "" }) {
  const story = await get(`memories/${segment(id)}`);
  const { memory } = story;
  const subjects = new Set(
    story.sources.map(({ observation }) => observation.claim?.subject).filter(Boolean),
  );
  const about = [...subjects].map((name) => h("a", { href: href("entity", { name }) }, said(name)));
  return [
    h(
      "header",
      h("div", h("h1", said(memory.text)), h("div.facts", badge(memory.status), h("code", memory.id), about)),
      h("div.actions", actions(memory)),
    ),
    memory.outdated.map((part) => h("p.notice", "No longer true: ", said(part))),
    memory.possibly_outdated && h("p.notice", "Possibly outdated by a later note."),
    stats({
      Confidence: meter(memory.confidence, memory.status),
      Support: plural(memory.agents.length, "agent"),
      From: h("small", at(memory.valid_from)),
      Until: h("small", memory.valid_to ? at(memory.valid_to) : "open"),
    }),
    latest("Evidence", ["Agent", "Observation", "Observed", "Reliability", "Adds"], story.sources, source),
    story.timeline.length > 1 && section("Timeline", h("ol.card.timeline", story.timeline.map(step(memory)))),
    latest("Decisions", ["When", "Finding", "Observations", "By", "Certainty"], story.decisions, decision),
  ];
}

function latest(title, headings, items, cells) {
  const cut = items.length > MOST_ROWS ? ` (the last ${MOST_ROWS} of ${items.length})` : "";
  return items.length > 0 && section(title + cut, table(headings, items.slice(-MOST_ROWS).map(cells)));
}

function actions({ id, status, observation_ids }) {
  const correct = (verb, question, done) => async () => {
    if (question && !confirm(question)) return null;
    await call("POST", `memories/${id}/${verb}`);
    return done;
  };
  if (status === "retracted") return null;
  return [
    status === "disputed" && action("button.primary", "This is right", correct("resolve", null, "Settled.")),
    status === "superseded" && action("button", "This still holds", correct("resolve", null, "Restored.")),
    observation_ids.length > 1 &&
      action("button", "Split", correct("split", "Part these observations?", "Split.")),
    action("button", "Retract", correct("retract", "Take back all of its observations?", "Retracted.")),
  ];
}

const source = ({ observation, role, reliability, added }) => [
  agent(observation.agent),
  [said(observation.text), ROLES[role] && h("p.aside", ROLES[role])],
  at(observation.observed_at),
  percent(reliability),
  added ? `${added > 0 ? "+" : ""}${percent(added)}` : "–",
];

const step = (shown) => (near) =>
  h(
    "li",
    { "data-kind": near.status, "aria-current": near.id === shown.id && "true" },
    at(near.valid_from),
    memoryLink(near),
    badge(near.status),
    meter(near.confidence, near.status),
  );

const decision = ({ at: when, agent: by, action, observation_ids, stage, probability, sure }) => [
  at(when),
  DEEDS[action] ?? action,
  h(
    "div.facts",
    observation_ids.slice(0, 4).map((id) => h("a", { href: href("memory", { id }) }, h("code", id))),
  ),
  stage ? `judge (${stage})` : agent(by),
  probability == null ? "–" : percent(probability) + (sure ? "" : ", unsure"),
];
