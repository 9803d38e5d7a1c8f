"""The one place that opens users' text, CSV and JSON files. The path ``-`` is standard input."""
