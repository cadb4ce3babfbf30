"""Holds the reverse of a run against the zones as they are now."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import structs

from provision.applying.cloud import Cloud
from provision.applying.dns import is_left_to_undo
from provision.plan import Refusal, Repair, refusing
from provision.steps import Step, resource_of


def left_to_undo(cloud: Cloud, reversals: Sequence[Repair]) -> tuple[list[Repair], list[Refusal]]:
    """Steps that are undone already are dropped, and a repair whose zone someone has changed is refused."""
    left: list[Repair] = []
    refusals: list[Refusal] = []
    earlier: dict[str, list[Step]] = defaultdict(list)
    for repair in reversals:
        cloud.start_clock()
        with refusing(repair.need, refusals):
            steps = tuple(step for step in repair.steps if is_left_to_undo(cloud, step, earlier[resource_of(step)]))
            if steps:
                left.append(structs.replace(repair, steps=steps))
            for step in steps:
                earlier[resource_of(step)].append(step)
    return left, refusals
