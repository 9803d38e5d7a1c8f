"""The code blocks of a page of the docs."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


BLOCK = re.compile(r"(?:<!-- (file|not run): ([^\n]*?) -->\n+)?^```(\w*)\n(.*?)^```", re.M | re.S)


def run_console(text):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "COLUMNS": "100", "PYTHONUNBUFFERED": "1"}
    examples = re.findall(r"^\$ ((?:[^\n]*\\\n)*[^\n]*)\n(.*?)(?=^\$ |\Z)", text, re.M | re.S)
    status = 0
    for command, expected in examples:
        assert status == 0 or command == "echo $?", f"exit status {status} before: {command}"
        done = subprocess.run(
            ["bash", "-c", f"(exit {status}); {command}"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=env,
        )
        status = done.returncode
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        matches = doctest.OutputChecker().check_output(expected, done.stdout, flags)
        assert matches, f"$ {command}\n{done.stdout}"
    assert status == 0
