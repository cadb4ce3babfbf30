import pytest

CORE = {
    "dns.endpoint-record",
    "dns.other-hosts",
    "dns.restricted-vip",
    "dns.wildcard-cname",
    "firewall.api-egress",
    "firewall.psc-egress",
    "perimeter.membership",
    "perimeter.services",
    "psc.allowlist",
    "psc.consumer",
    "psc.region",
    "psc.status",
    "route.vip",
    "subnet.private-access",
    "vertex.private",
}


@pytest.mark.parametrize(
    "scope",
    [
        ("--organization", "1000"),
        ("--project", "ml-serving"),
        ("--project", "app-prod"),
        ("--endpoint", "projects/ml-serving/locations/us-central1/endpoints/4242"),
    ],
)
def test_every_core_check_passes_from_any_scope(cli, sandbox, scope):
    cli.scope = scope
    result = cli.audit()
    assert (result.code, result.open, result.gaps) == (0, {}, [])
    assert {finding["check"] for finding in result.findings()} >= CORE
    assert not sandbox.writes
