import { get } from "../api.js";
import { h, plain } from "../dom.js";
import { badge, count, empty, heading, meter, percent, said, section, stats, table } from "../parts.js";

const HEADINGS = ["Conflict rate", "Writes", "Conflicts", "Merged", "Re-planned", "Escalated"];
const MOST_ROWS = 20;

export default async function rates() {
  const { total, by_prefix, by_agent, by_interface, advice } = (await get("status")).conflict_rates;
  const top = heading(
    "Conflict rates",
    "How often the latest writes to records met a change their writer had not seen.",
  );
  if (!total.writes) return [top, empty("No records have been written", "Observations never conflict.")];
  return [
    top,
    stats({
      "Conflict rate": [percent(total.rate, 1), badge(total.health)],
      Writes: count(total.writes),
      Conflicts: count(total.conflicts),
      "Median read to write": total.intervals ? `${total.intervals.median.toPrecision(2)} s` : "–",
    }),
    advice && h("p.notice", plain(advice)),
    group("Prefix", by_prefix),
    group("Agent", by_agent),
    group("Interface", by_interface),
  ];
}

function group(title, rates) {
  const worst = Object.entries(rates).sort(([, a], [, b]) => b.conflicts - a.conflicts);
  const cells = ([name, rate]) => [
    said(name),
    meter(rate.rate, rate.health, percent(rate.rate, 1)),
    count(rate.writes),
    count(rate.conflicts),
    ...[rate.merged, rate.replanned, rate.escalated].map((share) => (rate.conflicts ? percent(share) : "–")),
  ];
  const cut = worst.length > MOST_ROWS ? ` (the worst ${MOST_ROWS} of ${worst.length})` : "";
  const grid = table([title, ...HEADINGS], worst.slice(0, MOST_ROWS).map(cells));
  grid.classList.add("rates");
  return section(`By ${title.toLowerCase()}${cut}`, grid);
}
