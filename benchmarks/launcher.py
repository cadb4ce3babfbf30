"""Runs a command and prints its exit code, seconds and peak memory.

It is a small process of its own because a child's peak memory starts from its parent's.
"""

import os
import sys
import time

log, *command = sys.argv[1:]
to_log = [(os.POSIX_SPAWN_OPEN, 1, log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), (os.POSIX_SPAWN_DUP2, 1, 2)]
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ, file_actions=to_log), 0)
megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - began, megabytes)
