"""Holds a saved plan against a fresh one: only what would be planned and proved again today goes ahead."""

from collections.abc import Container

from msgspec import structs

from provision.plan import Plan, Refusal, Repair
from provision.steps import BindZone, ChangeRecords, CreateZone, Step, resource_of

STALE = "What it would change has changed since the plan was made."


def still_valid(saved: Plan, fresh: Plan, written: Container[str]) -> Plan:
    """`written` holds the resources that the journal shows this very plan to have changed."""
    ours = {step.network for repair in saved.repairs for step in repair.steps if isinstance(step, BindZone)}
    today = {repair.need.key: repair for repair in fresh.repairs}
    objections = {refusal.need.key: refusal for refusal in fresh.refusals}
    blindness = next((refusal for refusal in fresh.refusals if refusal.is_blind), None)
    repairs, refusals = [], [objections[each.need.key] for each in saved.refusals if each.need.key in objections]
    for repair in saved.repairs:
        key = repair.need.key
        if key in today and _continues(repair, today[key], ours):
            repairs.append(today[key])
        elif key in objections:
            refusals.append(objections[key])
        elif key not in today and blindness:
            refusals.append(structs.replace(blindness, need=repair.need))
        elif key in today or not any(resource_of(step) in written for step in repair.steps):
            refusals.append(Refusal(repair.need, STALE, "Plan again."))
    return Plan(saved.request, tuple(repairs), tuple(refusals))


def _continues(saved: Repair, fresh: Repair, ours: set[str]) -> bool:
    """Whether the fresh steps are the saved ones, or what an interrupted run left of them."""
    return all(any(_covers(approved, step, ours) for approved in saved.steps) for step in fresh.steps)


def _covers(approved: Step, step: Step, ours: set[str]) -> bool:
    """Once the plan has made or bound a zone, the same work is planned in other words."""
    if isinstance(approved, CreateZone) and isinstance(step, ChangeRecords):
        return step.zone == approved.zone and not step.deletions and set(step.additions) <= set(approved.records)
    if not (isinstance(approved, BindZone) and isinstance(step, BindZone)):
        return approved == step
    return (
        (step.zone, step.network, step.clusters) == (approved.zone, approved.network, approved.clusters)
        and set(step.others) - ours == set(approved.others) - ours
        and {record.meaning for record in step.records} <= {record.meaning for record in approved.records}
    )
