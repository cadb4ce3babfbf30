from tests.support.planning import provision  # noqa: F401
