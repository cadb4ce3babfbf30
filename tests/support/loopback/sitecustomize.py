"""Refuses every socket but loopback. On PYTHONPATH, it also guards the processes that tests start."""

import sys


def _is_loopback(host):
    host = host.decode() if isinstance(host, bytes) else host
    return host in (None, "localhost", "::1") or (host.startswith("127.") and host.replace(".", "").isdigit())


def _guard(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if not _is_loopback(host):
        raise RuntimeError(f"tests may reach loopback only, not {host}")


sys.addaudithook(_guard)
