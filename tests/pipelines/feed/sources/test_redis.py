import json
import threading
import time
from contextlib import suppress
from urllib.parse import quote

import pytest
import redis

from benchmarks.crawlers import redis_crawler, redis_server
from ldatransforms import progress
from ldatransforms.errors import UserError
from ldatransforms.results import open_results
from pipelines.feed import retrying
from pipelines.feed.sources.address import read_client_options
from pipelines.feed.sources.broker_address import parse_address
from pipelines.feed.sources.interface import Unreachable
from tests.pipelines.feed.feeding import catch_up, following, ids, message, records, stored_ids, until
from tests.pipelines.feed.sources.messages import NEWS, check_restart, send
from tests.servers import free_ports

PASSWORD = "dummy/p@ss:word?"


@pytest.fixture
def stream(tmp_path):
    with redis_crawler(tmp_path) as crawler:
        yield crawler


def test_a_restart_goes_on_from_the_marks_not_from_what_was_delivered(stream, read):
    check_restart(stream, read)


def test_a_redis_entry_is_json_or_the_articles_own_fields(stream, read):
    entries = [
        {"body": message(NEWS[0])},
        {"spider": "sina", "item": message(NEWS[1])},
        {"id": "2", "title": "{专题}台风", "tags": '{"a": 1}'},
        {"title": "台风"},
    ]
    for entry in entries:
        stream.client.xadd("news", entry)
    reader = read(stream.address)
    reader.drain()
    assert [row["title"] for row in reader.articles] == [
        NEWS[0]["title"],
        NEWS[1]["title"],
        "{专题}台风",
        "台风",
    ]


def test_the_redis_group_shows_only_what_was_acknowledged(stream, read):
    send(stream, NEWS[:10])
    reader = read(stream.address)
    reader.drain()
    send(stream, NEWS[10:15])
    assert reader.source.poll()
    (group,) = stream.client.xinfo_groups("news")
    assert (group["name"], group["lag"], stream.client.xlen("news")) == (b"newstopics", 5, 15)


def test_trimming_what_was_read_or_came_before_is_no_loss(stream, read):
    send(stream, NEWS[:10])
    stream.client.xtrim("news", 5, approximate=False)
    reader = read(stream.address)
    assert reader.drain() == ids(NEWS[5:10])
    stream.client.xdel("news", stream.client.xrevrange("news", count=1)[0][0])
    send(stream, NEWS[10:20])
    stream.client.xtrim("news", 10, approximate=False)
    assert reader.drain() == ids(NEWS[10:20])
    stream.client.delete("news")
    stream.client.xadd("news", NEWS[20], id="1-1")
    assert reader.drain() == ["20"]


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    "remade",
    [
        {n + 1: NEWS[10 + n] for n in range(10)},
        {n + 1: NEWS[10 + n] for n in range(30)},
        {n + 1: NEWS[n or 20] for n in range(15)},
        {n + 1: NEWS[n and 20 + n] for n in range(15)},
        {3 * n + 2: NEWS[10 + n] for n in range(30)},
    ],
    ids=["as long", "longer", "same last", "same first", "other ids"],
)
def test_a_stream_remade_with_the_producers_ids_is_read_from_its_start(stream, read, remade, restart):
    for number, record in enumerate(NEWS[:10], 1):
        stream.client.xadd("news", record, id=f"{number}-0")
    reader = read(stream.address)
    reader.drain()
    stream.client.delete("news")
    for number, record in remade.items():
        stream.client.xadd("news", record, id=f"{number}-0")
    if restart:
        reader.restart()
    assert reader.drain() == ids(remade.values())
    reader.restart()
    assert reader.drain() == []


def test_ids_that_are_no_times_give_no_lag(stream, read):
    stream.client.xadd("news", NEWS[0], id="7-0")
    source = read(stream.address).source
    assert source.poll().lag(time.time()) == 0
    send(stream, NEWS[1:2])
    assert 60 <= source.poll().lag(time.time() + 60) < 120


@pytest.mark.parametrize("how", ["trim", "delete"])
def test_messages_that_redis_dropped_unread_stop_the_feed(stream, read, how):
    send(stream, NEWS[:10])
    reader = read(stream.address)
    reader.drain()
    send(stream, NEWS[10:20])
    if how == "trim":
        stream.client.xtrim("news", 9, approximate=False)
    else:
        stream.client.xdel("news", stream.client.xrange("news")[10][0])
    with pytest.raises(UserError, match="dropped .* never read"):
        reader.drain()
    reader.restart(skip_lost=True)
    assert reader.drain() == ids(NEWS[11:20])
    reader.restart()
    assert reader.drain() == []


