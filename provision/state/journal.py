"""The journal: each write is recorded before it is sent. It is both the way back from a crash and the audit trail."""

import re
import secrets
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum

import msgspec
from msgspec import Struct, field

from auditor.clock import now, timestamp
from auditor.documents import parse_versioned
from auditor.errors import UsageError
from auditor.resources.snapshot import Json
from provision.plan import Repair, RepairKind
from provision.state.store import Holder, Store
from provision.steps import Step

SCHEMA_VERSION = 1
PENDING, FINISHED = "pending", "journal"
RUN_TIME = "%Y%m%dT%H%M%SZ"


class Act(StrEnum):
    CREATE = "create"
    DELETE = "delete"
    LABEL = "label"
    RECORDS = "change-records"
    BIND = "set-networks"


class Fate(StrEnum):
    SENT = "sent"
    """It may or may not have happened."""
    DONE = "done"
    FAILED = "failed"


class Result(StrEnum):
    STARTED = "started"
    APPLIED = "applied"
    REFUSED = "refused"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


class Write(Struct):
    step: int
    act: Act
    run: str
    identity: str
    time: str
    request_id: str
    fate: Fate = Fate.SENT
    operation: str = ""
    error: str = ""


class Entry(Struct):
    """One repair."""

    schema_version: int
    run: str
    number: int
    by: Holder
    repair: Repair
    """Its steps hold each resource as it was before."""
    plan_checksum: str = ""
    writes: list[Write] = field(default_factory=list)
    after: dict[str, Json] = field(default_factory=dict)
    """Each resource as it was read afterwards."""
    result: Result = Result.STARTED
    message: str = ""
    finished: str = ""

    @property
    def pending_name(self) -> str:
        return f"{PENDING}/{self.run}-{self.number:04}.json"

    @property
    def finished_name(self) -> str:
        return f"{FINISHED}/{self.run}/{self.number:04}-{self.repair.need.kind}.json"

    def written(self) -> list[tuple[Step, set[Act]]]:
        """The steps that changed something, or may have, and how."""
        acts: dict[int, set[Act]] = defaultdict(set)
        for write in self.writes:
            if write.fate is not Fate.FAILED:
                acts[write.step].add(write.act)
        return [(step, acts[number]) for number, step in enumerate(self.repair.steps) if number in acts]


def new_run() -> str:
    return f"{now():{RUN_TIME}}-{secrets.token_hex(3)}"


class Journal:
    def __init__(self, store: Store, holder: Holder) -> None:
        self.store, self.holder = store, holder
        self._count = 0

    def begin(self, repair: Repair, plan_checksum: str) -> Entry:
        """An entry that is stored with its first write: a repair that writes nothing leaves no trace."""
        self._count += 1
        return Entry(SCHEMA_VERSION, self.holder.run, self._count, self.holder, repair, plan_checksum)

    def save(self, entry: Entry) -> None:
        self.store.write(entry.pending_name, _encoded(entry))

    def finish(self, entry: Entry, result: Result, message: str = "") -> None:
        entry.result, entry.message, entry.finished = result, message, timestamp()
        if entry.writes:
            self.store.write(entry.finished_name, _encoded(entry))
            self.store.delete(entry.pending_name)

    def tidy(self) -> None:
        """Leaves pending only the rules that may be missing. Anything else is harmless, and is planned afresh."""
        for entry in self.pending():
            if self.store.read(entry.finished_name) is not None:  # its run died just after finishing it
                self.store.delete(entry.pending_name)
            elif entry.repair.need.kind is not RepairKind.CLOSED_PSC:
                self.finish(entry, Result.INTERRUPTED)

    def pending(self) -> list[Entry]:
        return list(self._entries(self.store.names(PENDING)))

    def half_made_rules(self) -> list[Entry]:
        return [entry for entry in self.pending() if entry.repair.need.kind is RepairKind.CLOSED_PSC]

    def pending_location(self, entry: Entry) -> str:
        return f"{self.store.location}/{entry.pending_name}"

    def since(self, time: datetime, kind: str = "") -> Iterator[Entry]:
        names = self.store.names(FINISHED)
        return self._entries([name for name in names if name >= f"{FINISHED}/{time:{RUN_TIME}}" and kind in name])

    def of_run(self, run: str) -> list[Entry]:
        names = self.store.names(f"{FINISHED}/{run}") if re.fullmatch(r"\w+-\w+", run) else []
        entries = {each.number: each for each in (*self.pending(), *self._entries(names)) if each.run == run}
        if not entries:
            runs = list(dict.fromkeys(name.split("/")[1] for name in self.store.names(FINISHED)))
            latest = f"The latest: {', '.join(runs[-3:])}" if runs else "It holds none."
            raise UsageError(f"{self.store.location} has no run {run} that changed anything. {latest}")
        return [entry for _, entry in sorted(entries.items())]

    def _entries(self, names: list[str]) -> Iterator[Entry]:
        expected = "a whole journal entry (restore it, or check its resource by hand and then remove the file)"
        for name in names:
            if (data := self.store.read(name)) is not None:
                yield parse_versioned(f"{self.store.location}/{name}", data, Entry, expected, SCHEMA_VERSION)


def _encoded(entry: Entry) -> bytes:
    return msgspec.json.format(msgspec.json.encode(entry)) + b"\n"
