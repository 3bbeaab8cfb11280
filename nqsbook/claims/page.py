"""The ledger as an HTML table. On a narrow screen the book's style sheet stacks each row."""

from collections.abc import Sequence
from html import escape

from nqsbook.claims.framework import Verdict

MARKS = {"reproduced": "✓", "qualified": "≈", "not reproduced": "✗"}


def html_table(verdicts: Sequence[Verdict]) -> str:
    """One row for each claim, with its criterion folded under the statement."""
    head = "<tr><th>Claim</th><th>Published</th><th>Measured</th></tr>"
    rows = "\n".join(map(_row, verdicts))
    return f'<table class="ledger"><thead>{head}</thead><tbody>\n{rows}\n</tbody></table>'


def _row(row: Verdict) -> str:
    return (
        f'<tr id="{escape(row.id)}" data-verdict="{row.verdict}">'
        f"<td><strong>{MARKS[row.verdict]} {row.verdict}</strong> · {escape(row.source)}"
        f"<br>{escape(row.statement)}<details><summary>Criterion</summary>"
        f"{escape(row.criterion)} (<code>{escape(row.id)}</code>)</details></td>"
        f'<td data-heading="Published">{escape(row.published)}</td>'
        f'<td data-heading="Measured">{escape(row.measured)}</td></tr>'
    )
