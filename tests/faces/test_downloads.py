"""Every address here is on loopback."""

import hashlib
import os
import shutil
import socket
import ssl
import subprocess
import threading
import traceback
from contextlib import ExitStack, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.faces import download
from pipeline.faces.models import DEFAULTS, YUNET, locate

CONTENT = bytes(range(256)) * 400
PASSWORD = "hunter2"
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:49f0\nsize 122489\n"


def answer(body=b"", status=200, **headers):
    def send(handler):
        handler.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            if value is not None:
                handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return send


@pytest.fixture(autouse=True)
def plain_network(monkeypatch):
    for name in [name for name in os.environ if name.upper().endswith(("_PROXY", "_CA_BUNDLE"))]:
        monkeypatch.delenv(name)
    small = replace(YUNET, sha256=hashlib.sha256(CONTENT).hexdigest(), size_bytes=len(CONTENT))
    monkeypatch.setitem(DEFAULTS["detector"], "yunet", small)


@pytest.fixture
def serve():
    """Starts a server or proxy that always does the same, and gives its host and port."""
    with ExitStack() as stack:

        def start(act, tls=None):
            class Handler(BaseHTTPRequestHandler):
                def do_GET(self):
                    with suppress(OSError):
                        act(self)

                do_CONNECT = do_GET

                def log_message(self, *_):
                    pass

            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return f"127.0.0.1:{server.server_port}"

        yield start


