class UsageError(Exception):
    """Bad usage, policy, input file or credentials. The message names the cause; the exit code is 2."""
