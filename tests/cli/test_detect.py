"""What `detect` and its page assume of a file, and what they refuse."""

import io
import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from tests.stimuli.alignments.displays import PAPER, display
from tests.support.programs import ROOT
from visavis.cli import main

DISPLAYS = ROOT / "tests/data/displays"
X, Y, THETA_DEG = np.loadtxt(DISPLAYS / "elements.csv", delimiter=",", skiprows=1).T
# Each element's direction as seen on the screen.
RIGHT, UP = np.cos(np.radians(THETA_DEG)), -np.sin(np.radians(THETA_DEG))
AS_SEEN = {
    "image": (Y, np.arctan2(-UP, RIGHT)),
    "image-anticlockwise": (Y, np.arctan2(UP, RIGHT)),
    "image-vertical": (Y, np.arctan2(RIGHT, UP)),
    "maths": (-Y, np.arctan2(UP, RIGHT)),
    "psychopy": (-Y, np.arctan2(RIGHT, UP)),
}
CONTOUR = "10 elements, log10 NFA -13.25"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(y, theta, column="theta_deg"):
    np.savetxt("t.csv", np.c_[X, y, theta], delimiter=",", header=f"x,y,{column}", comments="")
    return "t.csv"


def detect(*arguments):
    return CliRunner().invoke(main, ["detect", *map(str, arguments)], catch_exceptions=False)


def noisy_png():
    return display(noise=40, **PAPER)(np.random.default_rng(0)).file


@pytest.mark.parametrize("convention", AS_SEEN)
def test_each_convention_gives_the_same_contour_and_picture(convention):
    y, theta = AS_SEEN[convention]
    result = detect(table(y, np.degrees(theta)), "--convention", convention, "--overlay", "out")
    assert CONTOUR in result.stdout
    assert f"(convention: {convention})" in result.stdout
    detect(DISPLAYS / "elements.csv", "--overlay", "out")
    ours, plain = (Image.open(f"out/{name}.csv.overlay.png") for name in ("t", "elements"))
    assert np.mean(np.asarray(ours) != np.asarray(plain)) < 0.002


def test_the_assumed_convention_is_stated():
    y, theta = AS_SEEN["psychopy"]
    assumed = "degrees clockwise from horizontal, with y down"
    assert assumed in detect(table(y, np.degrees(theta))).stdout
    assert assumed in json.loads(detect("t.csv", "--json").stdout)["notes"][0]


def test_a_unit_that_is_plainly_wrong_is_refused():
    radians = table(Y, np.radians(THETA_DEG))
    refused = detect(radians)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "probably in radians" in refused.stderr
    assert CONTOUR in detect(radians, "--unit", "radians").stdout
    assert "taken as degrees" in detect(radians, "--unit", "degrees").stdout
    assert CONTOUR in detect(table(Y, np.radians(THETA_DEG), "theta_rad")).stdout
    assert "probably in degrees" in detect(table(Y, THETA_DEG, "theta_rad")).stderr
    assert detect(table(Y, 0 * Y)).exit_code == 0
    assert "no column named theta_deg" in detect(table(Y, THETA_DEG, "size")).stderr


def test_a_folder_of_other_formats_and_one_unreadable_image(tmp_path):
    for suffix in ("bmp", "gif", "WEBP"):
        Image.open(DISPLAYS / "panel-labelled.png").save(f"panel.{suffix}", lossless=True)
    (tmp_path / "noisy.png").write_bytes(noisy_png())
    (tmp_path / "paper.pdf").touch()
    result = detect(".")
    assert result.stdout.count("143 elements. The best chain is significant") == 3
    assert result.stdout.count("left out: 1") == 3
    (error,) = result.stderr.splitlines()
    assert "noisy.png: The image could not be read reliably: noise" in error
    assert result.exit_code == 1


def test_the_page_offers_conventions_and_refuses_like_the_command(admin, tmp_path):
    def upload(content, name, **form):
        return admin.submit("/admin/detector", {"file": (io.BytesIO(content), name), **form})

    content = (tmp_path / table(*AS_SEEN["psychopy"])).read_bytes()
    assert "probably in radians" in upload(content, "t.csv").text
    page = upload(content, "t.csv", convention="psychopy", unit="radians").text
    assert CONTOUR in page
    assert "radians clockwise from vertical, with y up" in page
    assert upload(content, "t.csv", convention="other").status_code == 422
    refused = upload(noisy_png(), "noisy.png")
    assert (refused.status_code, "could not be read reliably" in refused.text) == (422, True)
