"""The manual's examples that need the checkout or other people's programs, and its links there."""

import shlex
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.interop.gateway import free_address
from tests.interop.programs import output_of, snapshot
from tests.interop.stubs_test import EXPECTED_OUTPUT
from tests.support import manual
from tests.support.manual import GATEWAY, GRPC, PAGES, RUN_ELSEWHERE, Block, Shell
from tests.support.programs import BIN
from tests.support.server import Server
from tests.support.transports import http_call
from tests.support.waiting import eventually


def example(page_name: str, start: str) -> Block:
    (block,) = (b for b in manual.blocks(Path("docs", page_name)) if b.matches(page_name, start))
    return block


def lend(shell: Shell, script: str, *arguments: str) -> None:
    """Lets an example call one of the checkout's scripts."""
    command = ["env", f"TABLECHECK_BIN={BIN}", str(Path(script).absolute()), *arguments]
    wrapper = shell.root / script
    wrapper.parent.mkdir(parents=True)
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    wrapper.chmod(0o755)


def test_install(server: Server, tmp_path: Path) -> None:
    shell = Shell(tmp_path, server)
    shell.stand_ins["/tmp/tablecheck"] = str(tmp_path / "prefix")
    lend(shell, "bazel/install")
    shell.play(example("deployment.md", "console\n$ bazel/install"))


def test_gateway(server: Server, tmp_path: Path) -> None:
    shell = Shell(tmp_path, server)
    shell.stand_ins[GATEWAY] = address = free_address()
    lend(shell, "server/gateway/run", "--listen", address, server.grpc_address)

    def is_healthy() -> bool:
        with suppress(ConnectionError):
            return http_call(SimpleNamespace(http_address=address), "GET", "/healthz").status == 200
        return False

    block = example("deployment.md", "console\n$ server/gateway/run")
    shell.play(block, started=lambda: eventually(is_healthy))


def test_the_go_examples(server: Server, tmp_path: Path) -> None:
    block = example("clients.md", "console\n$ client/examples/run")
    (_, shown), (command, streamed) = manual.steps(block.text)
    assert shown == EXPECTED_OUTPUT
    assert output_of(*shlex.split(command.replace(GRPC, server.grpc_address))) == streamed
    source = Path("client/examples/go/stream/main.go").read_text(encoding="utf-8")
    assert example("clients.md", "go\n").text in source

    several_chunks = tmp_path / "large.csv"
    several_chunks.write_text("x\n" + "12\n" * 2_000_000)
    arguments = ["go", server.grpc_address, several_chunks, "sum(x) = 24000000"]
    assert output_of("client/examples/run", *arguments) == "2000000 rows, valid: true\n"


def test_the_cpp_library(server: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """It finds all but the example compiled already, in the disk cache that clones share."""
    source = example("clients.md", "cpp\n")
    shown = next(block for block in manual.blocks(source.page) if block.line > source.line)
    clone = tmp_path / "clone"
    snapshot(clone)
    (clone / "example").mkdir()
    (clone / "example/main.cc").write_text(source.text.replace(GRPC, server.grpc_address))
    (clone / "example/BUILD.bazel").write_text(
        'cc_binary(name = "example", srcs = ["main.cc"], deps = ["//client"])\n'
    )
    monkeypatch.setenv("TABLECHECK_OUTPUT_BASE", str(tmp_path / "output"))
    try:
        output_of(clone / "bazel/run", "build", "//example")
        printed = output_of(clone / "bazel-bin/example/example", env={"no_proxy": "127.0.0.1"})
    finally:
        output_of(clone / "bazel/run", "clean", "--expunge")
    assert printed == shown.text


@pytest.mark.parametrize("test", sorted(set(RUN_ELSEWHERE.values())))
def test_each_test_that_is_said_to_run_an_example_exists(test: str) -> None:
    file, _, function = test.partition("::")
    assert f"def {function}" in Path(file).read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_resolve(page: Path) -> None:
    for target, anchor in manual.links(page):
        assert target.parts[0] != ".." and target.exists(), target
        assert not anchor or anchor in manual.anchors(target), f"{target}#{anchor}"
