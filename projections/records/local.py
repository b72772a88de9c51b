"""The records' primitives, on the database itself."""

from accord.memory.leases import Leases
from accord.memory.log import PAGE, Log
from accord.memory.records import writing
from accord.memory.records.conflict import Conflict
from accord.memory.records.events import Closed, Declared, escalation_of, record_of
from accord.memory.records.requests import Closing, Declaration, History, Listing, Lookup, Write
from accord.memory.records.values import Escalation, Record, Rule
from accord.projections.records.transactions import Transactions

LEASE_SCOPE = "record:"


class LocalRecords:
    def __init__(self, log: Log) -> None:
        self.leases = Leases(log, scope=LEASE_SCOPE)
        self.transactions = Transactions(log)

    def get(self, asked: Lookup) -> Record:
        with self.transactions.reading() as state:
            event = state.event(asked.name, asked.version)
            record = record_of(event, state.now) if event else None
            if asked.version and not record:
                raise state.missing(f"version {asked.version} of record {asked.name!r}")
            if not record or (record.deleted and not asked.version):
                raise state.missing(f"record {asked.name!r}")
            return record

    def history(self, asked: History) -> list[Record]:
        with self.transactions.reading() as state:
            versions = state.history(asked)
            if not versions and not state.event(asked.name):
                raise state.missing(f"record {asked.name!r}")
            return versions

    def listing(self, asked: Listing) -> list[Record]:
        with self.transactions.reading() as state:
            return state.listing(asked)

    def written_after(self, position: int, limit: int = PAGE) -> list[Record]:
        """To follow the records: the current version of each written since, deletions too, by position."""
        with self.transactions.reading() as state:
            return state.written_after(position, limit)

    def write(self, write: Write) -> Record:
        with self.transactions.writing() as state:
            # The key comes first, or a write would conflict with its own retry.
            if event := writing.earlier(state, write):
                return record_of(event, state.now)
            self.leases.check(state.connection, write.name, write.lease, write.agent)
            outcome = writing.decide(state, write)
            if not isinstance(outcome, Conflict):
                return record_of(self.transactions.append(state, outcome), state.now)
            self.transactions.append(state, writing.refusal(state, write, outcome))
        raise outcome

    def rules(self) -> list[Rule]:
        with self.transactions.reading() as state:
            return state.rules()

    def declare(self, declaration: Declaration) -> None:
        rule = Rule(glob=declaration.glob, fields=sorted(set(declaration.fields)), kind=declaration.kind)
        with self.transactions.writing() as state:
            in_force = rule in state.rules()
            if declaration.drop and not in_force:
                raise state.missing(f"{rule.kind} rule on {rule.fields} for {rule.glob!r}")
            # Programs declare their rules at every start, and that must not grow the log.
            if declaration.drop or not in_force:
                declared = Declared(rule=rule, drop=declaration.drop)
                self.transactions.append(state, declared.by(declaration.agent))

    def escalate(self, write: Write) -> Escalation:
        with self.transactions.writing() as state:
            return escalation_of(self.transactions.append(state, writing.escalation(state, write)))

    def escalations(self) -> list[Escalation]:
        with self.transactions.reading() as state:
            return list(state.escalations().values())

    def close(self, closing: Closing) -> Escalation:
        with self.transactions.writing() as state:
            for position, escalation in state.escalations().items():
                if escalation.id == closing.id:
                    closed = Closed(name=escalation.name, escalation=position)
                    self.transactions.append(state, closed.by(closing.agent))
                    return escalation
            raise state.missing(f"open escalation {closing.id!r}")
