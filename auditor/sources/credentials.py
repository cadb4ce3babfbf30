"""Application Default Credentials, shared safely between many threads."""

import threading
import warnings
from typing import Any

import google.auth
import google.auth.exceptions
import google.auth.transport.urllib3
import urllib3
from google.auth import impersonated_credentials

from auditor.errors import UsageError
from auditor.sources.connection import Connection

SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


class TokenError(Exception):
    """The credentials could not be renewed in mid-run."""


class Login:
    def __init__(self, connection: Connection, http: urllib3.PoolManager) -> None:
        self._request = google.auth.transport.urllib3.Request(http)
        self._lock = threading.Lock()
        try:
            self.credentials = _credentials(connection)
            self.headers()
        except google.auth.exceptions.DefaultCredentialsError as error:
            login = "Run `gcloud auth application-default login`, or try `privatepath demo`, which needs none."
            raise UsageError(
                f"No usable Google credentials: {str(error.args[0]).partition(' To set up')[0]} {login}"
            ) from None
        except TokenError as error:
            raise UsageError(f"Cannot get an access token: {error}") from None

    @property
    def identity(self) -> str:
        emails = (getattr(self.credentials, field, "") for field in ("service_account_email", "account"))
        return next(filter(None, emails), "a user's application default credentials")

    def headers(self, rejected: dict[str, str] | None = None) -> dict[str, str]:
        """The headers that authorise a call. If `rejected` is what we would send again, the token is renewed."""
        headers: dict[str, str] = {}
        with self._lock:
            try:
                if not self.credentials.valid or self.credentials.token in (rejected or {}).get("authorization", ""):
                    self.credentials.refresh(self._request)
            except google.auth.exceptions.GoogleAuthError as error:
                raise TokenError(" ".join(str(error).split())) from None
            self.credentials.apply(headers)
        return headers


def _credentials(connection: Connection) -> Any:
    quota_project = connection.quota_project or None
    with warnings.catch_warnings(action="ignore"):  # a missing quota project is reported where it causes a gap
        source, _ = google.auth.default(scopes=SCOPES, quota_project_id=quota_project)
    if not connection.impersonate:
        return source
    method = f"/v1/projects/-/serviceAccounts/{connection.impersonate}:generateAccessToken"
    return impersonated_credentials.Credentials(
        source,
        connection.impersonate,
        SCOPES,
        quota_project_id=quota_project,
        iam_endpoint_override=connection.url("iamcredentials") + method,
    )
