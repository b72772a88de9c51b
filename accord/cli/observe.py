"""`accord observe`."""

from typing import Annotated

from typer import Argument, Option, Typer

from accord.bootstrap import connect
from accord.cli.options import Agent, AsJson, Db, Namespace, parse_json, standard_input, time_option
from accord.cli.output import print_json, say
from accord.memory.errors import InvalidInput
from accord.memory.inputs import MAX_TEXT_BYTES
from accord.memory.observations import Claim

verbs = Typer()


@verbs.command()
def observe(
    text: Annotated[str, Argument(help="The note, or - to read it from standard input.")],
    agent: Agent,
    session: Annotated[str | None, Option(help="The run or conversation.")] = None,
    observed_at: Annotated[str | None, time_option("When it was seen, if not now.")] = None,
    expires_at: Annotated[str | None, time_option("When a passing fact ends.")] = None,
    claim: Annotated[
        tuple[str, str, str] | None, Option(metavar="SUBJECT ATTRIBUTE VALUE", help="The note's structure.")
    ] = None,
    many: Annotated[bool, Option("--many", help="The claim's attribute takes several values.")] = False,
    tag: Annotated[list[str] | None, Option(help="Repeat for several.")] = None,
    metadata: Annotated[str | None, Option(metavar="JSON", help="An object to filter on later.")] = None,
    confidence: Annotated[float | None, Option(help="The agent's own, from 0 to 1.")] = None,
    derived_from: Annotated[
        list[str] | None, Option(metavar="ID", help="A memory that this only repeats.")
    ] = None,
    key: Annotated[str | None, Option(help="Makes a retry safe.")] = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Append a note to the log, and print its id."""
    if many and not claim:
        raise InvalidInput("--many describes a claim; add --claim SUBJECT ATTRIBUTE VALUE")
    with connect(db, namespace=namespace) as store:
        observation = store.observe(
            _piped_note() if text == "-" else text,
            agent=agent,
            session=session,
            observed_at=observed_at,
            expires_at=expires_at,
            claim=Claim(*claim, many=many) if claim else None,
            tags=tag,
            metadata=parse_json("--metadata", metadata),
            confidence=confidence,
            derived_from=derived_from,
            key=key,
        )
    if as_json:
        print_json(observation)
    else:
        say(observation.id)


def _piped_note() -> str:
    # A byte-order mark and the last line ending do not count.
    text = standard_input(MAX_TEXT_BYTES + 7, f"text is longer than {MAX_TEXT_BYTES:,} bytes; split it")
    return text.replace("\r\n", "\n").removesuffix("\n")
