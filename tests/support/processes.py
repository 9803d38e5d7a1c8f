"""Running a program in a process of its own."""

import os
import subprocess
import sys


def call(*command, cwd=None, env={}, status=0):
    """The finished process, which must end with that status. ``env`` adds to our environment."""
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=os.environ | env, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def python(*args, **options):
    """What a new interpreter prints."""
    return call(sys.executable, *args, **options).stdout
