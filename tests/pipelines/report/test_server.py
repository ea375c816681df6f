"""`newstopics serve`: its guards, and its routes as a program uses them."""

import io
import json
import shutil
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import httpx
import openpyxl
import pytest

from tests.pipelines.feed.feeding import until
from tests.pipelines.report.serving import serving
from tests.results.briefing.folders import EXAM, FIRE, append_rows, article, at, newsroom, write_result

MORNING = {"since": "24h", "as_of": "2020-04-09T08:00"}


def client_of(server):
    return httpx.Client(base_url=server.address, trust_env=False, timeout=60)


@pytest.fixture(scope="module")
def server(newsroom_folder):
    with serving(newsroom_folder) as server:
        yield server


@pytest.fixture
def client(server):
    with client_of(server) as client:
        yield client


def status_of(server, target, host="127.0.0.1"):
    """Send a path exactly as it is written, which a client library would tidy."""
    with socket.create_connection(("127.0.0.1", urlsplit(server.address).port)) as connection:
        connection.sendall(f"GET {target} HTTP/1.1\r\nHost: {host}\r\n\r\n".encode())
        return int(connection.recv(100).split()[1])


def test_the_command_prints_its_address_and_ends_quietly(newsroom_folder):
    command = [sys.executable, "-m", "pipelines", "serve", newsroom_folder, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            assert "<title>" in httpx.get(address, trust_env=False, timeout=60).text
        finally:
            process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
    assert (process.returncode, output) == (0, "") and "Traceback" not in errors


def test_a_port_in_use_and_a_folder_with_no_result_get_one_line(
    newstopics, server, newsroom_folder, tmp_path
):
    with pytest.raises(SystemExit, match="Cannot listen on port .*Give another --port"):
        newstopics("serve", newsroom_folder, "--port", urlsplit(server.address).port, "--no-browser")
    with pytest.raises(SystemExit, match="holds no finished result"):
        newstopics("serve", tmp_path, "--no-browser")


def test_nothing_is_answered_without_the_token(server):
    token = urlsplit(server.address).path.strip("/")
    for target in [
        "/",
        "/api/overview",
        f"/{token[:-1]}/",
        f"/{token}x/api/run",
        f"/?token={token}",
        "/%E4%B8%AD/",
        "*",
    ]:
        assert status_of(server, target) == 403, target
    assert [status_of(server, f"/{token}{end}") for end in ("", "/", "/api/run")] == [307, 200, 200]


def test_the_address_that_opens_the_browser_works_once(newsroom_folder):
    with serving(newsroom_folder) as server, client_of(server) as client:
        assert client.get(server.opening_address, follow_redirects=True).url == server.address
        assert client.get(server.opening_address).status_code == 403


def test_other_hosts_and_origins_are_refused(server, client):
    path, own = urlsplit(server.address).path, urlsplit(server.address).netloc
    hosts = {
        "localhost:9": 200,
        "news.example": 403,
        "127.0.0.1.news.example": 403,
        "localhost:1@news.example": 403,
    }
    assert {host: status_of(server, path, host) for host in hosts} == hosts
    strangers = [{"Origin": origin} for origin in ("http://news.example", "null", "http://127.0.0.1:9")]
    for headers in [*strangers, {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}]:
        assert client.get("api/run", headers=headers).status_code == 403
        assert client.put("api/watchlist", json={"text": "x"}, headers=headers).status_code == 403
    answer = client.get("", headers={"Origin": f"http://{own}"})
    assert answer.status_code == 200 and answer.headers["Referrer-Policy"] == "no-referrer"
    assert "frame-ancestors 'none'" in answer.headers["Content-Security-Policy"]


def test_no_file_is_served(server):
    root = urlsplit(server.address).path
    for name in [
        "stories.parquet",
        "articles/",
        "../stories.parquet",
        "%2e%2e/x",
        "assets/style.css",
        "api/../page.py",
    ]:
        assert status_of(server, root + name) == 404, name


def test_the_briefing_and_the_search_are_those_of_the_commands(client, newstopics, newsroom_folder):
    options = ["--since", MORNING["since"], "--as-of", MORNING["as_of"], "--json"]
    assert client.get("api/briefing", params=MORNING).json() == json.loads(
        newstopics("show", newsroom_folder, *options)
    )
    found = client.get("api/search", params=MORNING | {"q": "七月"}).json()
    assert found["articles"] == 5 and found == json.loads(
        newstopics("search", newsroom_folder, "七月", *options)
    )


def test_lists_have_no_cap_and_come_a_page_at_a_time(client):
    everything = client.get("api/articles", params={"limit": 0}).json()
    assert everything["articles"] == len(everything["hits"]) == len(newsroom())
    assert (
        client.get("api/articles", params={"limit": 7, "offset": 50}).json()["hits"]
        == everything["hits"][50:57]
    )
    assert client.get("api/stories", params={"limit": 0}).json()["more_stories"] == 0


def test_downloads(client):
    book = openpyxl.load_workbook(io.BytesIO(client.get("api/search.xlsx", params={"q": "七月"}).content))
    assert book["Articles"].max_row == 6
    dossier = client.get(f"api/stories/{EXAM}/dossier.md")
    assert "高考" in dossier.text and dossier.headers["Content-Disposition"].startswith("attachment")


@pytest.mark.parametrize(
    "route, status, reason",
    [
        ("stories?since=yesterday", 400, "takes 2024-03-01"),
        ("stories?since=2020-04-05&as_of=2020-04-01", 400, "is after"),
        ("stories?limit=-1", 400, "whole number"),
        ("stories?order=best", 400, "one of"),
        ("stories?sections=text", 400, "Sections are by"),
        ("stories?client=nobody", 400, "no name"),
        ("counts?by=year", 400, "Counts are by"),
        ("articles?q=(a", 400, "bracket"),
        ("search", 400, "empty"),
        (f"stories/{10**30}", 404, "no story"),
        (f"stories/{FIRE}?as_of=2020-04-01", 404, "no story"),
        (f"stories/{FIRE}/dossier.exe", 400, "A dossier is"),
    ],
)
def test_a_bad_question_gets_its_reason(client, route, status, reason):
    answer = client.get(f"api/{route}")
    assert answer.status_code == status and reason in answer.json()["error"]


@pytest.mark.parametrize(
    "body, status",
    [
        (b"[", 400),
        (b"[" * 100_000, 400),
        (b'{"action": "drop"}', 400),
        (b'{"action": "hide", "story": true}', 400),
        (b'{"action": "merge", "stories": ["1", 2]}', 400),
        (b'{"action": "hide", "story": 999999}', 400),
        (b" " * (2 << 20), 413),
    ],
    ids=range(7),
)
def test_a_bad_correction_changes_nothing(client, body, status):
    assert (
        client.post("api/edits", content=body, headers={"Content-Type": "application/json"}).status_code
        == status
    )
    assert (
        client.post("api/edits", content=body[:99], headers={"Content-Type": "text/plain"}).status_code == 415
    )
    assert client.get("api/edits").json() == {"edits": []}


def test_the_watchlist_keeps_a_change_that_was_made_elsewhere(tmp_path):
    path = tmp_path / "watchlist.txt"
    write_result(tmp_path, newsroom())
    path.write_bytes("# 我们的客户名单\n瑞幸咖啡\n".encode("gbk"))
    with serving(tmp_path) as server, client_of(server) as client:
        read = client.get("api/watchlist").json()
        assert read["text"] == "# 我们的客户名单\n瑞幸咖啡\n"
        path.write_text("-山火", "utf-8")
        assert (
            client.put("api/watchlist", json=read).status_code == 409 and path.read_text("utf-8") == "-山火"
        )
        assert "has the line" in client.get("api/overview").json()["notices"][0]
        assert client.put("api/watchlist", json={"text": "山火"}).status_code == 200
        assert [(each["name"], each["count"]) for each in client.get("api/clients").json()["clients"]] == [
            ("山火", 9)
        ]


def test_the_server_follows_a_folder_that_grows_goes_and_comes_back(tmp_path):
    folder = write_result(tmp_path / "out", newsroom()).folder
    with serving(folder) as server, client_of(server) as client:

        def overview():
            return client.get("api/overview").json()

        append_rows(folder, [article(77, at(9, 20), "新的 消息", key="new", text="全新的正文。")])
        until(lambda: overview()["articles"] == len(newsroom()) + 1)
        assert client.get("api/stories", params={"q": "全新"}).json()["stories"][0]["headline"] == "新的 消息"
        shutil.rmtree(folder)
        until(lambda: "holds no finished result" in "".join(overview()["notices"]))
        write_result(folder, [article(1, at(1))])
        until(lambda: (overview()["articles"], overview()["notices"]) == (1, []))
