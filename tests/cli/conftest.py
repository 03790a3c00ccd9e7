import json

import pytest
from click.testing import CliRunner

from doorward.cli.main import main
from tests.support.people import photo


@pytest.fixture
def doorward():
    """Runs a command in this process. With `--json`, the result also has its `records`."""

    def run(*arguments, expect=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == expect, result.output
        if "--json" in arguments:
            result.records = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run


@pytest.fixture
def people(tmp_path):
    """A folder for each of two people, with two photos in each."""
    for person in (1, 2):
        folder = tmp_path / "people" / f"Subject {person}"
        folder.mkdir(parents=True)
        for take in (0, 1):
            (folder / f"{take}.jpg").write_bytes(photo(person, take))
    return tmp_path / "people"
