import { get, segment } from "../api.js";
import { h, href } from "../dom.js";
import {
  agent,
  ago,
  at,
  empty,
  heading,
  json,
  recordLink,
  said,
  searchForm,
  section,
  table,
} from "../parts.js";

const PAGE = 100;

export default function records({ name, ...listing }) {
  return name ? record(name) : list(listing);
}

async function list({ prefix = "", after }) {
  const found = await get("records", { prefix, limit: PAGE, ...(after && { after }) });
  const field = h("input", {
    name: "prefix",
    type: "search",
    value: prefix,
    "aria-label": "Prefix",
    placeholder: "Names that start with",
  });
  const cells = (one) => [recordLink(one.name), one.version, agent(one.agent), ago(one.recorded_at)];
  return [
    heading(
      "Records",
      "State that agents edit in place. No write replaces a change that its writer has not seen.",
    ),
    searchForm("records", "Filter", field),
    found.length
      ? table(["Name", "Version", "Last writer", "Written"], found.map(cells))
      : empty("No records", "Agents create them for tickets, plans and the like."),
    found.length === PAGE &&
      h("a", { href: href("records", { prefix, after: found.at(-1).name }) }, "Next page"),
  ];
}

async function record(name) {
  const current = await get(`records/${segment(name)}`).catch((error) => {
    if (error.status !== 404) throw error;
  });
  const versions = await get(`history/${segment(name)}`, {
    after: Math.max(0, (current?.version ?? 0) - PAGE),
  });
  const change = (one) => (field) =>
    h("div", said(field), " → ", json(new Map(Object.entries(one.fields)).get(field)));
  const cells = (one) => [
    one.version,
    agent(one.agent),
    one.deleted ? "Deleted" : one.changed.map(change(one)),
    at(one.recorded_at),
  ];
  const fields = Object.entries(current?.fields ?? {}).map(([field, value]) => [said(field), json(value)]);
  return [
    heading(said(name), current ? `Version ${current.version}` : "Deleted"),
    current && section("Fields", table(["Field", "Value"], fields)),
    section(
      "Latest versions",
      table(["Version", "Writer", "Changed", "Written"], versions.reverse().map(cells)),
    ),
  ];
}
