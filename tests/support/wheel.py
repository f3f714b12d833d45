"""visavis as users install it."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests.support.programs import ROOT


def install_wheel(folder):
    """One that is built from the sdist. Returns its command."""
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT], check=True
    )
    home = folder / "environment"
    venv.create(home, symlinks=True)
    python = home / "bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index"]
    subprocess.run([*pip, *folder.glob("*.whl")], check=True)
    # It borrows the libraries. A path in a .pth file does not bring the editable checkout along.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    where = subprocess.check_output(
        [python, "-c", "from visavis.resources import *; print(RESOURCES)"], text=True
    )
    assert Path(where.strip()).is_relative_to(home)
    return home / "bin/visavis"
