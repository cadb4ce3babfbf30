"""JUnit XML: a suite for each check. It is red exactly when the audit is; what is excused is skipped, never passed."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from auditor.grouping import grouped
from auditor.judging.report import Report
from auditor.reports.entries import Entry, account, entries
from auditor.reports.summary import coverage_line, headline, provenance, waiver_notes
from auditor.verdict import Status
from auditor.wording import printable

RESULTS = {Status.FAIL: "failure", Status.UNKNOWN: "error"}


def render(report: Report) -> str:
    everything = entries(report)
    by_check = grouped(everything, lambda entry: entry.finding.check)
    root, run = Element("testsuites", _totals(everything), name="privatepath"), provenance(report)
    for check, members in by_check.items():
        suite = SubElement(root, "testsuite", _totals(members), name=printable(check), timestamp=report.run.time)
        properties = SubElement(suite, "properties")
        for name, value in run.items():
            SubElement(properties, "property", name=name, value=printable(value))
        suite.extend(map(_case, members))
    waivers = (f"{title}: {item}" for title, items in waiver_notes(report).items() for item in items)
    summary = [f"{report.outcome.upper()}: {headline(report)}", coverage_line(report), *waivers]
    SubElement(root[0], "system-out").text = "\n".join(map(printable, summary))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _result(entry: Entry) -> str | None:
    return "skipped" if entry.excuse else RESULTS.get(entry.finding.status)


def _totals(members: list[Entry]) -> dict[str, str]:
    results = Counter(map(_result, members))
    totals = {"failures": results["failure"], "errors": results["error"], "skipped": results["skipped"]}
    return {"tests": str(len(members))} | {name: str(number) for name, number in totals.items()}


def _case(entry: Entry) -> Element:
    finding = entry.finding
    name = " ".join(filter(None, [finding.resource, finding.detail, finding.client and f"from {finding.client}"]))
    case = Element("testcase", classname=printable(finding.check), name=printable(name))
    if result := _result(entry):
        standing = ", ".join(filter(None, [finding.status, entry.excuse]))
        message = printable(f"{standing}: {finding.message}")
        SubElement(case, result, message=message, type=finding.severity).text = account(finding)
    elif finding.change or finding.origin:
        SubElement(case, "system-out").text = account(finding)
    return case
