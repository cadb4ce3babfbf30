from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)


def timestamp() -> str:
    return now().strftime("%Y-%m-%dT%H:%M:%SZ")
