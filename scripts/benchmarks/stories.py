"""The whole job, on small stores of notes as agents write them: updates, duplicates and disputes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import accord
from accord.projections.models.encoder import Encoder, load_encoder
from scripts.benchmarks.belief import new_store
from scripts.benchmarks.datasets import OWN, json_lines
from scripts.benchmarks.judge import START, consolidated, print_cost, share, warm_up

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FIGURES = ("retired", "merged", "disputes", "lost", "alarms")
_MINUTES = 5 / 1440


@dataclass(frozen=True)
class Story:
    """Pairs of notes that no list names are both true, and different."""

    story: str
    notes: list[dict]
    same: list[list]
    outdates: list[list]
    disputes: list[list]
    questions: list[dict] = field(default_factory=list)
    unclear: list[list] = field(default_factory=list)

    @property
    def rows(self) -> list[dict]:
        return [
            {"text": note["text"], "agent": note["agent"], "observed_at": START + timedelta(note["day"])}
            for note in self.notes
        ]


def published(data: Path) -> list[Story]:
    return [Story(**row) for row in json_lines(data / "stories" / "stories.jsonl")]


def linked(row: dict) -> Story:
    """From the form of the training stories. A note comes each day, and a dispute minutes after its rival."""
    pairs = defaultdict(list)
    agent = {note["id"]: note["agent"] for note in row["notes"]}
    for link in row["links"]:
        relation, pair = link["relation"], [link["earlier"], link["later"]]
        if relation == "contradicts" and agent[pair[0]] == agent[pair[1]]:  # An agent never disputes itself.
            relation = "amends" if "old" in link else "replaces"
        pairs[relation].append(pair)
    rivals = {later: earlier for earlier, later in pairs["contradicts"]}
    days: dict[int, float] = {}
    for number, note in enumerate(row["notes"]):
        days[note["id"]] = days[rivals[note["id"]]] + _MINUTES if note["id"] in rivals else number
    outdates = [[*pair, "all"] for pair in pairs["replaces"]] + [[*pair, "part"] for pair in pairs["amends"]]
    notes = [{**note, "day": days[note["id"]]} for note in row["notes"]]
    return Story(row["story"], notes, pairs["same"], outdates, pairs["contradicts"], unclear=pairs["unclear"])


def outcomes(story: Story, memories: list[accord.Memory]) -> Iterator[tuple[str, bool, tuple]]:
    """For each thing that a figure counts: the figure, whether it happened, and the notes' ids."""
    memory = {note["id"]: held for note, held in zip(story.notes, memories, strict=True)}
    gone = {old for old, _, extent in story.outdates if extent == "all"}
    involved = {id for row in (*story.outdates, *story.disputes, *story.unclear) for id in row[:2]}
    alike = {id: {id} for id in memory}
    for one, other in (*story.same, *story.unclear):
        joined = alike[one] | alike[other]
        alike |= dict.fromkeys(joined, joined)
    for old in {old for old, *_ in story.outdates}:
        yield "retired", memory[old].status == "superseded" or bool(memory[old].outdated), (old,)
    for one, other in story.same:
        yield "merged", memory[one].id == memory[other].id, (one, other)
    for one, other in story.disputes:
        yield "disputes", memory[other].id in [rival.id for rival in memory[one].rivals], (one, other)
    for id, held in memory.items():
        if id not in gone:
            strayed = any(memory[other].id == held.id for other in memory.keys() - alike[id])
            yield "lost", held.status == "superseded" or strayed, (id,)
        if id not in involved:
            yield "alarms", held.status == "disputed" or bool(held.outdated), (id,)


def run(data: Path) -> None:
    warm_up()
    print(f"\n{'Stories':24}", *(f"{figure:>14}" for figure in FIGURES))
    stories = published(data)
    measure("English", stories)
    measure(
        "Other languages",
        [linked(row) for row in json_lines(OWN / "languages.jsonl")],
        load_encoder(MULTILINGUAL),
    )
    with new_store() as store:
        rows = [row for story in stories for row in story.rows]
        print("\nThe English stories in one store")
        print_cost(consolidated(store, rows), [row["text"] for row in rows])
    beam(data)
    graphs()


def measure(name: str, stories: list[Story], encoder: Encoder | None = None) -> None:
    flags = defaultdict(list)
    for story in stories:
        with new_store(encoder=encoder) as store:
            for figure, happened, _ in outcomes(story, consolidated(store, story.rows).memories):
                flags[figure].append(happened)
    print(f"{name:24}", *(f"{share(flags[f]):6.1%} of {len(flags[f]):<4}" for f in FIGURES), flush=True)


def beam(data: Path) -> None:
    """One agent writes a note a day: ten others, the old values, ten others, the new values."""
    retired, hidden, marked = [], [], []
    for chat in json_lines(data / "beam" / "updates.jsonl"):
        olds, news = ([update[age] for update in chat["updates"]] for age in ("old", "new"))
        texts = [*chat["others"][:10], *olds, *chat["others"][10:], *news]
        rows = [
            {"text": text, "agent": "assistant", "observed_at": START + timedelta(day)}
            for day, text in enumerate(texts)
        ]
        with new_store() as store:
            memory = dict(zip(texts, consolidated(store, rows).memories, strict=True))
        retired += [memory[old].status == "superseded" or bool(memory[old].outdated) for old in olds]
        others = [*chat["others"], *news]
        hidden += [memory[text].status == "superseded" or memory[text].text != text for text in others]
        marked += [bool(memory[text].outdated) for text in others]
    print(f"\nBEAM: {share(retired):.1%} of {len(retired)} old values retired")
    print(f"Of {len(hidden)} other notes, {share(hidden):.1%} hidden and {share(marked):.1%} partly outdated")


def graphs() -> None:
    """Files of the MCP memory server in which every fact holds, and none is repeated."""
    count: Counter[str] = Counter()
    for file in sorted((OWN / "graphs").iterdir()):
        with new_store() as store:
            store.import_file(file, agent="assistant")
            store.consolidate()
            for memory in store.memories():
                count["memories"] += 1
                count[memory.status] += 1
                count["merged"] += len(memory.observation_ids) - 1
                count["partly outdated"] += bool(memory.outdated)
                count["possibly outdated"] += memory.possibly_outdated
    kinds = "disputed", "superseded", "merged", "partly outdated", "possibly outdated"
    shares = ", ".join(f"{count[kind] / count['memories']:.1%} {kind}" for kind in kinds)
    print(f"\nMCP memory graphs: of {count['memories']} memories, {shares}")
