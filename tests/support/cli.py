"""Runs privatepath as a user would, and reads what it prints."""

import json
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest

from auditor.cli.main import main

EXECUTABLE = str(Path(sys.executable).with_name("privatepath"))
ORGANIZATION = ("--organization", "1000")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def says(self):
        """Both streams, with line breaks and indents folded away."""
        return " ".join(f"{self.out} {self.err}".replace("\\\n", " ").split())

    @cached_property
    def report(self):
        assert self.out.startswith("{"), self.err
        return json.loads(self.out)

    @property
    def gaps(self):
        return self.report["coverage"]["gaps"]

    def findings(self, check=None, status=None):
        return [f for f in self.report["findings"] if check in (None, f["check"]) and status in (None, f["status"])]

    def status(self, check):
        """The check's worst status, or None if it gave no finding."""
        return next((status for status in ("fail", "unknown", "pass") if self.findings(check, status)), None)

    @property
    def open(self):
        """The worst status of each check that did not pass."""
        return {f["check"]: self.status(f["check"]) for f in self.findings() if f["status"] != "pass"}

    def finding(self, check):
        """The check's first finding of its worst status."""
        return self.findings(check, self.status(check))[0]


@dataclass
class Cli:
    api: str
    capsys: pytest.CaptureFixture
    scope: tuple = ORGANIZATION
    policy: dict | None = None

    def run(self, *arguments):
        self.capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code or 0, *self.capsys.readouterr())

    def words(self, command, *arguments):
        """A command with this Cli's scope, policy and sandbox."""
        if self.policy is not None:
            Path("policy.yaml").write_text(json.dumps(self.policy))
            arguments += ("--policy", "policy.yaml")
        return [command, *self.scope, "--api-endpoint", self.api, *arguments]

    def live(self, command, *arguments):
        return self.run(*self.words(command, *arguments))

    def audit(self, *arguments):
        return self.live("audit", "--format", "json", *arguments)

    def plan(self, *arguments):
        return self.live("provision", "--state", "state", *arguments)

    def repair(self, *arguments):
        return self.plan("--apply", "--yes", *arguments)

    def spawn(self, command, *arguments, **options):
        """The same as `live`, in a process of its own."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([EXECUTABLE, *self.words(command, *arguments)], **pipes | options)
