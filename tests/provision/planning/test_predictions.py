"""Prediction records that lead to the wrong address."""

import pytest

from tests.support.planning import TERRAFORM, client, open_network

REPOINT = ["--repoint"]


@pytest.fixture(autouse=True)
def stale(estate):
    estate.prediction_record.body.update(rrdatas=["10.0.0.99"], ttl=60)


def test_an_address_that_nothing_holds_is_replaced(estate, provision):
    provision.mends()
    assert (estate.prediction_record["rrdatas"], estate.prediction_record["ttl"]) == (["10.0.0.10"], 60)


def over_a_link(estate):
    estate.prediction_record["rrdatas"] = ["192.168.0.9"]
    estate.network.route("office", "192.168.0.0/16", nextHopIp="10.0.0.2")


def test_an_internal_address_that_no_route_leads_to_is_held_by_nothing(estate, provision):
    estate.prediction_record["rrdatas"] = ["192.168.0.9"]
    provision.mends("192.168.0.9", "10.0.0.10")


@pytest.mark.parametrize(
    ("hold", "holder"),
    [
        (
            lambda e: e.app.rule("proxy", "projects/p/regions/us-central1/serviceAttachments/s", e.subnet, "10.0.0.99"),
            "rule app-prod/proxy",
        ),
        (lambda e: e.host.compute("addresses", "vm", "us-central1", address="10.0.0.99"), "address net-host/vm"),
        (lambda e: e.prediction_record.body.update(rrdatas=["203.0.113.9"]), "outside the network's subnets"),
        (over_a_link, "outside the network's subnets"),
    ],
)
def test_an_address_that_something_may_hold_takes_repoint(estate, provision, hold, holder):
    hold(estate)
    provision.refuses(holder, "--repoint")
    provision.mends(options=REPOINT)


def test_unread_addresses_may_hold_it(provision):
    provision.deny("net-host/aggregated/addresses")
    provision.cannot_see("addresses")


def test_it_takes_exactly_one_rule(estate, provision):
    second = estate.app.rule("second", estate.endpoint, estate.subnet, "10.0.0.11")
    provision.refuses("2 rules")
    second.remove()
    estate.rule.remove()
    provision.refuses("0 rules")


@pytest.mark.parametrize(
    ("spoil", "blocker"),
    [
        (lambda e: e.rule.body.update(pscConnectionStatus="PENDING"), "which is PENDING"),
        (lambda e: e.allow_psc.remove(), "deny-all-egress"),
        (lambda e: e.prediction_zone.body.update(labels=TERRAFORM), "--include-managed"),
        (lambda e: e.network.response_policy("rp").answer(e.endpoint.host, "A", "10.0.0.99"), "Response policy"),
    ],
)
def test_blockers(estate, provision, spoil, blocker):
    spoil(estate)
    provision.refuses(blocker, options=REPOINT)


def test_a_client_elsewhere_needs_global_access(estate, cli, provision):
    cli.policy = {"clients": [client(estate.network, region="europe-west4")]}
    provision.refuses("global access")
    estate.rule["allowPscGlobalAccess"] = True
    provision.mends()


def test_a_wildcard_is_not_the_endpoints_own_record(estate, provision):
    estate.prediction_record.remove()
    estate.prediction_zone.record("*.prediction.p.vertexai.goog", "A", "10.0.0.99")
    provision.refuses("no A record of its own", options=REPOINT)


def test_it_follows_a_rule_that_is_recreated_and_waits_for_one_that_is_not(estate, provision):
    link = ["--connect", f"{estate.rule.name}={estate.endpoint.name}"]
    estate.endpoint.undeploy()
    provision.refuses("which is CLOSED", options=link)
    estate.endpoint.deploy()
    provision.mends(options=link)


def test_a_record_that_is_right_for_another_network_stays_and_holds_up_no_other(estate, provision):
    other, subnet = open_network(estate, project=estate.host)
    for zone in (estate.api_zone, estate.prediction_zone):
        zone.bind(estate.network, other)
    estate.app.rule("theirs", estate.endpoint, subnet, "10.8.0.10")
    estate.prediction_record["rrdatas"] = ["10.8.0.10"]
    second = estate.serving.endpoint("777", allow=[estate.app])
    estate.app.rule("second", second, estate.subnet, "10.0.0.11")
    record = estate.prediction_zone.record(second.host, "A", "10.0.0.99")
    provision.mends_some("net-host/other would get the same answer", options=REPOINT)
    assert (estate.prediction_record["rrdatas"], record["rrdatas"]) == (["10.8.0.10"], ["10.0.0.11"])


def test_a_rule_ties_its_network_to_vertex_although_others_are_declared(estate, cli, provision):
    other, _ = open_network(estate)
    estate.api_zone.bind(estate.network, other)
    cli.policy = {"clients": [client(other)]}
    provision.mends()


def test_a_rule_in_another_network_does_not_hold_the_address(estate, provision):
    other, _ = open_network(estate)
    other.add("forwardingRules", "balancer", "us-central1", IPAddress="10.0.0.99")
    provision.mends()


def test_nor_is_it_free_where_rules_could_not_be_read(estate, provision):
    estate.prediction_zone.bind(estate.network, open_network(estate)[0])
    provision.deny("other-project/aggregated/forwardingRules")
    provision.cannot_see("other-project")
