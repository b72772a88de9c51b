import { get, segment } from "../api.js";
import { h, href, plain } from "../dom.js";
import { empty, heading, memoryList, plural, said, searchForm, section } from "../parts.js";

const MOST_MEMORIES = 100;
const MOST_NEIGHBOURS = 30;

export default async function entity({ name = "" }) {
  const attributes = { name: "name", type: "search", value: name, autofocus: true, "aria-label": "Name" };
  const form = searchForm(
    "entity",
    "Look up",
    h("input", { ...attributes, placeholder: "A name, such as billing-db" }),
  );
  const lead = "Everything believed about one thing, from all agents.";
  if (!name.trim())
    return [
      heading("Entities", lead),
      form,
      empty(
        "Name a service, a person or an identifier",
        "Entities come from claims, and from the names in notes.",
      ),
    ];
  const { memories, disputes, neighbours } = await get(`entities/${segment(name)}`);
  const top = [heading(said(name), lead), form];
  if (!memories.length)
    return [top, empty("Nothing is known by that name", "Search finds notes by any words.")];
  const cut = (shown, all) => (all.length > shown ? ` (${shown} of ${all.length})` : "");
  const believed = `Believed${cut(MOST_MEMORIES, memories)}${disputes.length ? ` · ${disputes.length} in dispute` : ""}`;
  return [
    top,
    neighbours.length > 0 &&
      section(
        `Neighbours${cut(MOST_NEIGHBOURS, neighbours)}`,
        h("div.neighbours", neighbours.slice(0, MOST_NEIGHBOURS).map(neighbour)),
      ),
    section(believed, memoryList(memories.slice(0, MOST_MEMORIES))),
  ];
}

const neighbour = ({ name, relations, memory_ids }) =>
  h(
    "a.card",
    { href: href("entity", { name }) },
    said(name),
    h("small", plain(relations.join(", ")) || `in ${plural(memory_ids.length, "note")}`),
  );
