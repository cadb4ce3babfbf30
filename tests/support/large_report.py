import msgspec
from msgspec import structs

from auditor.judging.report import Report


def multiplied(report_json, times, prefix):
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
