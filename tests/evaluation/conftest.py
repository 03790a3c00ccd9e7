import json

import numpy as np
import pytest
from click.testing import CliRunner

from doorward.cli.main import main


@pytest.fixture
def evaluate():
    """Runs the command with the classic profile. With `--json`, the result has its `records`."""

    def run(*arguments, expect=0):
        words = ["evaluate", "--profile", "classic", *map(str, arguments)]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert result.exit_code == expect, result.output
        if "--json" in arguments:
            lines = result.stdout.splitlines()
            result.records = [json.loads(line, parse_constant=pytest.fail) for line in lines]
        return result

    return run


@pytest.fixture
def shapes(tmp_path):
    """Arguments for made-up landmarks with no photos: six people at 4-2-2, and four strangers."""
    rng, base = np.random.default_rng(0), np.exp(2j * np.pi * np.arange(12) / 12)
    protocol = ["image,person,role,group"]
    landmarks = ["name,tag," + ",".join(f"x{point:02},y{point:02}" for point in range(12))]
    for person in range(10):
        own = base + rng.normal(0, 0.1, 24).view(complex)
        roles = ["gallery"] * 4 + ["validation"] * 2 + ["probe"] * 2
        for take, role in enumerate(roles if person < 6 else ["stranger"] * 2):
            pose = rng.uniform(50, 90) * np.exp(1j * rng.uniform(-0.3, 0.3))
            shape = (own + rng.normal(0, 0.01, 24).view(complex)) * pose + 200 + 300j
            shape[take] *= take % 3 > 0  # Hides a point in some.
            group = ("<b>even</b>", "odd")[person % 2]
            protocol.append(f"p{person}/{take}.jpg,person-{person},{role},{group}")
            landmarks.append(
                f"p{person}/{take},0," + ",".join(f"{v:.2f}" for v in shape.view(float))
            )
    for name, lines in {"protocol.csv": protocol, "landmarks.csv": landmarks}.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    return (
        tmp_path / "protocol.csv",
        "--features",
        "shape",
        "--landmarks",
        tmp_path / "landmarks.csv",
    )
