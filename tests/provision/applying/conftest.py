import pytest


@pytest.fixture
def cli(cli):
    cli.scope += ("--region", "us-central1")
    return cli
