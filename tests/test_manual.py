"""The examples of the README and the manual work as printed, also from a read-only install."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nqsbook as nq

ROOT = Path(__file__).parents[1]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("page", ["README.md", "book/manual.md"])
def test_the_examples_run_and_reach_the_exact_energy(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S):
        exec(example, names)
    run = names["run"]
    assert run.energy[-20:].mean() == pytest.approx(nq.ground_energy(names["H"]), rel=2e-3)
    assert not run.warning and list(tmp_path.glob("*.png"))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Reads the cache folder that Linux uses.")
def test_a_read_only_install_caches_its_kernels_elsewhere(tmp_path):
    package = tmp_path / "nqsbook"
    shutil.copytree(ROOT / "nqsbook", package, ignore=shutil.ignore_patterns("__pycache__", "data"))
    for folder in [path for path in package.glob("**") if path.is_dir()]:
        (folder / "__pycache__").touch()  # A file in the way stops root too, as chmod would not.
    code = "import nqsbook as nq; print(nq.__file__, abs(nq.RBM.random(2, scale=0).state_vector()))"
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    assert output.decode().strip() == f"{package / '__init__.py'} [0.5 0.5 0.5 0.5]"
    assert list((tmp_path / "cache").rglob("*.nbc"))
