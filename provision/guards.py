"""What must hold before a write. The planner asks of the Snapshot; the applier asks again of fresh reads."""

from collections.abc import Iterable, Mapping

from auditor.resources.compute import Address, ForwardingRule
from auditor.resources.names import leaf, project_of, region_of, short
from auditor.resources.shape import Labels
from auditor.resources.vertex import VertexEndpoint
from auditor.wording import listing
from provision.plan import Refused
from provision.steps import OUR_LABELS

MANAGED_LABELS = ("goog-terraform-provisioned", "managed-by-cnrm")
AUTOMATION_PREFIX = "sca-auto-"


def current_attachment(rule: str, project_number: str, endpoints: Mapping[str, VertexEndpoint]) -> str:
    """The one attachment that a rule of this name would be accepted on."""
    for name, endpoint in endpoints.items():
        if not endpoint.uses_psc:
            raise Refused(f"Endpoint {short(name)} does not use Private Service Connect.")
        if not endpoint.deployments or not endpoint.attachments:
            raise Refused(
                f"Endpoint {short(name)} has no model deployed: there is nothing to connect to.", "Deploy one."
            )
        allowlist = endpoint.private_service_connect_config.project_allowlist or [project_of(name)]
        if {project_of(rule), project_number}.isdisjoint(map(leaf, allowlist)):
            raise Refused(f"Project {project_of(rule)} is not on the allowlist of endpoint {short(name)}.")
    attachment, *others = sorted({each for endpoint in endpoints.values() for each in endpoint.attachments})
    if others:
        raise Refused(
            f"It would have to reach {len(others) + 1} attachments, for {listing(map(short, endpoints))}.",
            "Choose its endpoint with --connect, and give the others rules of their own.",
        )
    if region_of(attachment) != region_of(rule):
        raise Refused(f"The rule is in {region_of(rule)}, but the attachment is in {region_of(attachment)}.")
    return attachment


def require_not_automated(rule: str, endpoints: Iterable[VertexEndpoint]) -> None:
    owned = (each.forwarding_rule or "" for endpoint in endpoints for each in endpoint.automations)
    # Automation may name the project by number, so the rest of the name decides.
    if leaf(rule).startswith(AUTOMATION_PREFIX) or _place(rule) in map(_place, owned):
        raise Refused("Vertex AI's automation owns this rule.", "Redeploy the model; automation then makes a new rule.")


def _place(rule: str) -> str:
    return rule.partition("/regions/")[2]


def holds_ip_of(address: Address, rule: ForwardingRule) -> bool:
    return address.address == rule.address and rule.name in address.users


def is_ours(labels: Labels) -> bool:
    return OUR_LABELS.items() <= labels.items()


def is_managed(labels: Labels) -> bool:
    return any(label in labels for label in MANAGED_LABELS)


def require_unmanaged(resource: str, labels: Labels, include_managed: bool) -> None:
    if is_managed(labels) and not include_managed:
        raise Refused(
            f"{short(resource)} is managed by Terraform or Config Connector, which would undo a repair.",
            "Change it there (for a rule, Terraform has recreate_closed_psc), or pass --include-managed.",
        )
