import re
import subprocess
from contextlib import ExitStack, closing
from functools import partial

import pytest

from tests.support.browser import answer, download, finish, log_in
from tests.support.forking import ForkedServer, ShortPresetsServer
from tests.support.labs import SMALL_TRIALS, add_study, read_csv, stored_rows
from tests.support.programs import ROOT, eventually, free_port, program
from tests.support.subjects import HttpClient
from visavis.opening import open_lab
from visavis.settings import load_settings
from visavis.studies.records import all_studies


def start_nginx(folder, port, replicas):
    """With the manual's own configuration."""
    manual = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.DOTALL)[
        1
    ]
    manual = re.sub(r"listen .*", f"listen 127.0.0.1:{port};", re.sub(r" *ssl_.*\n", "", manual))
    for number, replica in zip((8001, 8002), replicas, strict=True):
        manual = manual.replace(f":{number}", f":{replica.port}")
    temporary = "".join(
        f"{kind}_temp_path {folder};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    logging = f"log_format route '$uri $upstream_addr'; access_log {folder}/access.log route;"
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} "
        f"http {{ {temporary} {logging} {manual.replace('access_log off;', '')} }}"
    )
    return subprocess.Popen(
        [program("nginx"), "-c", folder / "nginx.conf", "-e", folder / "error.log"]
    )


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_a_session_across_two_replicas_behind_nginx_while_one_is_killed(lab, tmp_path, page):
    add_study(lab)
    port = free_port()
    url = f"http://127.0.0.1:{port}/lab/gabor"
    settings = {"database_url": lab.settings.database_url, "public_url": url, "proxies": 1}
    with ExitStack() as stack:
        replicas = [stack.enter_context(ForkedServer(tmp_path / name, **settings)) for name in "ab"]
        nginx = stack.enter_context(start_nginx(tmp_path, port, replicas))
        stack.callback(nginx.terminate)
        eventually((tmp_path / "pid").exists)
        outside = []
        page.on(
            "request",
            lambda request: (
                request.url.startswith((url, "blob:", "data:")) or outside.append(request.url)
            ),
        )
        page.goto(f"{url}/s/small")
        answer(page, 4)
        calls = [
            line for line in (tmp_path / "access.log").read_text().splitlines() if "/api/" in line
        ]
        assert len({line.split()[1] for line in calls}) == 2
        replicas[0].kill()
        finish(page)
        log_in(page, url)
        assert f"{url}/s/small" in page.inner_text("#studies")
        page.click("text=Results")
        assert page.evaluate("document.querySelector('img.chart').decode().then(() => true)")
        page.click("nav >> text=Data")
        rows = read_csv(download(page, page.locator("text=Trials (CSV)")))
    assert (sum(row["subject"] == "S001" for row in rows), outside) == (SMALL_TRIALS, [])
    assert "client:" not in (tmp_path / "error.log").read_text()


def test_two_servers_start_at_once_on_an_empty_database(tmp_path, database_url):
    with ExitStack() as stack:
        new = partial(ShortPresetsServer, tmp_path / "data", database_url=database_url)
        replicas = [new().launch(), new().launch()]
        for replica in replicas:
            stack.callback(replica.kill)
        assert [
            HttpClient(replica.wait().url).open("/s/alignments-600").status_code
            for replica in replicas
        ] == [200] * 2
    with closing(open_lab(load_settings(tmp_path / "data", database_url=database_url))) as lab:
        assert len(all_studies(lab)) == 6
        assert len(stored_rows(lab, "alignments-200", "model")) == 4 * (15 + 21)
