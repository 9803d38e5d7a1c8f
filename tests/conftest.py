import pytest

from kernelpick.testing import assert_plan_pinned
from plugin_files import write_entry_point, write_plugin


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    """Run the test in an empty folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a plugin's source, as the distribution kernelpick-NAME unless another is named."""

    def installed(name, source, distribution=None):
        module = f"installed_{tmp_path.name}"
        write_plugin(tmp_path / f"{module}.py", source)
        write_entry_point(tmp_path, distribution or f"kernelpick-{name}", name, module)
        monkeypatch.syspath_prepend(tmp_path)

    return installed


@pytest.fixture
def update_pin(monkeypatch):
    """``assert_plan_pinned``, as it runs when it is told to write the pin."""

    def update(*args, **options):
        with monkeypatch.context() as updating:
            updating.setenv("KERNELPICK_UPDATE_PINS", "1")
            assert_plan_pinned(*args, **options)

    return update


@pytest.fixture
def no_maps(monkeypatch):
    """Leave the maps, which are slow to draw, out of a page."""
    for module in ("plan_page", "figures"):
        monkeypatch.setattr(f"kernelpick.reports.html.{module}.KINDS", ())
