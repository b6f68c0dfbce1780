"""Installed and packaged programs run anywhere, with the checkout and its environments gone."""

import gzip
import re
import shlex
import shutil
import stat
import tarfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from tests.interop.programs import output_of, snapshot, tool_from
from tests.support.outcomes import assert_same
from tests.support.programs import BIN, run
from tests.support.server import Server
from tests.support.tools import TOOLS
from tests.support.transports import command_outcome, encode, rest

PROGRAMS = ["tablecheck", "tablecheck-server"]
GLIBC = re.compile(r"(ld-linux[\w-]*|lib(c|dl|m|mvec|nss_\w+|pthread|resolv|rt|util))\.so\.\d+")


def succeed(*command):
    result = run(*command)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


@pytest.fixture(scope="module")
def cache():
    """The folder of all environments and of Bazel's output."""
    return tool_from("package", "patchelf").parents[3]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Installed over an older copy and beside a stranger's library, and then moved."""
    prefix = tmp_path_factory.mktemp("install") / "first place"
    for name in ("bin/tablecheck", "lib/libstranger.so", "lib/tablecheck/libstale.so"):
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).touch()
    succeed("bazel/install", prefix)
    yield prefix.rename(prefix.with_name("Zoë's second place"))
    shutil.rmtree(prefix.parent)


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package") / "a folder"
    tarball = Path(succeed("bazel/package", folder).strip())
    assert list(folder.iterdir()) == [tarball]
    with tarfile.open(tarball) as archive:
        archive.extractall(folder, filter="data")
    yield folder / tarball.name.removesuffix(".tar.gz")
    shutil.rmtree(folder)


@pytest.fixture(params=["installed", "unpacked"])
def prefix(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def isolated(cache, tmp_path):
    """Wraps a program, so that it runs with no variables and sees no build and no time zones."""
    hidden = [BIN.resolve(), cache, Path.cwd(), *Path("/usr/share").glob("zoneinfo")]

    def wrap(program):
        steps = [shlex.join(["mount", "-t", "tmpfs", "none", str(folder)]) for folder in hidden]
        script = " && ".join(["cd /", *steps, 'exec env -i "$@"'])
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "-", str(program)]
        wrapper = tmp_path / f"isolated-{program.name}"
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        wrapper.chmod(0o755)
        return wrapper

    return wrap


def test_isolation_stops_a_plain_copy(isolated, tmp_path):
    copy = Path(shutil.copy(BIN / "client/tablecheck", tmp_path))
    succeed(copy, "--version")
    assert b"error while loading shared libraries" in run(isolated(copy), "--version").stderr


def test_programs_work_without_the_build(prefix, isolated, monkeypatch):
    client = isolated(prefix / "bin/tablecheck")
    monkeypatch.setattr("tests.support.server.SERVER", isolated(prefix / "bin/tablecheck-server"))
    with Server() as server:
        for tool_id, tool in TOOLS.items():
            expected = tool.definition["examples"][0]["output"]
            assert_same(rest(server, tool_id, tool.example), expected)
            for flags in ([], ["--server", server.grpc_address]):
                result = run(client, "run", tool_id, "-", *flags, stdin=encode(tool.example))
                assert_same(command_outcome(result), expected)
        maps = Path(f"/proc/{server.pid}/maps").read_text()
    mapped = {Path(path) for path in re.findall(r" (/.*)$", maps, re.MULTILINE)}
    assert prefix / "bin/tablecheck-server" in mapped
    assert [p for p in mapped if prefix not in p.parents and not GLIBC.fullmatch(p.name)] == []


def test_audit_finds_its_codecs_and_encodings_without_the_build(installed, isolated, tmp_path):
    table = pa.table({"größe": [1]})
    for codec in ("snappy", "zstd", "brotli", "lz4", "gzip"):
        pq.write_table(table, tmp_path / f"t.{codec}.parquet", compression=codec)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress("größe\n1\n".encode("cp850")))
    question = ["--encoding", "cp850", "--claim", 'sum("größe") = 6']
    succeed(isolated(installed / "bin/tablecheck"), "audit", *tmp_path.glob("t.*"), *question)


def test_both_programs_find_time_zones_without_the_systems(prefix, isolated, monkeypatch):
    client = isolated(prefix / "bin/tablecheck")
    monkeypatch.setattr("tests.support.server.SERVER", isolated(prefix / "bin/tablecheck-server"))
    question = ["--claim=count(*) = 1", "--where=at >= '2025-04-13'", "--time-zone=Asia/Tokyo"]
    with Server() as server:
        for flags in ([], ["--server", server.grpc_address]):
            result = run(client, "audit", "-", *question, *flags, stdin=b"at\n2025-04-12 16:00Z\n")
            assert result.returncode == 0, result.stdout + result.stderr


