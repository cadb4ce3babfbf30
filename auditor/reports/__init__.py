"""One module for each output format. Its `render(report)` gives the text, whole or in pieces."""

from auditor.verdict import Choice


class Format(Choice):
    TEXT = "text"
    JSON = "json"
    HTML = "html"
    SARIF = "sarif"
    JUNIT = "junit"
    OCSF = "ocsf"
    CSV = "csv"
    MARKDOWN = "markdown"
    PROMETHEUS = "prometheus"
