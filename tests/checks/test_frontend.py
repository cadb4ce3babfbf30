import pytest


@pytest.fixture(autouse=True)
def one_region(cli):
    cli.scope += ("--region", "us-central1")


@pytest.fixture
def service(estate, cli):
    cli.policy = {"run": {"services": [{"name": "gateway"}]}}
    service = estate.app.service("gateway", estate.subnet)
    service.annotations["run.googleapis.com/ingress"] = "internal-and-cloud-load-balancing"
    return service


def test_backend_services_are_read_only_behind_a_group(cli, sandbox):
    assert cli.audit().status("frontend.endpoint") == "pass"
    assert not [each for each in sandbox.log if "backendServices" in each.request.path]


def test_an_internal_balancer_is_a_consumer(cli, estate):
    estate.rule.remove()
    estate.prediction_record.remove()
    estate.app.load_balancer("models", estate.endpoint, "INTERNAL_MANAGED")
    result = cli.audit()
    assert (result.code, result.status("psc.consumer"), result.status("frontend.endpoint")) == (0, "pass", "pass")
    estate.cloud.lacking.add("compute.networkEndpointGroups.list")
    assert cli.audit().status("psc.consumer") == "unknown"


def test_an_external_balancer_before_an_endpoint(cli, estate):
    backend = estate.app.load_balancer("models", estate.endpoint, "EXTERNAL_MANAGED")
    result = cli.audit()
    assert result.open == {"frontend.endpoint": "fail"}
    assert result.finding("frontend.endpoint")["evidence"][0] == backend.name


@pytest.mark.parametrize(("scheme", "status"), [("EXTERNAL_MANAGED", "fail"), ("INTERNAL_MANAGED", "pass")])
def test_a_balancer_before_a_service(cli, estate, service, scheme, status):
    estate.app.load_balancer("front", service, scheme)
    assert cli.audit().status("frontend.service") == status


def test_a_url_mask_reaches_any_service_whose_ingress_admits_it(cli, estate, service):
    estate.app.load_balancer("front", service, "EXTERNAL")
    estate.app.compute("networkEndpointGroups", "front", "us-central1", cloudRun={"urlMask": "example.com/<service>"})
    assert cli.audit().open == {"frontend.service": "fail"}
    service.annotations["run.googleapis.com/ingress"] = "internal"
    assert cli.audit().open == {}


@pytest.mark.parametrize("permission", ["compute.networkEndpointGroups.list", "compute.backendServices.list"])
def test_what_is_unreadable_is_unknown(cli, estate, service, permission):
    estate.app.load_balancer("front", service, "EXTERNAL_MANAGED")
    estate.app.load_balancer("models", estate.endpoint, "EXTERNAL_MANAGED")
    estate.cloud.lacking.add(permission)
    result = cli.audit()
    assert (result.code, result.status("frontend.endpoint"), result.status("frontend.service")) == (3, *["unknown"] * 2)
