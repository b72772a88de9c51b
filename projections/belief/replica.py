"""The view's rows, held in the process, so that a recall need not ask the database what is believed."""

import pickle
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import Connection

from accord.memory.database import chunks
from accord.projections.belief.queries import CORRECTED, IN_QUESTIONS, IN_RANGE
from accord.projections.belief.view import concerned, questions_of
from accord.projections.projector import Projector

Row = tuple[Any, ...]

_UNPLACED, _ALONE = 0, -1
_BLANK = (None,) * (len(IN_RANGE.selected_columns) - 4)
_PAGE = 10_000
_LONGEST = 500  # Rows. A longer question stays in the database, or each update would read all of it again.


class Replica:
    """It holds ids and verdicts, never text."""

    def __init__(self) -> None:
        self.revision = 0
        self.checked_through = -1
        """The log has no decision up to this position that is not in here."""
        self._question_of = array("q")  # By position. A question that is not held is for the database.
        self._held: dict[int, bytes] = {}
        self._long: set[int] = set()

    @property
    def nbytes(self) -> int:
        return 8 * len(self._question_of) + 250 * len(self._held)

    def rows(self, positions: Iterable[int]) -> list[Row] | None:
        """What `ON_QUESTIONS` gives for these observations, if there is nothing more to know about them."""
        rows: list[Row] = []
        questions = set()
        for position in positions:
            question = self._question_of[position] if position <= self.revision else _UNPLACED
            if question == _ALONE:
                rows.append((0, position, position, *_BLANK, position))
            elif question != _UNPLACED:
                questions.add(question)
        if not self._held.keys() >= questions:
            return None
        return rows + [row for question in questions for row in pickle.loads(self._held[question])]

    def catch_up(self, projector: Projector, connection: Connection, revision: int) -> None:
        """In a snapshot in which the view has this revision."""
        namespace = projector.log.namespace
        given = {"namespace": namespace, "revision": revision}
        self._question_of.frombytes(bytes(8 * max(revision + 1 - len(self._question_of), 0)))
        if revision > 2 * self.revision:
            self._drop(connection.scalars(CORRECTED, given).all())
            for first in range(1, revision, _PAGE):
                self._hold(connection.execute(IN_RANGE, given | {"first": first, "last": first + _PAGE - 1}))
        else:
            after = self.revision
            while after < revision:
                page = projector.page(connection, after)
                self._drop(changed := concerned(page))
                for chunk in chunks(set(questions_of(connection, namespace, changed).values()) - self._long):
                    self._hold(connection.execute(IN_QUESTIONS, given | {"positions": chunk}))
                after = page[-1].position
        self.revision = revision

    def _drop(self, positions: Collection[int]) -> None:
        for position in positions:
            self._held.pop(self._question_of[position], None)
            self._question_of[position] = position

    def _hold(self, rows: Iterable[Any]) -> None:
        by_question: dict[int, list[Row]] = defaultdict(list)
        for row in map(tuple, rows):
            by_question[row[-1]].append(row)
        for question, own in by_question.items():
            if len(own) == 1 and own[0][1:-1] == (question, question, *_BLANK):
                self._question_of[question] = _ALONE
                continue
            self._drop(members := {row[1] for row in own})
            if len(own) > _LONGEST:
                self._long.add(question)
            else:
                self._held[question] = pickle.dumps(own)
                for position in members:
                    self._question_of[position] = question
