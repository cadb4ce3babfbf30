"""One module for each output format. Each has `render(report) -> str`, and is imported only when asked for."""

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
