"""The ledger's statements. They are built once, since building one costs more than running it."""

from sqlalchemy import BigInteger, ColumnElement, FromClause, Text, and_, bindparam, func, select

from accord.projections.belief.view import Link
from accord.projections.tables import corrections, links, placements, settings

_NAMESPACE, _REVISION = bindparam("namespace", type_=Text), bindparam("revision", type_=BigInteger)
_POSITIONS = bindparam("positions", type_=BigInteger, expanding=True)


def _held(table: FromClause) -> ColumnElement[bool]:
    return and_(table.c.namespace == _NAMESPACE, table.c.since <= _REVISION)


ABOUT = {
    table: select(table).where(_held(table), table.c.observation.in_(_POSITIONS))
    for table in (placements, links, corrections)
}

_asked = placements.alias()
_questions = select(_asked.c.question).where(
    _asked.c.namespace == _NAMESPACE, _asked.c.observation.in_(_POSITIONS)
)
_PLACED = (
    select(
        *(placements.c[name] for name in ("since", "observation", "statement")),
        *(corrections.c[name] for name in ("since", "kind", "other")),
        *(links.c[name] for name in ("since", *Link._fields)),
        placements.c.question,
    )
    .outerjoin_from(
        placements,
        corrections,
        and_(_held(corrections), corrections.c.observation == placements.c.observation),
    )
    .outerjoin_from(placements, links, and_(_held(links), links.c.observation == placements.c.observation))
    .where(_held(placements))
)
IN_QUESTIONS = _PLACED.where(placements.c.question.in_(_POSITIONS))
IN_RANGE = _PLACED.where(placements.c.question.between(bindparam("first"), bindparam("last")))
ON_QUESTIONS = _PLACED.where(placements.c.question.in_(_questions))
"""Each placement on the questions of some observations, beside each of its corrections and links."""

LAST_SETTING = select(func.max(settings.c.since)).where(_held(settings), settings.c.type == bindparam("type"))
LAST_PLACED = select(func.max(placements.c.observation)).where(placements.c.namespace == _NAMESPACE)
CORRECTED = select(corrections.c.observation).where(_held(corrections))
