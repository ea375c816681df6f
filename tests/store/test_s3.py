import errno
import os
import random
import tempfile

import pytest

from ldatransforms.errors import UserError
from ldatransforms.store import files, locks, outages, s3, s3_client, s3_reading
from ldatransforms.store.commits import Writer
from ldatransforms.store.snapshot import Snapshot
from tests.s3_proxy import DROP, LOSE, SWALLOW


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(outages, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(outages, "_TIDYING_SECONDS", 0)
    monkeypatch.setattr(outages, "_gave_up_at", outages._gave_up_at)  # so that later tests do not see ours


def commit(writer, content):
    staging = writer.begin()
    staging.write_bytes("stories.parquet", content)
    writer.commit(staging)


def stored(folder):
    return Snapshot(folder).contents["stories.parquet"]


def streamed(path):
    with files.replacing(path) as file:
        file.write(b"x")


@pytest.mark.parametrize("fault", [403, 503, DROP])
def test_every_kind_of_failed_write_raises(proxy, s3_folder, impatient, fault):
    files.write_bytes(old := f"{s3_folder}/old", b"x")
    proxy.reset(lambda request: fault if request.command in ("PUT", "DELETE") else None)
    for write in (
        lambda path: files.write_bytes(path, b"x"),
        lambda path: files.write_new(path, b"x"),
        lambda path: files.upload(__file__, path),
        lambda path: files.move(old, path),
        lambda path: files.delete(old),
        lambda path: files.delete_folder(s3_folder),
        streamed,
    ):
        with pytest.raises(OSError, match=f"Cannot (write|delete) {s3_folder}") as caught:
            write(f"{s3_folder}/new")
        assert outages.is_outage(caught.value) == (fault != 403)
    assert list(files.list_files(s3_folder)) == ["old"]


@pytest.mark.parametrize("fault", [403, 503, DROP])
def test_a_failed_read_is_never_taken_for_a_missing_file(proxy, s3_folder, impatient, fault):
    proxy.reset(lambda request: fault)
    for read in (files.exists, files.list_files, files.list_folders, files.read_bytes):
        with pytest.raises(OSError) as caught:
            read(s3_folder)
        assert outages.is_outage(caught.value) == (fault != 403)


def test_a_missing_bucket_is_an_error(s3_environment):
    with pytest.raises(OSError, match=r"Cannot write s3://No_such_bucket/x.xlsx: [^:]*\(\w+\)\.$"):
        files.upload(__file__, "s3://No_such_bucket/x.xlsx")


def test_a_short_outage_is_waited_out(proxy, s3_folder):
    for request in (lambda: files.write_bytes(f"{s3_folder}/a", b"x"), lambda: files.list_files(s3_folder)):
        proxy.reset(lambda request: (503, DROP, 503)[request.number] if request.number < 3 else None)
        request()
    proxy.reset(lambda request: 503 if request.number % 3 < 2 else None)
    assert files.read_bytes(f"{s3_folder}/a") == b"x"


@pytest.mark.parametrize("fault", [409, LOSE])
def test_a_conflict_or_a_lost_answer_is_not_taken_for_another_writer(proxy, s3_folder, fault):
    proxy.reset(lambda request: None if request.number else fault)
    files.write_new(f"{s3_folder}/a", b"mine")
    with pytest.raises(FileExistsError):
        files.write_new(f"{s3_folder}/a", b"theirs")
    assert files.read_bytes(f"{s3_folder}/a") == b"mine"


def test_an_upload_that_the_store_only_pretends_to_keep_is_not_committed(proxy, s3_folder):
    with Writer(s3_folder) as writer:
        commit(writer, b"old")
        proxy.reset(lambda request: SWALLOW if request.command == "PUT" else None)
        with pytest.raises(OSError, match="not stored whole"):
            commit(writer, b"new")
    assert stored(s3_folder) == b"old"


def test_a_large_object_is_sent_and_moved_in_parts(proxy, s3_folder, monkeypatch):
    monkeypatch.setattr(s3, "PART_BYTES", 5 << 20)
    data = random.Random(0).randbytes(11 << 20)
    files.write_bytes(f"{s3_folder}/a", data)
    files.move(f"{s3_folder}/a", f"{s3_folder}/b")
    assert ["partNumber" in path for command, path in proxy.seen if command == "PUT"] == [True] * 6
    assert files.list_files(s3_folder) == {"b": len(data)} and files.read_bytes(f"{s3_folder}/b") == data


def test_objects_of_any_size_are_read_from_any_position(s3_folder, monkeypatch):
    monkeypatch.setattr(s3_reading, "FIRST_BYTES", 10)
    for size in (0, 1, 10, 11, 40):
        files.write_bytes(path := f"{s3_folder}/港口 a+b/{size}", data := bytes(range(size)))
        with files.open_file(path) as file:
            assert (file.size(), file.read(), file.read(1)) == (size, data, b"")
            assert [file.read_at(7, at) for at in range(size)] == [data[at : at + 7] for at in range(size)]
    assert files.list_folders(s3_folder) == ["港口 a+b"] and files.list_files(s3_folder)["港口 a+b/11"] == 11
    assert files.exists(f"{s3_folder}/港口 a+b") and not files.exists(f"{s3_folder}/港口")


def test_an_object_replaced_while_it_is_read_is_not_mixed_with_the_new_one(s3_folder, monkeypatch):
    monkeypatch.setattr(s3_reading, "FIRST_BYTES", 2)
    files.write_bytes(path := f"{s3_folder}/a", b"old old")
    with files.open_file(path) as file:
        files.write_bytes(path, b"new new")
        with pytest.raises(FileNotFoundError):
            file.read()


def test_a_whole_bucket_can_be_the_folder(s3_environment):
    s3_client.client_of(s3_client.configured_store()).create_bucket(Bucket="whole")
    for content in (b"first", b"second"):
        with Writer("s3://whole/") as writer:
            commit(writer, content)
    assert stored("s3://whole") == b"second"


@pytest.mark.parametrize("answer", [SWALLOW, 501])
def test_a_store_that_cannot_keep_a_second_writer_out_is_refused(proxy, s3_folder, answer):
    proxy.reset(lambda request: answer if "If-None-Match" in request.headers else None)
    with pytest.raises(UserError, match="cannot keep a second writer out"), Writer(s3_folder):
        pass
    assert files.list_files(s3_folder) == {}


@pytest.mark.parametrize(
    ("endpoint", "addressing", "virtual", "header"),
    [
        ("https://s3.oss-cn-hangzhou.aliyuncs.com", "", True, "x-oss-forbid-overwrite"),
        ("https://cos.ap-beijing.myqcloud.com", "", True, "x-cos-forbid-overwrite"),
        ("http://127.0.0.1:9000", "", False, "If-None-Match"),
        ("http://localhost:9000", "virtual", True, "If-None-Match"),
    ],
)
def test_the_endpoint_decides_the_dialect(monkeypatch, endpoint, addressing, virtual, header):
    """This only reads the settings: no client is made."""
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", endpoint)
    monkeypatch.setenv(s3_client.ADDRESSING_VARIABLE, addressing)
    store = s3_client.configured_store()
    assert (store.virtual_hosted, store.create_only[0]) == (virtual, header)


def test_the_client_speaks_the_dialect(proxy, s3_folder, monkeypatch):
    store = s3_client.configured_store()._replace(create_only=("x-oss-forbid-overwrite", "true"))
    monkeypatch.setattr(s3_client, "configured_store", lambda: store)
    sent = []
    proxy.reset(lambda request: sent.append(request.headers))
    files.write_new(f"{s3_folder}/a", b"x")
    assert sent[0]["x-oss-forbid-overwrite"] == "true" and "If-None-Match" not in sent[0]
    virtual = store._replace(endpoint=f"http://localhost:{proxy.server_port}", virtual_hosted=True)
    url = s3_client.client_of(virtual).generate_presigned_url("get_object", {"Bucket": "news", "Key": "a"})
    assert url.startswith("http://news.localhost:")


def test_a_lease_that_could_not_be_released_does_not_hold_up_a_restart(proxy, s3_folder, impatient):
    with Writer(s3_folder):
        proxy.reset(lambda request: 403)
    proxy.reset()
    assert files.exists(f"{s3_folder}/_newstopics/lock")
    with Writer(s3_folder) as writer:
        commit(writer, b"x")
    assert len(proxy.seen) < 100 and not files.exists(f"{s3_folder}/_newstopics/lock")


def test_another_machines_lease_is_watched_until_it_is_renewed_or_runs_out(s3_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "LEASE_SECONDS", 3)
    with Writer(s3_folder), monkeypatch.context() as another_machine:
        another_machine.setattr(tempfile, "tempdir", str(tmp_path))
        with pytest.raises(locks.Busy), Writer(s3_folder):
            pass
    monkeypatch.setattr(locks, "LEASE_SECONDS", 1)
    files.write_bytes(f"{s3_folder}/_newstopics/lock", b"killed")
    with Writer(s3_folder) as writer:
        commit(writer, b"x")


def test_a_writer_that_outlived_its_lease_cannot_commit(s3_folder):
    with Writer(s3_folder) as stalled:
        staging = stalled.begin()
        staging.write_bytes("stories.parquet", b"first")
        files.delete(f"{s3_folder}/_newstopics/lock")
        with Writer(s3_folder) as writer:
            commit(writer, b"second")
        with pytest.raises(UserError, match="taken over"):
            stalled.commit(staging)
    assert stored(s3_folder) == b"second"


@pytest.mark.parametrize("path", ["s3:/news/out", "s3://", "s3://dummy-key:dummy-secret@news/out"])
def test_a_mistyped_s3_path_is_refused_and_not_repeated(path):
    with pytest.raises(UserError, match="s3://BUCKET/KEY") as caught:
        files.absolute(path)
    assert "dummy" not in str(caught.value)


@pytest.mark.parametrize("number", [None, errno.ENOTSUP, errno.EIO])
def test_macos_is_asked_to_flush_the_drives_cache(tmp_path, monkeypatch, number):
    asked = []

    def control(descriptor, command):
        asked.append(command)
        if number:
            raise OSError(number, os.strerror(number))

    monkeypatch.setattr(files.fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(files.fcntl, "fcntl", control)
    if number == errno.EIO:
        with pytest.raises(OSError):
            files.sync([str(tmp_path)])
    else:
        files.sync([str(tmp_path)])
    assert asked == [51]
