"""Plugins as files, loose or installed."""

from pathlib import Path

IMPORTS = """\
from kernelpick import *
from kernelpick.gemm_blocks import *
from kernelpick.quantities import *
from kernelpick.rules import *
"""
# An override as a newcomer would write it.
EXPERIMENT = """
from kernelpick import hookimpl

@hookimpl
def select_gemm_kernel(target, problem):
    if target.name == "mali-g76" and problem.m < 64:
        return "native"
"""


def hook(signature, returned):
    """The source of a hook, such as ``hook("select_gemm_kernel(problem)", "'native'")``."""
    return f"@hookimpl\ndef {signature}:\n    return {returned}\n"


def write_plugin(path, *parts):
    """Write pieces of source, which may use any public name, and give the path back."""
    Path(path).write_text("\n".join([IMPORTS, *parts]))
    return path


def write_entry_point(site, distribution, name, module):
    """What pip leaves in a folder on the path, so that a module is found as a plugin."""
    info = Path(site, f"{distribution.replace('-', '_')}-1.dist-info")
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {distribution}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[kernelpick]\n{name} = {module}\n")
