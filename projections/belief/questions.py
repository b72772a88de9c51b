"""Walks the questions of a namespace in bounded memory."""

from collections.abc import Iterator

from sqlalchemy import select

from accord.memory.database import chunks
from accord.projections.belief.beliefs import Beliefs
from accord.projections.belief.ledger import Ledger
from accord.projections.belief.timeline import Timeline
from accord.projections.tables import placements


def timelines(ledger: Ledger, *, contested: bool) -> Iterator[tuple[Beliefs, Timeline]]:
    """Of the questions with more than one observation or, if `contested`, more than one statement."""
    part = placements.c.statement if contested else placements.c.observation
    query = select(placements.c.question).distinct().order_by(placements.c.question)
    with ledger.projector.reading() as (connection, _):
        own = placements.c.namespace == ledger.projector.log.namespace
        questions = connection.scalars(query.where(own, part != placements.c.question)).all()
    for chunk in chunks(questions, 500):
        beliefs = Beliefs(Ledger(ledger.projector, ledger.revision))
        beliefs.ledger.load(chunk)
        for statement, *_ in list(beliefs.evidence.statements.values()):
            yield beliefs, beliefs.ledger.timeline(statement)
