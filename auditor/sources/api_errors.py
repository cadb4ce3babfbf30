"""What an API's error reply means. A 403 can be any of five things."""

import re
from contextlib import suppress

import msgspec
from msgspec import field

from auditor.resources.gaps import Reason
from auditor.resources.shape import Shape


class _Detail(Shape, frozen=True):
    reason: str = ""
    metadata: dict[str, str] = field(default_factory=dict)


class _Error(Shape, frozen=True):
    message: str = ""
    errors: tuple[_Detail, ...] = ()
    details: tuple[_Detail, ...] = ()


class _Envelope(Shape, frozen=True):
    error: _Error


class ApiError(Exception):
    """A call that failed. `status` is 0 where no reply came."""

    def __init__(self, status: int, message: str, details: tuple[_Detail, ...] = ()) -> None:
        super().__init__(f"HTTP {status}: {message}" if status else message)
        self.status, self.message = status, message
        self._reasons = {detail.reason for detail in details}
        self.metadata = {key: value for detail in details for key, value in detail.metadata.items()}

    @classmethod
    def from_reply(cls, status: int, body: bytes) -> "ApiError":
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            error = msgspec.json.decode(body, type=_Envelope).error
            return cls(status, " ".join(error.message.split())[:500], error.errors + error.details)
        return cls(status, "the reply is not one of Google's")

    @property
    def is_rate_limit(self) -> bool:
        limits = {"rateLimitExceeded", "userRateLimitExceeded", "RATE_LIMIT_EXCEEDED"}
        return self.status == 429 or bool(limits & self._reasons)

    @property
    def is_transient(self) -> bool:
        return self.status in (0, 408) or self.status >= 500 or "resourceNotReady" in self._reasons

    @property
    def reason(self) -> Reason:
        if self._reasons & {"SERVICE_DISABLED", "accessNotConfigured"}:
            return Reason.DISABLED
        if self._reasons & {"SECURITY_POLICY_VIOLATED", "vpcServiceControls"} or "vpcServiceControls" in self.message:
            return Reason.PERIMETER
        if "LOCATION_POLICY_VIOLATED" in self._reasons:
            return Reason.UNAVAILABLE
        if (
            self.status == 403
            and not self.is_rate_limit
            and not self._reasons & {"USER_PROJECT_DENIED", "BILLING_DISABLED"}
        ):
            return Reason.DENIED
        return Reason.NOT_FOUND if self.status == 404 else Reason.FAILED

    @property
    def permission(self) -> str:
        """The permission that the reply says is missing, if it says."""
        named = re.search(r"""['"]([a-z]+\.[a-zA-Z]+\.[a-zA-Z]+)['"]""", self.message)
        return self.metadata.get("permission") or (named[1] if named else "")