@pytest.fixture
def closed():
    """A port that is ours, with nothing listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def attempt(tmp_path, monkeypatch):
    """All that a user could see of a download with this environment, traceback included, and the file if it came."""

    def run(**environment):
        assert "HF_ENDPOINT" in environment
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        progress, said, content = Progress(), [], None
        progress.note = said.append
        try:
            content = locate({"detector": "yunet"}, tmp_path / "models", progress)["detector"].path.read_bytes()
        except SceneActorsError as error:
            said.append(str(error))
            assert PASSWORD not in "".join(traceback.format_exception(error))
            assert not list(tmp_path.glob("models/*"))
        assert PASSWORD not in "".join(said)
        return "\n".join(said), content

    return run


@pytest.fixture
def failure(attempt):
    def run(**environment):
        said, content = attempt(**environment)
        assert content is None
        return said

    return run


def test_tests_have_no_second_source():
    assert [source.path for source in YUNET.sources] == [f"{YUNET.repository}/resolve/main/{YUNET.file_name}"]


def test_the_published_addresses_are_the_default(monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "")
    monkeypatch.delenv("SCENE_ACTORS_ZOO")
    assert [source.url for source in YUNET.sources] == [
        f"https://huggingface.co/opencv/face_detection_yunet/resolve/main/{YUNET.file_name}",
        f"https://media.githubusercontent.com/media/opencv/opencv_zoo/main/models/face_detection_yunet/{YUNET.file_name}",
    ]


def test_the_zoo_is_tried_second_and_says_so(serve, attempt):
    asked = []
    zoo = serve(lambda handler: (asked.append(handler.path), answer(CONTENT)(handler)))
    said, content = attempt(HF_ENDPOINT=f"http://{serve(answer(status=403))}", SCENE_ACTORS_ZOO=f"http://{zoo}/")
    assert content == CONTENT and asked == [f"/face_detection_yunet/{YUNET.file_name}"]
    assert said.index("403 Forbidden") < said.index(f"Trying the mirror in SCENE_ACTORS_ZOO: http://{zoo}/face")


def test_the_zoo_is_left_alone_when_the_hub_works(serve, attempt):
    asked = []
    hub = f"http://me:{PASSWORD}@{serve(answer(CONTENT))}"
    assert attempt(HF_ENDPOINT=hub, SCENE_ACTORS_ZOO=f"http://{serve(asked.append)}")[1] == CONTENT
    assert asked == []


def test_the_zoo_is_held_to_the_same_hash_and_both_causes_are_given(serve, failure):
    said = failure(HF_ENDPOINT="mirror", SCENE_ACTORS_ZOO=f"http://{serve(answer(CONTENT[::-1]))}")
    last = said.partition("Could not download")[2]
    assert "not a web address" in last and "wrong checksum" in last and "https://huggingface.co/opencv" in last


@pytest.mark.parametrize(
    "endpoint",
    ["{}", "ftp://{}", "http:/{}", "http://", "http://{}x", "http://[{}", "http:// {}", f"http://me:1/{PASSWORD}@{{}}"],
)
def test_a_malformed_endpoint_is_named(endpoint, closed, failure):
    said = failure(HF_ENDPOINT=endpoint.format(closed))
    assert "HF_ENDPOINT is" in said and "not a web address" in said and "checksum" not in said


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (answer(status=404), "HTTP 404 Not Found. Check HF_ENDPOINT"),
        (answer(status=503), "Try again later"),
        (answer(b"\n<!DOCTYPE html><title>Sign in</title>"), "a web page"),
        (answer(POINTER), "a Git LFS pointer"),
        (answer(b'{"error": "no"}'), "sent 15 bytes in place of the file's 102,400 bytes. Check HF_ENDPOINT"),
        (answer(), "sent 0 bytes"),
        (answer(CONTENT[:999], Content_Length=len(CONTENT)), "cut short"),
        (answer(CONTENT[:999], Content_Length=None), "cut short"),
        (answer(status=302, Location="/again"), "redirects without end"),
        (answer(status=302, Location="ftp://127.0.0.1/"), "cannot be used"),
        (answer(status=302, Location="http://[127.0.0.1/"), "cannot be used"),
        (lambda _: None, "no HTTP answer"),
    ],
)
def test_a_bad_answer_is_not_called_a_wrong_checksum(act, cause, serve, failure):
    said = failure(HF_ENDPOINT=f"http://me:{PASSWORD}@{serve(act)}")
    assert cause in said and "checksum" not in said


def test_an_endless_answer_is_given_up(serve, failure):
    def endless(handler):
        answer(Content_Length=None)(handler)
        while True:
            handler.wfile.write(CONTENT)

    assert "something larger" in failure(HF_ENDPOINT=f"http://{serve(endless)}")


@pytest.mark.parametrize(("begins", "cause"), [(False, "did not answer in time"), (True, "stalled")])
def test_a_silent_server_times_out(begins, cause, serve, failure, monkeypatch):
    def hang(handler):
        if begins:
            answer(Content_Length=9)(handler)
        handler.rfile.read()

    monkeypatch.setattr(download, "_CONNECT_AND_READ_TIMEOUT_S", (5, 1 if begins else 0.05))
    assert cause in failure(HF_ENDPOINT=f"http://{serve(hang)}")


def test_a_closed_port_and_an_unknown_host_are_told_apart(closed, failure, monkeypatch):
    def unknown(*_):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    assert f"{closed} refused the connection. Check HF_ENDPOINT" in failure(HF_ENDPOINT=f"http://{closed}")
    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert "hub.invalid was not found in DNS" in failure(HF_ENDPOINT="https://hub.invalid")
    said = failure(HF_ENDPOINT="https://hub.invalid", all_proxy=f"http://me:{PASSWORD}@proxy.invalid:80")
    assert "all_proxy (proxy.invalid:80) was not found in DNS" in said


@pytest.mark.parametrize(
    ("proxy", "cause"),
    [
        ("http://me:{password}@{closed}", "refused the connection"),
        ("{closed}", "refused the connection"),
        ("http://me:{password}@{closed}x", "not a proxy's address"),
        ("http://me:{password}@", "not a proxy's address"),
        ("http://me:{password}@[{closed}", "not a proxy's address"),
        ("http://me:1/{password}@{closed}", "not a proxy's address"),
        ("http://me:{password}#@{closed}", "not a proxy's address"),
        ("htp://me:{password}@{closed}", "not a proxy's address"),
        ("me:{password}@{closed}", "not a proxy's address"),
        ("http://me:{password}%E2%82%AC@{closed}", "outside Latin-1"),
        ("socks5://me:{password}@{closed}", "SOCKS"),
    ],
)
def test_a_bad_proxy_is_named(proxy, cause, closed, failure):
    said = failure(HF_ENDPOINT=f"https://{closed}", HTTPS_PROXY=proxy.format(password=PASSWORD, closed=closed))
    assert "HTTPS_PROXY" in said.upper() and cause in said


@pytest.mark.parametrize(
    ("scheme", "status", "cause"),
    [("https", 407, "user name and password"), ("http", 407, "user name and password"), ("https", 403, "not connect")],
)
def test_a_proxy_that_refuses_is_named(scheme, status, cause, serve, closed, failure):
    proxy = {f"{scheme}_proxy": f"http://me:{PASSWORD}@{serve(answer(status=status))}"}
    said = failure(HF_ENDPOINT=f"{scheme}://{closed}", **proxy)
    assert f"the proxy in {scheme}_proxy" in said and cause in said


def test_a_bad_proxy_that_is_not_used_is_no_fault(serve, attempt):
    hub = f"http://{serve(answer(CONTENT))}"
    assert attempt(HF_ENDPOINT=hub, HTTP_PROXY="http://[", NO_PROXY="127.0.0.1")[1] == CONTENT


def test_tls_to_a_plain_port_is_explained(serve, closed, failure):
    plain = serve(answer(CONTENT))
    assert "may speak only http://. Check HF_ENDPOINT" in failure(HF_ENDPOINT=f"https://{plain}")
    said = failure(HF_ENDPOINT=f"https://{closed}", HTTPS_PROXY=f"https://{plain}")
    assert "TLS with the proxy in https_proxy failed".lower() in said.lower()


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_an_untrusted_certificate_is_mended_as_the_message_says(serve, failure, attempt, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=mirror -addext"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1", *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    hub = f"https://{serve(answer(CONTENT), tls)}"
    said = failure(HF_ENDPOINT=hub)
    assert "is not trusted (self" in said and "REQUESTS_CA_BUNDLE" in said
    for wrong in (tmp_path / "missing.pem", key):
        assert "REQUESTS_CA_BUNDLE does not name" in failure(HF_ENDPOINT=hub, REQUESTS_CA_BUNDLE=str(wrong))
    assert attempt(HF_ENDPOINT=hub, REQUESTS_CA_BUNDLE=str(certificate))[1] == CONTENT


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_not_blamed_on_the_source(serve, failure, monkeypatch):
    real_open, hub = Path.open, f"http://{serve(answer(CONTENT))}"
    monkeypatch.setattr(
        Path, "open", lambda p, *a, **k: real_open(Path("/dev/full") if ".part" in p.name else p, *a, **k)
    )
    said = failure(HF_ENDPOINT=hub, SCENE_ACTORS_ZOO=hub)
    assert "No space left" in said and "Trying" not in said


def test_a_pointer_saved_by_hand_is_called_one(tmp_path):
    (tmp_path / YUNET.file_name).write_bytes(POINTER)
    with pytest.raises(SceneActorsError, match="a Git LFS pointer, not the published file"):
        locate({"detector": "yunet"}, tmp_path, Progress())
