"""Loaders for the evaluation sets. `data` is the folder that holds them, in their publishers' formats."""

import csv
import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

OWN = Path(__file__).parent / "data"
"""Sets that are model-written and model-labelled for Accord, and never trained on."""
HELD_OUT = OWN / "pairs.jsonl"


@dataclass(frozen=True)
class LabelledPair:
    a: str
    b: str
    label: str
    """same, detail, conflict or compatible."""
    kind: str = ""
    domain: str = ""
    fuller: str | None = None
    """For detail: "a" or "b"."""
    outdated: str | None = None
    """For a conflict where `a` holds other facts too: the part of it that `b` outdates."""


@dataclass(frozen=True)
class Question:
    text: str
    answers: list[str]


@dataclass(frozen=True)
class FactStream:
    """Facts in the order given. Of two about one thing, the later is the true one."""

    name: str
    facts: list[str]
    questions: list[Question]


@dataclass(frozen=True)
class Turn:
    id: str
    speaker: str
    text: str
    session: str
    at: datetime

    @property
    def note(self) -> str:
        return f"{self.speaker}: {self.text}"


@dataclass(frozen=True)
class EvidenceQuestion:
    text: str
    category: int
    evidence: list[str]
    """Ids of the turns that hold the answer."""


@dataclass(frozen=True)
class Conversation:
    name: str
    turns: list[Turn]
    questions: list[EvidenceQuestion]


def json_lines(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def labelled_pairs(file: Path) -> list[LabelledPair]:
    return [LabelledPair(**row) for row in json_lines(file)]


def webnlg(data: Path, split: str = "dev", triples: int | None = 1) -> list[tuple[str, str]]:
    """(sentence, the facts it states), for entries of that many triples, or for all with None."""
    rows = []
    for file in sorted((data / "webnlg" / split).glob("*.xml")):
        for entry in ElementTree.parse(file).iter("entry"):
            facts = sorted(triple.text or "" for triple in entry.iter("mtriple"))
            if triples in (None, len(facts)):
                texts = [(lex.findtext("text") or "").strip() for lex in entry.iter("lex")]
                rows += [(text, "\n".join(facts)) for text in texts if text]
    return rows


def factconsolidation(data: Path) -> dict[str, FactStream]:
    """The streams by name: sh_6k and sh_32k are single-hop, mh_6k and mh_32k multi-hop."""
    streams = {}
    for row in json.loads((data / "factconsolidation" / "Conflict_Resolution.json").read_bytes()):
        name = "_".join(row["metadata"]["qa_pair_ids"][0].split("_")[1:3])
        facts = re.findall(r"^\d+\. (.+)$", row["context"], re.MULTILINE)
        questions = [Question(*pair) for pair in zip(row["questions"], row["answers"], strict=True)]
        streams[name] = FactStream(name, facts, questions)
    return streams


def locomo(data: Path) -> list[Conversation]:
    conversations = []
    for row in json.loads((data / "locomo" / "locomo.json").read_bytes()):
        talk = row["conversation"]
        turns = [
            Turn(turn["dia_id"], turn["speaker"], turn["text"], session, _when(talk[f"{session}_date_time"]))
            for session in talk
            if re.fullmatch(r"session_\d+", session)
            for turn in talk[session]
        ]
        questions = [
            EvidenceQuestion(
                qa["question"], qa["category"], re.findall(r"D\d+:\d+", " ".join(qa["evidence"]))
            )
            for qa in row["qa"]
        ]
        conversations.append(Conversation(row["sample_id"], turns, questions))
    return conversations


def paws(data: Path, *, fitted: bool = False) -> list[LabelledPair]:
    """The last 2,000 pairs, never fitted on; or those of the others that share no sentence with them."""
    with (data / "paws" / "dev.tsv").open(encoding="utf-8") as file:
        pairs = [
            LabelledPair(row["sentence1"], row["sentence2"], "same" if row["label"] == "1" else "compatible")
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        ]
    kept = pairs[-2000:]
    if not fitted:
        return kept
    seen = {text for pair in kept for text in (pair.a, pair.b)}
    return [pair for pair in pairs[:-2000] if pair.a not in seen and pair.b not in seen]


def _when(text: str) -> datetime:
    return datetime.strptime(text, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
