"""Two house rules: one about what privatepath already reads, and one that reads something more."""

from auditor.plugin import ClientNetwork, Endpoint, Estate, Kind, Severity, Shape, Verdict, check, failed, passed


@check("example.residency", severity=Severity.HIGH)
def endpoint_is_in_europe(endpoint: Endpoint) -> Verdict:
    """Each endpoint is in a European region."""
    message = f"The endpoint is in {endpoint.location}."
    if endpoint.location.startswith("europe-"):
        return passed(message, endpoint.name)
    return failed(message, endpoint.name, remedy="Deploy its models to an endpoint in Europe.")


class NetworkMtu(Shape, frozen=True):
    mtu: int = 1460


NETWORK_MTU = Kind(
    name="example-network-mtu",
    shape=NetworkMtu,
    service="compute",
    path="/compute/v1/{scope}",
    permission="compute.networks.get",
    role="roles/compute.networkViewer",
)


@check("example.mtu", needs=[NETWORK_MTU])
def network_has_jumbo_frames(client: ClientNetwork, estate: Estate) -> Verdict:
    """Each client's network carries jumbo frames."""
    mtu = estate.snapshot.one(NETWORK_MTU, client.network).mtu
    if mtu >= 8896:
        return passed(f"The MTU is {mtu}.", client.network)
    return failed(f"The MTU is {mtu}.", client.network, remedy="Stop the network's VMs, then set its MTU to 8896.")