def test_tls_works_without_the_builds_openssl_settings(installed, isolated, tmp_path, monkeypatch):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = ["req", "-x509", "-newkey", "rsa:2048", "-noenc", "-out", cert, "-keyout", key]
    succeed(tool_from("package", "openssl"), *request, *subject)
    client = isolated(installed / "bin/tablecheck")
    monkeypatch.setattr(
        "tests.support.server.SERVER", isolated(installed / "bin/tablecheck-server")
    )
    tool_id, tool = min(TOOLS.items())
    with Server("--tls-cert", cert, "--tls-key", key) as server:
        command = [client, "run", tool_id, "-", "--server", server.grpc_address]
        trusting = run(*command, "--tls-ca", cert, stdin=encode(tool.example))
        assert_same(command_outcome(trusting), tool.definition["examples"][0]["output"])
        # It got as far as judging the certificate, so it found the system's roots.
        doubting = run(*command, "--tls", stdin=encode(tool.example))
        assert doubting.returncode == 2
        assert re.search(rb"(?i)certificate.verify.failed", doubting.stderr), doubting.stderr


@pytest.mark.parametrize("program", PROGRAMS)
def test_only_glibc_comes_from_the_system(prefix, program, tmp_path):
    (tmp_path / "libstdc++.so.6").write_text("someone else's library")
    trace = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_LIBRARY_PATH": str(tmp_path)}
    listing = run(prefix / "bin" / program, env=trace).stdout.decode()
    assert "not found" not in listing
    loaded = [Path(path).resolve() for path in re.findall(r"=> (.*) \(0x", listing)]
    bundled = [path for path in loaded if not GLIBC.fullmatch(path.name)]
    assert {path.parent for path in bundled} == {prefix / "lib/tablecheck"}


def test_files_are_for_everyone_and_do_not_name_the_environments(prefix, cache):
    for path in [
        *prefix.glob("bin/*"),
        prefix / "lib/tablecheck",
        *prefix.glob("lib/tablecheck/*"),
    ]:
        assert stat.S_IMODE(path.stat().st_mode) == 0o755, path
    files = [path for path in prefix.rglob("*") if path.is_file()]
    assert [path for path in files if bytes(cache) in path.read_bytes()] == []


def test_install_keeps_to_its_own_places(installed):
    entries = sorted(str(path.relative_to(installed)) for path in installed.glob("*/*"))
    assert entries == [
        *(f"bin/{name}" for name in PROGRAMS),
        "lib/libstranger.so",
        "lib/tablecheck",
        "share/tablecheck",
    ]
    assert not (installed / "lib/tablecheck/libstale.so").exists()


def test_the_protos_compile_from_their_own_folder(prefix, tmp_path):
    folder = prefix / "share/tablecheck/proto"
    ours = [str(path.relative_to("proto")) for path in Path("proto/tablecheck").rglob("*.proto")]
    wanted = [*ours, "google/rpc/status.proto", "google/rpc/error_details.proto"]
    output = tmp_path / "set.binpb"
    protoc = tool_from("libs", "protoc")
    succeed(protoc, f"-I{folder}", "--include_imports", f"--descriptor_set_out={output}", *wanted)
    # protoc falls back on its own copies of google/protobuf, so success alone would not show this.
    used = {file.name for file in FileDescriptorSet.FromString(output.read_bytes()).file}
    assert used == {str(p.relative_to(folder)) for p in folder.rglob("*") if p.is_file()}
    assert all(path.stat().st_mode & stat.S_IROTH for path in [folder, *folder.rglob("*")])


def test_notices_cover_every_library(unpacked):
    notices = (unpacked / "share/tablecheck/THIRD_PARTY_NOTICES.txt").read_text("utf-8")
    files = {path.name for path in unpacked.glob("lib/tablecheck/*.so*")}
    others = {name for name in files if not name.startswith("libtablecheck_")}
    assert set(re.findall(r"^File: (\S+)$", notices, re.MULTILINE)) == others
    for words in ("Boost Software License", "LESSER GENERAL PUBLIC", "RUNTIME LIBRARY EXCEPTION"):
        assert words in notices


def test_a_clones_install_outlives_the_clone(isolated, tmp_path, monkeypatch):
    """It finds everything compiled already, in the disk cache that clones share."""
    clone, prefix, output_base = tmp_path / "clone", tmp_path / "prefix", tmp_path / "output"
    output_of("git", "clone", snapshot(tmp_path / "repository"), clone)
    monkeypatch.delenv("TABLECHECK_BIN")
    monkeypatch.setenv("TABLECHECK_OUTPUT_BASE", str(output_base))
    try:
        output_of("make", "-C", clone, "install", f"PREFIX={prefix}")
    finally:
        output_of(clone / "bazel/run", "clean", "--expunge")
    shutil.rmtree(clone)
    tool_id, tool = min(TOOLS.items())
    monkeypatch.setattr("tests.support.server.SERVER", isolated(prefix / "bin/tablecheck-server"))
    with Server() as server:
        command = ["run", tool_id, "-", "--server", server.grpc_address]
        result = run(isolated(prefix / "bin/tablecheck"), *command, stdin=encode(tool.example))
    assert_same(command_outcome(result), tool.definition["examples"][0]["output"])


def test_install_explains_what_is_missing(tmp_path):
    assert b"must not be empty" in run("bazel/install", "").stderr
    result = run("bazel/install", tmp_path / "prefix", env={"TABLECHECK_BIN": str(tmp_path)})
    assert (result.returncode, b"run make build" in result.stderr) == (1, True)
    assert not (tmp_path / "prefix").exists()
