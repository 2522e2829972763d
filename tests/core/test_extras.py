"""A package that is too old is named, from the floors in the installed metadata."""

import re
import runpy
import tomllib
from importlib import metadata
from pathlib import Path

import pytest

from standard_tool import _extras

ROOT = Path(__file__).parents[2]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
INTEGRATIONS = sorted(
    path for path in (ROOT / "src/standard_tool/integrations").glob("[a-z]*") if path.stem != "docs"
)


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(name, version, *needs):
        folder = tmp_path / f"{name.replace('-', '_')}-{version}.dist-info"
        folder.mkdir()
        lines = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {n}" for n in needs)]
        (folder / "METADATA").write_text("\n".join(lines))
        metadata.MetadataPathFinder().invalidate_caches()

    monkeypatch.syspath_prepend(tmp_path)
    _extras._outdated.cache_clear()
    yield install
    _extras._outdated.cache_clear()


@pytest.mark.parametrize("version", ["1.9.9", "0.20", "1.9rc2", "1.10.1"])
def test_an_old_version_is_named_before_it_is_imported(install, version):
    install("standard-tool", "1", "old-lib>=1.10.2; extra == 'one'", "absent>=1; extra == 'one'")
    install("old-lib", version)
    with pytest.raises(ImportError) as caught, _extras.needs_extra("one"):
        pytest.fail("it was imported")
    assert str(caught.value) == (
        f"old-lib {version} is too old: 1.10.2 or later is needed. "
        "This needs the 'one' extra: install standard-tool[one]."
    )


@pytest.mark.parametrize("version", ["1.10", "1.10.0", "1.10.post1", "2.0+local"])
def test_a_version_that_is_new_enough_is_not_blamed(install, version):
    install("standard-tool", "1", "lib>=1.10; extra == 'one'", "lib>=9; extra == 'other'")
    install("lib", version)
    with pytest.raises(ImportError, match=r"^no lib\. This needs"), _extras.needs_extra("one"):
        raise ImportError("no lib")


@pytest.mark.parametrize("path", INTEGRATIONS, ids=lambda path: path.stem)
def test_every_integration_names_an_old_version(path, install):
    extra = path.stem.replace("_", "-")
    install("standard-tool", "1", *(f"{need}; extra == '{extra}'" for need in EXTRAS[extra]))
    floors = [need.split(">=") for need in EXTRAS[extra]]
    for name, _ in floors:
        install(name, "0.0.1")
    causes = "; ".join(f"{n} 0.0.1 is too old: {floor} or later is needed" for n, floor in floors)
    with pytest.raises(ImportError, match=re.escape(causes)):
        runpy.run_path(str(path / "__init__.py" if path.is_dir() else path))
