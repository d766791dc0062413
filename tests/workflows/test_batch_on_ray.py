"""Ray itself is only ever started or joined inside `Cluster`'s namespace."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import Mock

import pytest

from pipeline import api
from pipeline.batch.ray_cluster import _connect, cluster_address
from pipeline.batch.ray_runner import seats_of
from tests.support import loopback_only
from tests.workflows.ray_cluster import CLIENT, HEAD, HOST, Cluster
from tests.workflows.workers import long_library, results, scanning, until

# For a node's workers: CUDA seems to work, and a film reports what it was given in place of running.
PRETENDED_CUDA = """
import itertools, json, sys
if any("default_worker" in word for word in sys.orig_argv):
    import ray
    from pipeline.faces.runtime import Device
    from pipeline.batch import jobs
    from pipeline.batch import ray_runner as seats
    seats.choose_device = lambda _: Device("cuda", "pretended")
    films_in_process = itertools.count(1)
    jobs.Job.run = lambda _, *given: json.dumps([*given, ray.get_gpu_ids(), next(films_in_process)])
"""


@pytest.mark.parametrize(
    ("given", "variable", "meant"),
    [
        *((word, "head:1", None) for word in (None, "", " ", "local", "LOCAL", " Local ")),
        ("auto", "local", None),
        ("auto", "", "auto"),
        ("AUTO", "auto", "auto"),
        ("auto", "ray://head:1", "ray://head:1"),
        ("head:6379", "local", "head:6379"),
        ("[::1]:6379", "", "[::1]:6379"),
        ("RAY://head/", "", "ray://head:10001"),
    ],
)
def test_no_address_is_one_that_starts_ray(given, variable, meant, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", variable)
    address = cluster_address(given)
    assert (address and str(address)) == meant


@pytest.mark.parametrize(
    "given", ["head", "head:", ":6379", "head:x", "head:99999", "ray://", "http://head:8265", "[:1"]
)
def test_a_malformed_address_is_refused_before_any_work(given, tmp_path):
    with pytest.raises(api.SceneActorsError, match=r"not a Ray cluster's address\. Give HEAD:6379"):
        api.batch(tmp_path / "library", tmp_path / "out", ray=given)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("how", [{"ray": HEAD}, {"dry_run": True}])
def test_a_mistyped_device_is_refused_though_no_model_runs_here(how, tmp_path):
    with pytest.raises(api.SceneActorsError, match='No device is called "gpu"'):
        api.batch(tmp_path / "library", tmp_path / "out", device="gpu", **how)


@pytest.fixture
def one_clip(clip, tmp_path):
    (tmp_path / "library").mkdir()
    return Path(shutil.copy(clip, tmp_path / "library")).parent


def test_local_needs_no_ray_and_a_cluster_names_the_extra(one_clip, tmp_path, notes, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(api.SceneActorsError, match=r"-m pip install .ray\[client\]"):
        api.batch(one_clip, tmp_path / "out", ray=HEAD)
    assert api.batch(one_clip, tmp_path / "out", ray="local", progress=notes).processed == ["clip.mp4"]
    assert "on this machine, without Ray" in notes


@pytest.mark.parametrize(
    ("cores", "gpus", "threads", "only_cuda", "seats"),
    [
        (2, 0, 0, False, "2 cpu"),
        (14, 0, 0, False, "5 cpu, 5 cpu, 4 cpu"),
        (7, 0, 3, False, "3 cpu, 3 cpu"),
        (6, 1, 0, False, "6 cuda"),
        (16, 2, 0, False, "4 cuda, 4 cuda, 4 cpu, 4 cpu"),
        (16, 2, 0, True, "8 cuda, 8 cuda"),
        (2, 4, 0, False, "1 cuda, 1 cuda"),
    ],
)
def test_a_node_is_divided_by_its_own_cores_and_working_gpus(cores, gpus, threads, only_cuda, seats):
    assert ", ".join(f"{seat.cores} {seat.device}" for seat in seats_of(cores, gpus, threads, only_cuda)) == seats


def test_isolation_leaves_only_loopback():
    listing = "import socket; print([name for _, name in socket.if_nameindex()])"
    assert subprocess.check_output([*loopback_only(), sys.executable, "-c", listing], text=True) == "['lo']\n"


@pytest.fixture(scope="module")
def cluster(models):
    """Its head has two cores, and a graphics chip on which CUDA does not work."""
    with tempfile.TemporaryDirectory() as folder:
        cluster = Cluster(Path(folder))
        try:
            cluster.start_node("head", "--num-cpus=2", "--num-gpus=1", CUDA_VISIBLE_DEVICES="none")
            assert not [each for each in cluster.processes() if "dashboard.py" in " ".join(each.cmdline())]
            yield cluster
        finally:
            cluster.close()
        assert not cluster.processes()


def test_a_node_killed_mid_film_changes_no_result(cluster, film, cast, tmp_path):
    library, alone = long_library(film, cast, tmp_path, threads=1)
    cluster.start_node("second", "--num-cpus=1", "--num-gpus=0")
    out = tmp_path / "out"
    batch = cluster.batch(library, "--out", out, "--ray", HEAD, "--set", "threads=1")
    seen = set()

    def caught():
        if len(scanning(cluster.processes("head"), out)) == 2:
            seen.add("two films beside one chip")
        if scanning(cluster.processes("second"), out):
            cluster.kill_node("second")
            seen.add("the second node's death")
        return len(seen) == 2

    until(caught, batch)
    said = batch.communicate(timeout=600)[0]
    assert "Node head: films at once: 2, with CUDA: 0." in said
    assert "3 processed, 0 skipped as finished, 0 failed" in said
    assert results(out) == alone


def test_from_outside_only_the_client_address_works(cluster, one_clip, tmp_path):
    def said(address):
        return cluster.batch(one_clip, "--out", tmp_path / "out", "--ray", address, outside=True).communicate()[0]

    assert f"not a node of a Ray cluster. Run this on one, or give --ray {CLIENT}\n" in said(HEAD)
    assert "1 processed, 0 skipped as finished, 0 failed" in (by_client := said(CLIENT)), by_client


def test_a_client_whose_server_did_not_come_up_joins_again():
    ray = Mock(**{"init.side_effect": [ConnectionAbortedError, None]})
    _connect(ray, cluster_address(CLIENT))
    assert [call[0] for call in ray.method_calls] == ["init", "shutdown", "init"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--ray", f"{HOST}:1"], "nothing answers there"),
        (["--ray", f"{HOST}:10001"], "cannot join this Ray cluster"),
        (["--ray", "auto", "--device", "cuda"], "no node can run films. Node head: Cannot use CUDA"),
    ],
)
def test_a_cluster_that_cannot_be_used_gives_a_short_error(flags, cause, cluster, one_clip, tmp_path):
    batch = cluster.batch(one_clip, "--out", tmp_path / "out", *flags)
    said = batch.communicate(timeout=300)[0]
    assert batch.returncode == 1 and cause in said.partition("Error: ")[2] and "Traceback" not in said, said


def test_each_film_gets_a_gpu_and_a_new_process_where_cuda_works(cluster, one_clip, tmp_path):
    for title in ("second.mp4", "third.mp4"):
        shutil.copy(one_clip / "clip.mp4", one_clip / title)
    (tmp_path / "sitecustomize.py").write_text(PRETENDED_CUDA)
    path = os.pathsep.join([str(tmp_path), *sys.path])
    cluster.start_node("cuda", "--num-cpus=1", "--num-gpus=1", PYTHONPATH=path, CUDA_VISIBLE_DEVICES="7")
    try:
        said = cluster.batch(one_clip, "--out", tmp_path / "out", "--ray", HEAD, "--device", "cuda").communicate()[0]
    finally:
        cluster.kill_node("cuda")
    assert "Node head is left out. Cannot use CUDA" in said
    assert "Failed: clip.mp4, second.mp4, third.mp4\n  " + json.dumps([1, "cuda", ["7"], 1]) in said, said
