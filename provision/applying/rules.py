"""Recreates and creates forwarding rules, with the fresh reads that must come first."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Any

from msgspec import structs

from auditor.clock import now
from auditor.network.links import ACCEPTED, CLOSED
from auditor.resources import kinds
from auditor.resources.compute import ForwardingRule
from auditor.resources.names import COMPUTE_URL, home, short
from auditor.resources.snapshot import Json
from auditor.sources.api_errors import ApiError
from provision import guards
from provision.access import TO_USE_SUBNET, permissions_for
from provision.applying import compute
from provision.applying.cloud import ADDRESS, RULE, shaped
from provision.applying.job import Failed, Job, OperationFailed
from provision.plan import Refused
from provision.state.journal import Act, Fate
from provision.steps import DESCRIPTION, KEPT_FIELDS, CreateRule, RecreateRule, ReserveAddress

OPERATION_TRIES = 3
ACCEPTANCE_POLLS = 8
LONGEST_OPERATION = timedelta(minutes=10)


def recreate_rule(job: Job, step: RecreateRule) -> None:
    """Goes on from wherever the rule is now, so that it can finish what a dead run began."""
    current, delete = job.cloud.find(RULE, step.rule), job.latest(Act.DELETE)
    if current and current["id"] == step.before["id"]:
        if delete and now() - datetime.fromisoformat(delete.time) > LONGEST_OPERATION:
            delete.fate = Fate.FAILED  # it never arrived
        step, current = _delete(job, step), None
    elif not delete or (current and not _is_successor(job, step, current)):
        job.owes_rule = False
        raise Refused(
            f"Someone else has {'replaced' if current else 'deleted'} the rule since it was read.",
            "Check theirs against the old rule, which is in the journal." if delete else "",
        )
    job.saw(Act.DELETE)
    if not current:
        _insert(job, step, {field: step.before[field] for field in KEPT_FIELDS if field in step.before})
    job.saw(Act.CREATE)
    rule = _restore_labels(job, step)
    if current and rule.get("pscConnectionStatus") == CLOSED:  # a dead run made it, and it has closed since
        return recreate_rule(job, structs.replace(step, before=rule))
    job.owes_rule = False
    return _await_acceptance(job, step.rule)


def reserve_address(job: Job, step: ReserveAddress) -> None:
    body = {"addressType": "INTERNAL", "subnetwork": COMPUTE_URL + step.subnet, "description": DESCRIPTION}
    if not job.cloud.find(ADDRESS, step.address):
        require_permissions(job, (need for each in job.entry.repair.steps for need in permissions_for(each)))
        _retrying(
            job, lambda: _operate(job, Act.CREATE, step.address, compute.insert_address(job.cloud, step.address, body))
        )
    address = job.cloud.get(ADDRESS, step.address)
    if address.subnetwork != step.subnet:
        raise Refused(f"Address {short(step.address)} exists already, in another subnet.")
    job.reserved[step.address] = address.address
    job.leaves(step.address, {"address": address.address})


def create_rule(job: Job, step: CreateRule) -> None:
    current = job.cloud.find(RULE, step.rule)
    if not current:
        fields = {"network": COMPUTE_URL + step.network, "allowPscGlobalAccess": step.global_access}
        _insert(job, step, fields | {"description": DESCRIPTION})
    elif shaped(ForwardingRule, current).address != job.reserved[step.address]:
        raise Refused(f"Rule {short(step.rule)} exists already, at another address.")
    _await_acceptance(job, step.rule)


def require_permissions(job: Job, needs: Iterable[tuple[str, list[str]]]) -> None:
    by_resource: dict[str, set[str]] = defaultdict(set)
    for resource, permissions in needs:
        by_resource[resource].update(permissions)
    for resource, needed in by_resource.items():
        if lacking := job.cloud.lacking(resource, sorted(needed)):
            remedy = "`privatepath permissions --role repair` prints a role that has them."
            raise Refused(f"The caller lacks {', '.join(lacking)} on {resource}.", remedy)


def _delete(job: Job, step: RecreateRule) -> RecreateRule:
    """Only what can be made again is deleted. A delete has no precondition, so the rule itself is read last."""

    def delete() -> None:
        nonlocal step
        attachment, address = _fresh_attachment(job, step), job.cloud.get(ADDRESS, step.address)
        require_permissions(job, [*permissions_for(step), (address.subnetwork or home(step.rule), TO_USE_SUBNET)])
        whole = job.cloud.find(RULE, step.rule)
        if not whole and job.latest(Act.DELETE):
            return  # a dead run's delete has just come through
        if not whole or whole["id"] != step.before["id"]:
            raise Refused("Someone else has deleted or replaced the rule since it was read.")
        rule = shaped(ForwardingRule, whole)
        if rule.psc_connection_status != CLOSED:
            raise Refused(f"The rule is {rule.psc_connection_status} now, not CLOSED.")
        if not guards.holds_ip_of(address, rule):
            raise Refused(f"Address {short(step.address)} no longer holds the rule's IP.")
        guards.require_unmanaged(
            step.rule, rule.labels, include_managed=guards.is_managed(step.before.get("labels", {}))
        )
        step = structs.replace(step, before=whole, attachment=attachment)
        job.revise(step)
        _operate(job, Act.DELETE, step.rule, compute.delete_rule(job.cloud, step.rule))

    _retrying(job, delete)
    return step


def _is_successor(job: Job, step: RecreateRule, current: Json) -> bool:
    return job.latest(Act.CREATE) is not None and current.get("IPAddress") == step.before["IPAddress"]


def _insert(job: Job, step: RecreateRule | CreateRule, fields: Json) -> None:
    """Labels are not allowed here, and the address must be given as a link."""

    def insert() -> None:
        attachment = _fresh_attachment(job, step)
        job.revise(structs.replace(step, attachment=attachment))
        links = {"IPAddress": COMPUTE_URL + step.address, "target": COMPUTE_URL + attachment}
        _operate(job, Act.CREATE, step.rule, compute.insert_rule(job.cloud, step.rule, fields | links))

    _retrying(job, insert)


def _restore_labels(job: Job, step: RecreateRule) -> Json:
    """Returns the rule as it is afterwards."""

    def label() -> None:
        rule = _new_rule(job, step.rule)
        labels = step.before["labels"] | rule.get("labels", {})
        if labels != rule.get("labels", {}):
            send = compute.label_rule(job.cloud, step.rule, labels, rule.get("labelFingerprint"))
            _operate(job, Act.LABEL, step.rule, send)

    if step.before.get("labels"):
        _retrying(job, label)
        job.saw(Act.LABEL)
    return _new_rule(job, step.rule)


def _new_rule(job: Job, name: str) -> Json:
    rule = job.cloud.find(RULE, name)
    if not rule:
        raise Failed("The new rule has been deleted by someone else.")
    job.leaves(name, rule)
    return rule


def _await_acceptance(job: Job, name: str) -> None:
    for _ in job.cloud.tries(ACCEPTANCE_POLLS):
        status = _new_rule(job, name).get("pscConnectionStatus", "PENDING")
        if status != "PENDING":
            break
    if status != ACCEPTED:
        raise Failed(f"The new rule is {status}, not {ACCEPTED}.")


def _fresh_attachment(job: Job, step: RecreateRule | CreateRule) -> str:
    endpoints = {name: job.cloud.endpoint(name) for name in step.endpoints}
    if isinstance(step, RecreateRule):
        guards.require_not_automated(step.rule, endpoints.values())
    return str(guards.current_attachment(step.rule, job.cloud.get(kinds.PROJECT, home(step.rule)).number, endpoints))


def _retrying(job: Job, write: Callable[[], None]) -> None:
    """After a failed operation, or a stale fingerprint, everything is read again and a new request ID is used."""
    for _ in job.cloud.tries(OPERATION_TRIES):
        try:
            return write()
        except OperationFailed as error:
            failure: Exception = error
        except ApiError as error:
            if error.status != 412:
                raise
            failure = error
    raise failure


def _operate(job: Job, act: Act, resource: str, send: compute.Send) -> None:
    job.operate(act, send, lambda operation: compute.outcome(job.cloud, resource, operation))


PERFORMERS: dict[type, Callable[[Job, Any], None]] = {
    RecreateRule: recreate_rule,
    ReserveAddress: reserve_address,
    CreateRule: create_rule,
}
