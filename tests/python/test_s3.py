"""What is particular to S3: signing, addressing, credentials and writing."""

import json
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import numpy as np
import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from running import python_command, run
from servers import KEY_ID, SECRET, s3_error

import headrace as hr
from headrace._storage import Place

IDS = {"id": hr.Tensor("int64", ())}


def create(path, ids=range(3), **options):
    with hr.create(path, IDS, **options) as writer:
        writer.extend({"id": list(ids)})
    return path


def ids_in(path, **storage):
    return hr.open(path, storage=storage)["id"].tolist()


def without_keys(monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")


def temporary_keys(s3):
    role = {"RoleArn": "arn:aws:iam::0:role/any", "RoleSessionName": "test"}
    return s3.minio.client("sts").assume_role(**role)["Credentials"]


def test_signatures_with_a_session_token_are_those_of_botocore(s3, monkeypatch):
    keys = temporary_keys(s3)
    parts = keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"]
    for name, value in zip(
        ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"), parts, strict=True
    ):
        monkeypatch.setenv(f"AWS_{name}", value)
    path = create(f"{s3.url}/a b+é/~x=*", storage={"region": "eu-west-3"})
    assert ids_in(path, region="eu-west-3") == [0, 1, 2]

    signer = S3SigV4Auth(Credentials(*parts), "s3", "eu-west-3")
    assert {each.method for each in s3.proxy.requests} == {"GET", "HEAD", "PUT", "DELETE"}
    for sent in s3.proxy.requests:
        signed = {k: v for k, v in sent.headers.items() if k.lower().startswith("x-amz")}
        request = AWSRequest(sent.method, s3.proxy.url + sent.path, signed, sent.body)
        request.context["timestamp"] = signed["x-amz-date"]
        assert signed["x-amz-content-sha256"] == signer.payload(request)
        text = signer.string_to_sign(request, signer.canonical_request(request))
        assert sent.headers["Authorization"].endswith(signer.signature(text, request))


def test_a_listing_of_many_pages(s3):
    names = [f"{i} +.jpg" for i in range(1050)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: s3.put(f"many/{name}", b""), names))
    assert hr.open(f"{s3.url}/many")["path"] == sorted(names)


def test_virtual_host_style(s3):
    endpoint = s3.proxy.url.replace("127.0.0.1", "localhost")
    storage = {"endpoint_url": endpoint, "addressing_style": "virtual"}
    assert ids_in(create(s3.url, storage=storage), **storage) == [0, 1, 2]
    assert {each.headers["Host"].partition(":")[0] for each in s3.proxy.requests} == {
        f"{s3.name}.localhost"
    }


@pytest.mark.parametrize("status", [301, 307, 400])
def test_the_bucket_is_found_in_its_own_region(s3, status):
    moved = s3_error(status, "PermanentRedirect", **{"x-amz-bucket-region": "eu-north-1"})
    s3.proxy.rule = lambda r: None if "/eu-north-1/" in r.headers["Authorization"] else moved
    assert ids_in(create(f"{s3.url}/d")) == [0, 1, 2]


def test_a_redirect_to_another_host_is_not_followed(s3, web):
    s3.proxy.rule = lambda request: s3_error(307, "TemporaryRedirect", Location=web.url)
    with pytest.raises(OSError, match="redirects elsewhere"):
        hr.open(f"{s3.url}/d")
    assert web.requests == []


@pytest.mark.parametrize("actions", [["s3:GetObject"], ["s3:GetObject", "s3:ListBucket"]])
def test_a_public_bucket_needs_no_keys_and_no_listing(s3, monkeypatch, actions):
    path = create(f"{s3.url}/d")
    for row in range(3, 7):
        with hr.append(path) as writer:
            writer.append({"id": row})
    with pytest.raises(PermissionError, match="anonymous"):
        ids_in(path, anonymous=True)
    resources = [f"arn:aws:s3:::{s3.name}{end}" for end in ("/*", "")][: len(actions)]
    rule = {"Effect": "Allow", "Principal": "*", "Action": actions, "Resource": resources}
    policy = {"Version": "2012-10-17", "Statement": [rule]}
    s3.client.put_bucket_policy(Bucket=s3.name, Policy=json.dumps(policy))
    s3.proxy.requests.clear()
    assert ids_in(path, anonymous=True) == [*range(7)]
    without_keys(monkeypatch)
    assert ids_in(path) == [*range(7)]
    assert not any(each.headers["Authorization"] for each in s3.proxy.requests)


