"""Prints each format's CPU time and size, for a fleet of 200 projects and for 50,000 findings."""

import tempfile
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import msgspec
from msgspec import structs

from auditor.cli.main import main
from auditor.judging.report import Report
from auditor.reports import Format
from provision.sandbox import Sandbox, serve
from provision.sandbox.estates import Fleet

MANY_FINDINGS = 50_000
SCOPE = ("--organization=1000", "--region=us-central1")


def fleet_report() -> str:
    with serve(Sandbox(Fleet(200).cloud)) as api, tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "report.json")
        with suppress(SystemExit):
            main(["audit", *SCOPE, f"--api-endpoint={api}", f"--output={output}"])
        return output.read_text(encoding="utf-8")


def multiplied(report_json: str, times: int, prefix: str) -> Report:
    """The report repeated. Each copy has its own finding IDs, and its own number after `prefix` in every name."""
    report = msgspec.json.decode(report_json, type=Report)
    findings, paths, gaps = [], [], []
    for number in range(times):
        copy = msgspec.json.decode(report_json.replace(prefix, f"{prefix}{number}-"), type=Report)
        findings += [structs.replace(each, id=f"{each.id}-{number}") for each in copy.findings]
        gaps += copy.coverage.gaps
        for trail in copy.paths:
            hops = [structs.replace(hop, finding=hop.finding and f"{hop.finding}-{number}") for hop in trail.hops]
            paths.append(structs.replace(trail, hops=hops))
    return structs.replace(report, findings=findings, paths=paths, coverage=structs.replace(report.coverage, gaps=gaps))


def cost(format: Format, report: Report) -> str:
    render, seconds = import_module(f"auditor.reports.{format}").render, []
    for _ in range(3):
        start = time.process_time()
        text = render(report)
        seconds.append(time.process_time() - start)
    return f"{min(seconds) * 1000:.0f} ms, {len(text.encode()) / 1000:,.0f} kB"


if __name__ == "__main__":
    source = fleet_report()
    small = multiplied(source, 1, "fleet-")
    reports = small, multiplied(source, MANY_FINDINGS // len(small.findings) + 1, "fleet-")
    print("| Format |", " | ".join(f"{len(report.findings):,} findings" for report in reports), "|\n|---|--:|--:|")
    for format in Format:
        print(f"| `{format}` |", " | ".join(cost(format, report) for report in reports), "|")
