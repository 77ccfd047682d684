import pytest
from packaging.version import Version

from hatch_build import python_version

PSEUDO = "20270102132345-52a3e08abcde"


def test_wheels_are_in_the_order_of_their_commits():
    versions = [
        f"0.0.0-{PSEUDO}",
        "1.2.0-rc.1",
        f"1.2.0-rc.1.0.{PSEUDO}",
        "1.2.0-rc.2",
        "1.2.0",
        f"1.2.1-0.{PSEUDO}",
        "1.2.1",
    ]
    parsed = [Version(python_version(version)) for version in versions]
    assert parsed == sorted(set(parsed))


@pytest.mark.parametrize("version", ["1.2.0-canary.1", f"1.2.0-canary.1.0.{PSEUDO}", f"1.2.0-0.{PSEUDO}+dirty"])
def test_any_pre_release_comes_before_its_release(version):
    assert Version("1.1.9") < Version(python_version(version)) < Version("1.2.0")
