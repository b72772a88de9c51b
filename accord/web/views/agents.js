import { call, get, segment, session } from "../api.js";
import { h, plain } from "../dom.js";
import { action, agent, badge, count, empty, heading, meter, table } from "../parts.js";

export default async function agents() {
  const found = await get("agents");
  const headings = ["Agent", "Reliability", "Observations", "Checked", "Right"];
  if (session.role === "operator") headings.push("Set by hand");
  return [
    heading(
      "Agents",
      "The chance that an agent's report is right, learned from agreement and settled disputes.",
    ),
    found.length
      ? table(headings, found.map(cells))
      : empty("No agents yet", "Each appears with its first note."),
  ];
}

function cells(one) {
  const kind = one.reliability < 0.5 ? "high" : one.reliability < 0.7 ? "elevated" : "healthy";
  return [
    agent(one.name),
    h("div.facts", meter(one.reliability, kind), one.pinned && badge("set")),
    count(one.observations),
    count(one.checked),
    count(one.right),
    ...(session.role === "operator" ? [rating(one)] : []),
  ];
}

function rating({ name, pinned }) {
  const label = `Reliability of ${plain(name)}, in percent`;
  const field = h("input.short", { type: "number", min: 0, max: 100, placeholder: "%", "aria-label": label });
  const rate = (reliability) => call("PUT", `agents/${segment(name)}`, { reliability });
  const set = async () => {
    if (!field.value || !field.validity.valid) throw new Error("Give a whole number from 0 to 100.");
    await rate(field.value / 100);
    return `Rated ${name}.`;
  };
  return h(
    "form.actions",
    { onsubmit: (event) => event.preventDefault() },
    field,
    action("button", "Set", set),
    pinned && action("button.quiet", "Learn again", () => rate(null).then(() => `Learning ${name} again.`)),
  );
}
