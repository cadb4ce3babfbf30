"""Carries out one repair's writes, each journalled before it is sent."""

import uuid
from collections.abc import Callable
from typing import Protocol

from msgspec import structs

from auditor.clock import timestamp
from auditor.resources.snapshot import Json
from auditor.sources.api import TRIES
from auditor.sources.api_errors import ApiError
from provision.applying.cloud import PATIENCE, Cloud, is_worth_retrying, sdk_errors
from provision.plan import RepairKind
from provision.state.journal import Act, Entry, Fate, Journal, Write
from provision.steps import Step

OPERATION_POLLS = 1000


class Failed(Exception):
    """A write did not work, or we cannot tell that it did."""


class OperationFailed(Failed):
    """Google took the request and says that it did not happen."""


class Operation(Protocol):
    def start(self, request_id: str) -> str:
        """Sends the write, and returns its operation's name."""

    def outcome(self, name: str) -> str | None:
        """None while it runs; then why it failed, or an empty string."""


class Job:
    def __init__(self, cloud: Cloud, journal: Journal, entry: Entry) -> None:
        self.cloud, self._journal, self.entry = cloud, journal, entry
        self._in_doubt = {write.request_id for write in entry.writes if write.fate is Fate.SENT}
        self.step = 0
        self.owes_rule = entry.repair.need.kind is RepairKind.CLOSED_PSC
        """Cleared once a rule that we set out to delete is known to be whole, or no longer ours to restore."""
        self.reserved: dict[str, str] = {}
        """The IP of each address that the repair has reserved."""
        self.notes: list[str] = []
        """What the operator should know although the repair has worked."""

    def latest(self, act: Act) -> Write | None:
        """The current step's last write of this kind, unless it failed."""
        writes = [write for write in self.entry.writes if (write.step, write.act) == (self.step, act)]
        return writes[-1] if writes and writes[-1].fate is not Fate.FAILED else None

    def saw(self, act: Act) -> None:
        """A fresh read shows the write to have happened."""
        if write := self.latest(act):
            write.fate = Fate.DONE

    def revise(self, step: Step) -> None:
        """Keep the step as it is really carried out. The next write stores it."""
        steps = [step if number == self.step else each for number, each in enumerate(self.entry.repair.steps)]
        self.entry.repair = structs.replace(self.entry.repair, steps=tuple(steps))

    def leaves(self, resource: str, whole: Json) -> None:
        self.entry.after[resource] = whole

    def operate(self, act: Act, is_done: Callable[[], bool], operation: Operation) -> None:
        """A Compute write. It is resent under the same request ID; if Google never says how it went, a read does."""
        write = self._announce(act)
        try:
            write.operation = self.cloud.persist(lambda: self._send(write, lambda: operation.start(write.request_id)))
            self._await(write, operation)
        except ApiError:
            looks = self.cloud.tries(PATIENCE if write.operation else TRIES)
            if write.fate is Fate.FAILED or not any(is_done() for _ in looks):
                raise
        self.saw(act)

    def converge(self, act: Act, is_done: Callable[[], bool], send: Callable[[], str]) -> None:
        """A Cloud DNS write, which has no request ID: after any doubt it is read again, and resent only if absent.

        `is_done` reads afresh, and raises Refused if the write is no longer right. `send` returns the operation's name.
        """
        error, is_accepted = None, False
        for attempt in self.cloud.tries(PATIENCE):
            if is_done():
                return self.saw(act)
            if error and (not is_worth_retrying(error) or (error.is_transient and attempt > TRIES)):
                break
            if not is_accepted:
                write = self._announce(act)
                try:
                    write.operation, is_accepted, error = self._send(write, send), True, None
                except ApiError as failure:
                    error = failure
                if is_accepted and is_done():
                    return self.saw(act)
        raise error or Failed("Cloud DNS took the change, but it has not taken effect yet.")

    def _await(self, write: Write, operation: Operation) -> None:
        for _ in self.cloud.tries(OPERATION_POLLS):
            error = operation.outcome(write.operation)
            if error:
                write.fate, write.error = Fate.FAILED, error
                raise OperationFailed(f"Operation {write.operation} failed: {error}")
            if error is not None:
                return
        raise Failed(f"Operation {write.operation} did not finish within --deadline.")

    def _send(self, write: Write, send: Callable[[], str]) -> str:
        """One try. A refusal shows that the write did not happen only if no earlier try can have got through."""
        self._journal.store.require_lock()
        is_first = write.request_id not in self._in_doubt
        write.fate = Fate.SENT
        try:
            with sdk_errors():
                return send()
        except ApiError as error:
            write.error = str(error)
            if error.is_transient:
                self._in_doubt.add(write.request_id)
            elif is_first:
                write.fate = Fate.FAILED
            raise

    def _announce(self, act: Act) -> Write:
        """A write that may have got through keeps its request ID; any other takes a new one."""
        write = self.latest(act)
        if not write or write.fate is not Fate.SENT:
            holder = self._journal.holder
            write = Write(self.step, act, holder.run, holder.identity, timestamp(), str(uuid.uuid4()))
            self.entry.writes.append(write)
        self._journal.save(self.entry)
        return write
