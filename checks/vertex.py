"""The endpoints themselves."""

from auditor.plugin import Endpoint, Exposure, Severity, Verdict, check, failed, passed
from auditor.resources.names import short


@check("vertex.private", severity=Severity.HIGH)
def endpoint_is_private(endpoint: Endpoint) -> Verdict:
    """The endpoint is reached through Private Service Connect or peering. A dedicated endpoint is public."""
    where = f"Endpoint {short(endpoint.name)} in {endpoint.location}"
    if endpoint.exposure in (Exposure.PSC, Exposure.PEERED):
        return passed(f"{where} uses {endpoint.exposure}.", endpoint.name)
    remedy = "An endpoint cannot be made private: deploy its models to a new one with Private Service Connect."
    return failed(f"{where} is a {endpoint.exposure} endpoint.", endpoint.name, remedy=remedy)


@check("vertex.cmek", enabled=False)
def endpoint_has_a_customer_key(endpoint: Endpoint) -> Verdict:
    """The endpoint is encrypted with a customer-managed key."""
    if key := endpoint.listed.encryption_spec.kms_key_name:
        return passed(f"Endpoint {short(endpoint.name)} is encrypted with key {short(key)}.", key)
    remedy = f"A key is set at creation: deploy the models to a new endpoint, with a key in {endpoint.location}."
    return failed(f"Endpoint {short(endpoint.name)} has no customer-managed key.", endpoint.name, remedy=remedy)
