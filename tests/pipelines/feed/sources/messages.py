"""What the tests of Redis and of Kafka share."""

from tests.pipelines.feed.feeding import ids, message, until

NEWS = [{"id": str(number), "title": f"第{number}号台风登陆"} for number in range(40)]


def send(crawler, some):
    crawler.send([message(record) for record in some])


def check_restart(crawler, read):
    """A restart goes on from the marks that were stored, not from what was delivered."""
    send(crawler, NEWS[:10])
    crawler.send([b"\xff broken"])
    reader = read(crawler.address)
    assert sorted(reader.drain()) == ids(NEWS[:10])
    assert [row["raw"] for row in reader.rejected] == [b"\xff broken"]
    send(crawler, NEWS[10:])
    until(reader.source.poll)
    reader.restart()
    assert sorted(reader.drain()) == ids(NEWS[10:])
