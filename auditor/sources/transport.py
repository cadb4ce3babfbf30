"""Connection pools that honour HTTPS_PROXY, NO_PROXY and the user's own certificate authorities."""

import os
import ssl
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3

from auditor.errors import UsageError

TIMEOUT = urllib3.Timeout(connect=10, read=60)
CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE")


class Transport:
    def __init__(self, connections_per_host: int, *, tls: bool) -> None:
        options: dict[str, Any] = {
            "num_pools": 100,
            "maxsize": connections_per_host,
            "retries": False,
            "timeout": TIMEOUT,
        }
        if tls:
            options["ssl_context"] = _trust()  # one for all: loading it is slow
        self._direct = urllib3.PoolManager(**options)
        self._proxy = _proxy(options) if tls else None

    def pool(self, url: str) -> urllib3.HTTPConnectionPool:
        return self._manager(url).connection_from_url(url)

    def request(self, method: str, url: str, **options: Any) -> urllib3.BaseHTTPResponse:
        """What google-auth calls to fetch a token."""
        return self._manager(url).request(method, url, redirect=False, **options)

    def _manager(self, url: str) -> urllib3.PoolManager:
        if not self._proxy or not url.startswith("https:"):  # the metadata server speaks plain http
            return self._direct
        from urllib.request import proxy_bypass

        return self._direct if proxy_bypass(urlsplit(url).netloc) else self._proxy


def _trust() -> ssl.SSLContext:
    import certifi

    trust = ssl.create_default_context()
    variable = next(filter(os.environ.get, CA_VARIABLES), "")
    bundle = os.environ.get(variable) or certifi.where()
    try:
        trust.load_verify_locations(bundle)
    except OSError as error:
        raise UsageError(f"{variable}: cannot load certificates from {bundle}: {error.strerror}") from None
    if variable:
        os.environ["REQUESTS_CA_BUNDLE"] = bundle  # Google's own clients know only this name
    return trust


def _proxy(options: dict[str, Any]) -> urllib3.ProxyManager | None:
    from urllib.request import getproxies

    if not (proxy := getproxies().get("https")):
        return None
    try:
        url = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        headers = urllib3.make_headers(proxy_basic_auth=url.auth and unquote(url.auth))
        return urllib3.ProxyManager(url.url, proxy_headers=headers, **options)
    except ValueError:  # its text may hold the proxy's password
        raise UsageError("HTTPS_PROXY must be of the form http://[USER:PASSWORD@]HOST:PORT") from None
