"""Installing as users do, outside the checkout: from wheels, and from a git URL.

Each environment is empty but for kernelpick's own packages. It borrows the third-party
dependencies from this one, so that the tests need no network.
"""

import csv
import io
import os
import shutil
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from processes import call

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
PLUGINS = ("midgard", "bifrost", "valhall", "cpu_neon_sve")
SOURCES = ("core", "plugins", "pyproject.toml", "README.md", "LICENSE", "NOTICE", ".gitignore")
THROUGH_PYTORCH = "plan resnet50 --target graviton3 --threads 4 --via pytorch --format csv"
ACME = """
from kernelpick import Target, hookimpl

OVERRIDES = False

@hookimpl
def register_targets():
    return [Target("acme-x1", like="mali-g76")]

@hookimpl
def select_gemm_kernel(problem):
    return "native" if problem.m < 64 else None
"""
ACME_PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "acme"
version = "1"
entry-points.kernelpick.acme = "acme"
"""


class Environment:
    def __init__(self, folder):
        venv.create(folder, symlinks=os.name != "nt")
        self.folder, self.bin = folder, folder / "bin"
        (site,) = folder.glob("lib/python*/site-packages")
        for entry in Path(sysconfig.get_path("purelib")).iterdir():
            if "kernelpick" not in entry.name and entry.suffix != ".pth":
                (site / entry.name).symlink_to(entry)

    def install(self, *requirements):
        options = ("--no-index", "--no-build-isolation", "--no-compile", "--quiet")
        call(self.bin / "python", "-m", "pip", "install", *options, *requirements)

    def kernelpick(self, line):
        return call(self.bin / "kernelpick", *line.split(), cwd=self.folder)

    def gemm(self, target, m=784):
        done = self.kernelpick(
            f"select gemm --target {target} --m {m} --n 128 --k 1152 --format csv"
        )
        (row,) = csv.DictReader(io.StringIO(done.stdout))
        return row["kernel"], row["plugin"], row["fallback"], done.stderr


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        call(*git, *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheels(repository, tmp_path_factory):
    """Each is built from its sdist, which shows that the sdist is whole too."""
    built = {}
    for part in ("", *(f"plugins/{plugin}" for plugin in (*PLUGINS, "pytorch"))):
        out = tmp_path_factory.mktemp("dist")
        call(sys.executable, "-m", "build", "--no-isolation", "--outdir", out, repository / part)
        (built[part],) = out.glob("*.whl")
    return built


@pytest.mark.parametrize("how", ["wheels", "git"])
def test_plugins_install_one_at_a_time(how, repository, wheels, tmp_path):
    def package(plugin):
        part = plugin and f"plugins/{plugin}"
        url = f"git+{repository.as_uri()}" + (part and f"#subdirectory={part}")
        return wheels[part] if how == "wheels" else url

    environment = Environment(tmp_path / "env")
    environment.install(package(""))
    _, plugin, fallback, message = environment.gemm("mali-g76")
    assert (plugin, fallback) == ("default", "1")
    assert "kernelpick-bifrost" in message

    environment.install(package("bifrost"))
    assert environment.gemm("mali-g76") == ("reshaped", "bifrost", "0", "")
    assert environment.gemm("mali-g77")[1:3] == ("default", "1")

    environment.install(*(package(plugin) for plugin in PLUGINS if plugin != "bifrost"))
    done = environment.kernelpick("plan resnet50 --target t800,g76,g77,neoverse-v1 --strict")
    assert "Planned 54 of 176 nodes on mali-g77" in done.stdout
    assert "<table" in environment.kernelpick("plan resnet50 --target g76 --format html").stdout

    with pytest.raises(AssertionError, match="install kernelpick-pytorch"):
        environment.kernelpick(THROUGH_PYTORCH)
    environment.install(package("pytorch"))
    assert "jit_1x1:sve_256" in environment.kernelpick(THROUGH_PYTORCH).stdout


def test_the_pytorch_plugin_brings_the_cpu_plugin(wheels, tmp_path):
    environment = Environment(tmp_path / "env")
    links = (f"--find-links={wheel.parent}" for wheel in wheels.values())
    environment.install(*links, "kernelpick-pytorch")
    done = environment.kernelpick(f"{THROUGH_PYTORCH} --layout nhwc --strict")
    assert "sve_ffhybrid_fp32_mla_6x4VL" in done.stdout


def test_plugins_from_outside_add_targets(wheels, tmp_path):
    environment = Environment(tmp_path / "env")
    (tmp_path / "acme" / "acme").mkdir(parents=True)
    (tmp_path / "acme" / "acme" / "__init__.py").write_text(ACME)
    (tmp_path / "acme" / "pyproject.toml").write_text(ACME_PROJECT)
    environment.install(wheels[""], wheels["plugins/bifrost"], tmp_path / "acme")
    assert environment.gemm("acme-x1", m=32)[:3] == ("native", "acme", "0")
    assert environment.gemm("acme-x1") == environment.gemm("mali-g76")

    environment.kernelpick("new-plugin zeta --target zeta-z1 --like mali-g76")
    environment.install(environment.folder / "zeta")
    call(environment.bin / "python", "-m", "pytest", cwd=environment.folder / "zeta")
    assert "zeta-z1" in environment.kernelpick("targets").stdout
    assert "Planned 54 of" in environment.kernelpick("plan resnet50 --target zeta-z1").stdout


def test_each_wheel_is_typed_licensed_and_free_of_tests(wheels):
    for wheel in wheels.values():
        names = zipfile.ZipFile(wheel).namelist()
        assert {"py.typed", "LICENSE", "NOTICE"} <= {Path(name).name for name in names}
        assert not [name for name in names if name.startswith("tests/") or ".csv" in name]
