import { call, get, segment } from "../api.js";
import { h, plain } from "../dom.js";
import {
  action,
  agent,
  ago,
  badge,
  empty,
  heading,
  json,
  memoryLink,
  meter,
  plural,
  recordLink,
  said,
  sources,
  table,
} from "../parts.js";

const MOST = 50;

export default async function disputes() {
  const open = await get("conflicts");
  const cards = open
    .slice(0, MOST)
    .map((one) => (one.kind === "escalation" ? escalation(one) : dispute(one)));
  return [
    heading("Disputes", "What the agents could not settle. Your decision holds until new evidence arrives."),
    await Promise.all(cards),
    open.length > MOST && h("p.notice", `${open.length - MOST} more appear as you settle these.`),
    !open.length && empty("Nothing is in dispute", "When agents disagree, both sides wait for you here."),
  ];
}

function dispute({ memories, margin }) {
  const side = (memory) => {
    const settle = async () => {
      await call("POST", `memories/${memory.id}/resolve`);
      return `Settled: ${memory.text.slice(0, 120)}`;
    };
    return h(
      "div.side",
      memoryLink(memory),
      h("div.facts", sources(memory)),
      h(
        "footer",
        meter(memory.confidence, memory.status),
        action("button", "This is right", settle, { "aria-label": `This is right: ${plain(memory.text)}` }),
      ),
    );
  };
  const points = Math.round(margin * 100);
  const lead = points ? `The first leads by ${plural(points, "point")}` : "Too close to call";
  return h("article.card.case", h("div.facts", badge("disputed"), lead), h("div.sides", memories.map(side)));
}

async function escalation({ id, name, agent: by, escalated_at, changes, remove }) {
  // The record as it is now, so that applying the change replaces nothing that is not on the screen.
  const record = await get(`records/${segment(name)}`).catch((error) => {
    if (error.status !== 404) throw error;
  });
  const close = () => call("DELETE", `escalations/${id}`);
  const apply = async () => {
    await call("PATCH", `records/${segment(name)}`, { version: record.version, changes, remove });
    await close();
    return `Changed ${name}.`;
  };
  const now = new Map(Object.entries(record?.fields ?? {}));
  const wanted = [...Object.entries(changes), ...remove.map((field) => [field])];
  return h(
    "article.card.case",
    h(
      "div.facts",
      badge("escalated"),
      agent(by),
      "kept meeting others' changes to",
      recordLink(name),
      ago(escalated_at),
    ),
    table(
      ["Field", record ? `Now (version ${record.version})` : "Now (deleted)", "Wanted"],
      wanted.map(([field, value]) => [said(field), json(now.get(field)), json(value)]),
    ),
    h(
      "div.actions",
      action("button", "Keep it as it is", () => close().then(() => `Kept ${name}.`)),
      record && action("button", "Apply the change", apply),
    ),
  );
}
