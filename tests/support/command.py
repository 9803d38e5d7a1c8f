"""Running the command line in this process."""

import csv
import io

from click.testing import CliRunner

from kernelpick.cli import main


def run(*args, stdin=None, env=None):
    """The result has ``exit_code``, ``stdout`` and ``stderr``. A traceback fails the test."""
    return CliRunner().invoke(
        main, [str(arg) for arg in args], input=stdin, env=env, catch_exceptions=False
    )


def rows_of(result, statuses=(0,)):
    """The rows of the CSV that a command printed, before it ended with one of the statuses."""
    assert result.exit_code in statuses, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout)))


def csv_rows(*args, **options):
    return rows_of(run(*args, "--format", "csv", **options))


def diff_rows(*args, **options):
    """The rows of ``diff``, whose status is 1 if there are any."""
    return rows_of(run("diff", *args, "--format", "csv", **options), statuses=(0, 1))