def test_refusals_name_their_cause(s3, monkeypatch):
    with pytest.raises(FileNotFoundError, match="NoSuchBucket"):
        hr.open("s3://no-such-bucket/x")
    with pytest.raises(FileNotFoundError, match="absent"):
        hr.open(f"{s3.url}/absent")
    with pytest.raises(ValueError, match="profile 'nobody'"):
        hr.open(s3.url, storage={"profile": "nobody"})
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "a-wrong-secret")
    with pytest.raises(PermissionError, match="SignatureDoesNotMatch"):
        hr.open(f"{s3.url}/x")
    without_keys(monkeypatch)
    with pytest.raises(PermissionError, match="no credentials were found"):
        hr.open(f"{s3.url}/x")


def test_profiles_come_from_the_usual_files_and_are_read_again(s3, monkeypatch, tmp_path):
    def save(key_id, secret, token=""):
        text = f"\ufeff[work]\r\n; note\r\nAWS_ACCESS_KEY_ID={key_id}\r\n"
        text += f"aws_secret_access_key = {secret} \r\naws_session_token={token}\r\n[other]\r\n"
        (tmp_path / "keys").write_text(text)

    path = create(f"{s3.url}/d")
    without_keys(monkeypatch)
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    config = f"[profile work]\nregion=ap-south-1\nendpoint_url = {s3.proxy.url}\n"
    (tmp_path / "config").write_text(config + "s3 =\n  addressing_style = path\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "keys"))
    monkeypatch.setenv("AWS_PROFILE", "work")
    save(KEY_ID, SECRET)
    dataset = hr.open(path)

    keys = temporary_keys(s3)
    save(keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"])
    expired = s3_error(400, "ExpiredToken")
    s3.proxy.rule = lambda request: expired if KEY_ID in request.headers["Authorization"] else None
    assert dataset["id"].tolist() == [0, 1, 2]
    assert "/ap-south-1/" in s3.proxy.requests[-1].headers["Authorization"]


def test_botocores_credentials_are_renewed_before_they_expire(s3, monkeypatch, tmp_path):
    def save():
        keys = temporary_keys(s3)
        soon = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 120))
        (tmp_path / "keys").write_text(json.dumps({**keys, "Version": 1, "Expiration": soon}))
        return keys["AccessKeyId"]

    path = create(f"{s3.url}/d")
    without_keys(monkeypatch)
    (tmp_path / "config").write_text(f"[default]\ncredential_process = cat {tmp_path}/keys\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    first = save()
    dataset = hr.open(path)
    assert first in s3.proxy.requests[-1].headers["Authorization"]
    second = save()
    time.sleep(5.1)
    assert [batch["id"].tolist() for batch in hr.Loader(dataset, 3)] == [[0, 1, 2]]
    assert second in s3.proxy.requests[-1].headers["Authorization"]


def test_no_secret_is_shown_or_stored(s3, monkeypatch, tmp_path):
    keys = temporary_keys(s3)
    secrets = keys["SecretAccessKey"], keys["SessionToken"]
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", keys["AccessKeyId"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", secrets[0])
    monkeypatch.setenv("AWS_SESSION_TOKEN", secrets[1])
    path = create(f"{s3.url}/d")
    dataset = hr.open(path, storage={"cache_dir": tmp_path, "cache_size": "1MB"})
    loader = hr.Loader(dataset, 2, shuffle=True)
    list(loader)
    echo = f"<Error><Code>InvalidToken</Code><Message>{secrets[1]}</Message></Error>"
    s3.proxy.rule = lambda request: (403, echo.encode())
    with pytest.raises(PermissionError, match="InvalidToken") as caught:
        hr.open(path)
    shown = f"{caught.value} {dataset!r} {loader!r} {loader.state_dict()} {loader.stats()}".encode()
    shown += pickle.dumps(loader) + b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert not any(secret.encode() in shown for secret in secrets)


def test_every_edit_works_on_s3(s3):
    path = create(f"{s3.url}/d", range(5))
    with pytest.raises(FileExistsError):
        create(path)
    with hr.append(path) as writer:
        writer.append({"id": 5})
    hr.delete_rows(path, range(5))
    hr.add_column(path, "name", ["five"])
    assert list(hr.open(path)) == [{"id": 5, "name": "five"}]
    assert hr.open(path, version=1)["id"].tolist() == [*range(5)]
    assert hr.gc(path, keep=1)["files"] == 1
    assert [each["dropped"] for each in hr.history(path)] == [True, True, True, False]
    assert hr.verify(path) == []
    assert not [key for key in s3.keys() if key.endswith(".lease")]  # noqa: SIM118


