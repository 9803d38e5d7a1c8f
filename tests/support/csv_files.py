"""Writing rows as CSV."""

import csv
import io


def csv_text(rows, columns=None):
    """Each row is a dict. The columns are the first row's, unless some are chosen."""
    text = io.StringIO()
    writer = csv.DictWriter(
        text, list(columns or rows[0]), extrasaction="ignore", lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
