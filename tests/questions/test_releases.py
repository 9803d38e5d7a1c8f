"""The names of releases, and their order."""

import pytest

from kernelpick import (
    InputError,
    Release,
)
from kernelpick.rules import releases


@pytest.mark.parametrize("other", ["23.05", "v23.05", "V23.05 ", Release("23.05")])
def test_a_release_equals_whatever_it_is_neither_before_nor_after(other):
    release = Release("23.05")
    assert (release == other, release != other) == (True, False)
    assert release >= other
    assert release <= other
    assert release not in ("23.05.1", "nonsense", None)


def test_releases_that_we_do_not_list_compare_by_date():
    names = ["25.04", "52.3.0", "52.3.1", "52.4.0", "53.2.0", "60.2.0", "60.10.0", "100.0.0"]
    assert sorted(map(Release, reversed(names))) == names
    assert releases("53.2.0", "60.2.0") >= {"53.2.0", "60.2.0"}
    assert releases("52.3.1", "52.4.0") == {"52.3.1", "52.4.0"}


@pytest.mark.parametrize("name", ["26.01", "60.2", "23.5.1", "60.02.0", "60.2.0-acme"])
def test_a_name_with_no_certain_date_is_refused(name):
    with pytest.raises(InputError, match="unknown release"):
        Release(name)
