"""Records, escalations and conflict rates, for people."""

import json
from collections.abc import Iterable

from accord.cli.output import print_table, say, when
from accord.memory.records.values import Escalation, Record
from accord.projections.views.records import ConflictRates, Rate

_GROUPS_SHOWN = 8


def print_record(record: Record) -> None:
    deleted = ", deleted" if record.deleted else ""
    origin = f"by {record.agent} at {when(record.recorded_at)} UTC"
    say(f"{record.name}: version {record.version}{deleted}, {origin}")
    if record.fields:
        print_table(
            ("Field", "Value"), ((name, _value(v)) for name, v in record.fields.items()), wide="Value"
        )


def print_history(versions: Iterable[Record]) -> None:
    rows = ((record.version, when(record.recorded_at), record.agent, _change(record)) for record in versions)
    print_table(("Version", "Recorded (UTC)", "Agent", "Change"), rows, wide="Change")


def print_escalation(case: Escalation) -> None:
    say(f"{case.id}  {case.agent} could not write {case.name}, read at version {case.read_version}")
    rows = [(case.agent, "wants", name, _value(value)) for name, value in case.changes.items()]
    rows += [(case.agent, "wants", name, "(removed)") for name in case.remove]
    rows += [(case.changed_by[name], "wrote", name, _value(value)) for name, value in case.changed.items()]
    print_table(("Agent", "", "Field", "Value"), rows, wide="Value")


def print_rates(rates: ConflictRates) -> None:
    if not rates.total.writes:
        return
    rows = [_rate_row("all records", rates.total)]
    groups = {"prefix": rates.by_prefix, "agent": rates.by_agent, "interface": rates.by_interface}
    for kind, group in groups.items():
        rows += [_rate_row(f"{kind} {name}", rate) for name, rate in list(group.items())[:_GROUPS_SHOWN]]
        if len(group) > _GROUPS_SHOWN:
            rows.append([f"and {len(group) - _GROUPS_SHOWN:,} more in --json"])
    say("")
    headings = ("Latest writes", "Tried", "Conflicts", "Merged", "Re-planned", "Escalated", "Read to write")
    print_table(headings, rows, wide="Latest writes")
    if rates.total.intervals:
        say("Read to write: the median and the longest interval among the conflicts.")
    if rates.advice:
        say(rates.advice)


def _rate_row(label: str, rate: Rate) -> list[str]:
    shares = [
        f"{share:.0%}" if rate.conflicts else "" for share in (rate.merged, rate.replanned, rate.escalated)
    ]
    waits = f"{rate.intervals.median:.2f}, {rate.intervals.longest:.2f} s" if rate.intervals else ""
    return [label, f"{rate.writes:,}", f"{rate.rate:.1%} {rate.health}", *shares, waits]


def _change(record: Record) -> str:
    if record.deleted:
        return "deleted"
    fields = record.fields
    return "; ".join(f"{n} = {_value(fields[n])}" if n in fields else f"{n} removed" for n in record.changed)


def _value(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
