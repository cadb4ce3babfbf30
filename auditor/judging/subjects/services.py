"""The selected Cloud Run services, and the policy's entries that select them."""

from dataclasses import dataclass

from auditor.judging.check import finds
from auditor.network.estate import Estate
from auditor.network.services import Service
from auditor.network.subject import Subject
from auditor.policy import SelectedService
from auditor.resources import kinds


@finds(Service, kinds.FOR_SERVICES, lambda estate: estate.services.gaps)
def services(estate: Estate) -> list[Service]:
    return estate.services.all


@dataclass(frozen=True, eq=False)
class Selector(Subject):
    """An entry of the policy's `run.services`."""

    number: int
    entry: SelectedService

    @property
    def resource(self) -> str:
        return f"run.services[{self.number}]"


@finds(Selector, kinds.FOR_SERVICES)
def selectors(estate: Estate) -> list[Selector]:
    entries = estate.policy.run.services if estate.projects.in_scope else ()
    return [Selector(number, entry) for number, entry in enumerate(entries)]