def test_an_outage_is_outlived_and_the_password_is_kept_nowhere(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(retrying, "_FIRST_SECONDS", 0.05)
    (port,), out, notices = free_ports(1), tmp_path / "out", []
    address = f"redis://:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/news"
    with progress.noticed_by(notices.append), following(address, out) as steps:
        for some in (records()[:20], records()[20:40]):
            failures = len(notices)
            until(lambda failures=failures: sum("Cannot reach" in line for line in notices[failures:]) >= 2)
            with redis_server(tmp_path, port, PASSWORD) as client:
                for record in some:
                    client.xadd("news", {"data": message(record)})
                client.xadd("news", {"data": "broken"})
                client.save()
                until(
                    lambda: (
                        steps and steps[-1].articles_total + steps[-1].rejected_total == client.xlen("news")
                    )
                )
    assert stored_ids(open_results(out)) == ids(records()[:40])
    assert any("again in 0.1 s" in line for line in notices) and any("is back" in line for line in notices)
    stored = [path.read_bytes() for path in out.rglob("*.json")]
    said = [notices, steps, capfd.readouterr(), open_results(out).rejected().to_pylist(), stored]
    assert "dummy" not in repr(said)


def test_a_wrong_password_is_not_retried_or_shown(tmp_path, read):
    (port,) = free_ports(1)
    with redis_server(tmp_path, port, PASSWORD) as client:
        client.xadd("news", NEWS[0])
        with pytest.raises(UserError, match="Cannot read redis://") as caught:
            read(f"redis://:dummy-wrong@127.0.0.1:{port}/0/news").drain()
        assert "dummy" not in str(caught.value)
        (tmp_path / "client.conf").write_text(f"# login\npassword = {PASSWORD}\n")
        options = read_client_options(str(tmp_path / "client.conf"))
        assert read(f"redis://127.0.0.1:{port}?stream=news", **options).drain() == ["0"]
        client.set("word", "x")
        with pytest.raises(UserError, match="WRONGTYPE"):
            read(f"redis://127.0.0.1:{port}/word", **options).drain()


def test_a_run_until_idle_gives_up_on_an_outage(tmp_path, monkeypatch):
    monkeypatch.setattr(retrying, "IDLE_RUN_PATIENCE_SECONDS", 0)
    with redis_crawler(tmp_path) as crawler:
        pass
    with pytest.raises(UserError, match="Cannot reach redis://"):
        catch_up(crawler.address, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_address_hides_its_secrets():
    address = parse_address("kafka://me:dummy/1@127.0.0.1:1,127.0.0.1:2/news?ssl.key.password=dummy%2B2", {})
    assert (address.hosts, address.path, address.password) == ("127.0.0.1:1,127.0.0.1:2", "news", "dummy/1")
    assert "dummy" not in repr(address) + address.without_secrets(json.dumps(["dummy/1", "dummy+2"]))


def test_a_busy_redis_is_waited_for(stream, read):
    send(stream, NEWS[:5])
    reader = read(stream.address)
    delivery = reader.source.poll()
    stream.client.config_set("busy-reply-threshold", 10)

    killer = redis.Redis.from_url(stream.address.removesuffix("/news"), single_connection_client=True)

    def block():
        with suppress(redis.RedisError):
            stream.client.eval("while true do end", 0)

    (script := threading.Thread(target=block)).start()
    with pytest.raises(Unreachable, match="BUSY"):
        until(reader.source.poll)
    reader.source.acknowledge(delivery.marks)
    with pytest.raises(Unreachable, match="BUSY"):
        read(stream.address.replace("/0/", "/1/")).source.poll()
    killer.script_kill()
    script.join()
    send(stream, NEWS[5:10])
    assert reader.drain() == ids(NEWS[5:10]) and stream.client.xinfo_groups("news")[0]["lag"] == 0


def test_a_full_redis_is_still_read(stream, read):
    send(stream, NEWS)
    stream.client.config_set("maxmemory", 1)
    assert read(stream.address).drain() == ids(NEWS)


def test_a_user_who_may_only_read_can_follow_and_others_are_told_what_they_lack(stream, read):
    send(stream, NEWS)
    login = stream.address.replace("//", "//analyst:dummy@")
    for rights in (["+@read"], ["+xinfo", "+xrange"]):
        stream.client.execute_command("ACL", "SETUSER", "analyst", "reset", "on", ">dummy", "~news", *rights)
        assert read(login).drain() == ids(NEWS)
    for address in (login.replace("/0/", "/1/"), login.replace("/news", "/other")):
        with pytest.raises(UserError, match="no permissions.* needs ~"):
            read(address).drain()


@pytest.mark.parametrize("option", ["decode_responses=True", "protocol=2", "protocol=3"])
def test_options_that_shape_answers_change_nothing(stream, read, option):
    send(stream, NEWS)
    assert read(f"{stream.address}?{option}").drain() == ids(NEWS)


@pytest.mark.parametrize("option", ["pasword=dummy", "retry=3", "socket_timeout=soon", "encoding=none"])
def test_a_wrong_option_gets_one_line(stream, read, option):
    with pytest.raises(UserError, match="Check the address") as caught:
        read(f"{stream.address}?{option}").drain()
    assert "dummy" not in str(caught.value)