def test_an_abandoned_writer_leaves_nothing(s3):
    with pytest.raises(KeyError), hr.create(f"{s3.url}/d", {"x": hr.Bytes()}) as writer:
        writer.extend({"x": [bytes(9 << 20)] * 2})
        raise KeyError
    assert s3.keys() == []
    assert "Uploads" not in s3.client.list_multipart_uploads(Bucket=s3.name)


def test_processes_that_append_at_once_lose_no_row(s3):
    path = create(f"{s3.url}/d", [])
    code = """
        import sys, headrace as hr
        for i in range(3):
            with hr.append(sys.argv[1]) as writer:
                writer.append({"id": 3 * int(sys.argv[2]) + i})
            hr.gc(sys.argv[1])
    """
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda i: run(python_command(code, path, i)), range(6)))
    assert sorted(ids_in(path)) == [*range(18)]


@pytest.mark.parametrize("fault", ["lose reply", "reset", s3_error(200, "InternalError")])
def test_each_write_may_fail_once(s3, fault):
    seen = set()

    def rule(request):
        first = (key := (request.method, request.path, request.body[:20])) not in seen
        seen.add(key)
        concerned = request.method == "POST" or (isinstance(fault, str) and request.method != "GET")
        return fault if first and concerned else None

    s3.proxy.rule = rule
    big = np.random.default_rng(0).bytes(9 << 20)
    with hr.create(f"{s3.url}/d", {"x": hr.Bytes()}) as writer:
        writer.append({"x": big})
        writer.commit()
        writer.append({"x": b"small"})
    assert hr.open(f"{s3.url}/d")["x"] == [big, b"small"]
    assert len(hr.history(f"{s3.url}/d")) == 2


def test_an_error_in_a_200_reply_commits_nothing(s3):
    refusal = s3_error(200, "InvalidPart")
    s3.proxy.rule = lambda r: refusal if r.method == "POST" and "uploadId" in r.path else None
    with (
        pytest.raises(OSError, match="InvalidPart"),
        hr.create(s3.url, {"x": hr.Bytes()}) as writer,
    ):
        writer.append({"x": bytes(9 << 20)})
    assert s3.keys() == []


def test_a_server_without_conditional_create_is_refused(s3):
    s3.proxy.rule = lambda request: "no condition"
    with pytest.raises(OSError, match="lacks conditional create"):
        create(f"{s3.url}/d")
    assert not [key for key in s3.keys() if not key.endswith("/")]  # noqa: SIM118


def test_gc_spares_a_running_writer_and_takes_a_dead_ones_files(s3):
    path = create(f"{s3.url}/d")
    code = """
        import sys, headrace as hr
        writer = hr.append(sys.argv[1], shard_size=1)
        writer.append({"id": 3})
        print(flush=True)
        input()
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(python_command(code, path), **pipes) as writer:
        writer.stdout.readline()
        assert hr.gc(path)["files"] == 0
        writer.send_signal(signal.SIGKILL)
    assert hr.gc(path)["files"] == 1


def test_a_writer_whose_lease_was_taken_commits_nothing(s3):
    path = create(f"{s3.url}/d")
    writer = hr.append(path, shard_size=1)
    writer.append({"id": 3})
    (lease,) = (key for key in s3.keys() if key.endswith(".lease"))  # noqa: SIM118
    s3.client.delete_object(Bucket=s3.name, Key=lease)
    with pytest.raises(hr.ConflictError, match="lapsed"):
        writer.close()
    assert ids_in(path) == [0, 1, 2]


@pytest.mark.parametrize(("age", "free"), [(200, False), (400, True)])
def test_another_hosts_lease_lapses_by_the_servers_clock(s3, age, free):
    s3.put("x.lease", b"elsewhere 1 token")
    tag = s3.client.head_object(Bucket=s3.name, Key="x.lease")["ETag"]
    times = {
        "Last-Modified": formatdate(1000, usegmt=True),
        "Date": formatdate(1000 + age, usegmt=True),
    }
    old = 200, b"elsewhere 1 token", {"ETag": tag, **times}
    s3.proxy.rule = lambda request: old if request.method == "GET" else None
    assert (Place(s3.url).native.store.try_lease(f"{s3.url}/x.lease") is not None) == free


def test_the_commands_take_urls_and_settings(s3, folder, monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    source, packed = s3.copy(folder), f"{s3.url}/packed"
    command = [sys.executable, "-m", "headrace"]
    settings = ["--json", "--endpoint-url", s3.proxy.url, "--cache-size", "0"]
    assert json.loads(run([*command, "convert", source, packed, *settings]))["rows"] == 30
    assert json.loads(run([*command, "verify", packed, *settings]))["ok"]
    classes = json.loads(run([*command, "info", packed, *settings]))["classes"]
    assert classes == {"cat": 10, "dog": 10, "eel": 10}
