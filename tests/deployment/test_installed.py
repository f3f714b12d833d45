import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests.support.browser import answer, log_in
from tests.support.labs import delete_studies_still_building
from tests.support.programs import ROOT
from tests.support.server import Server


def test_a_wheel_built_from_the_sdist_serves_outside_the_checkout(tmp_path, page):
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True
    )
    home = tmp_path / "environment"
    venv.create(home, symlinks=True)
    python = home / "bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index"]
    subprocess.run([*pip, *tmp_path.glob("*.whl")], check=True)
    # It borrows the libraries. A path in a .pth file does not bring the editable checkout along.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    where = subprocess.check_output(
        [python, "-c", "from visavis.resources import *; print(RESOURCES)"], text=True
    )
    assert Path(where.strip()).is_relative_to(home)

    with Server(tmp_path / "data", command=(home / "bin/visavis", "serve")) as server:
        delete_studies_still_building(tmp_path / "data")
        page.goto(f"{server.url}/s/alignments-100")
        answer(page, 2)
        log_in(page, server.url)
        assert page.request.get(f"{server.url}/admin/studies/alignments-100/data/report").ok
