"""The examples of the README and of every page print what is shown, and their links resolve."""

import json
import re
from pathlib import Path

import pytest

from tests.support import manual
from tests.support.manual import DATA, LISTED, PAGES, Block, Shell
from tests.support.server import Server

BLOCKS = [block for page in PAGES for block in manual.blocks(page)]
PLAYED = [block for block in BLOCKS if block.language == "console" and not block.is_listed]


@pytest.mark.parametrize("page", sorted({block.page for block in PLAYED}), ids=str)
def test_the_examples_print_what_is_shown(page: Path, server: Server, tmp_path: Path) -> None:
    shell = Shell(tmp_path, server)
    for block in PLAYED:
        if block.page == page:
            shell.play(block)


def test_no_example_is_left_out() -> None:
    others = [block for block in BLOCKS if block.language not in DATA and block not in PLAYED]
    assert [str(block) for block in others if not block.is_listed] == []
    assert [str(b) for b in BLOCKS if b.language in DATA and re.search(r"(?m)^\$ ", b.text)] == []
    assert [page for page in PAGES if re.search("```|~~~", manual.prose(page))] == []


def test_each_listed_example_is_still_there() -> None:
    assert [key for key in LISTED if not any(b.matches(*key) for b in BLOCKS)] == []


def test_json_is_valid_and_a_whole_file_is_one_of_the_examples() -> None:
    files = [path.read_bytes() for path in Path("docs/examples").rglob("*.*")]
    for block in BLOCKS:
        if block.language == "json":
            json.loads(block.text)
        if block.language == "sql" or block.text.startswith("version: "):
            assert block.text.encode() in files, block


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_within_the_manual_resolve(page: Path) -> None:
    """Bazel shows a test no other files, so tests/interop/examples_test.py has the other links."""
    for target, anchor in manual.links(page):
        if target.parts[0] in ("README.md", "docs"):
            assert target.exists(), target
            assert not anchor or anchor in manual.anchors(target), f"{target}#{anchor}"


def test_the_readme_links_to_every_page() -> None:
    readme, *pages = PAGES
    assert pages and set(pages) - {target for target, _ in manual.links(readme)} == set()


@pytest.mark.parametrize(
    "transcript",
    [
        "$ echo one\ntwo\n",
        "$ echo one\n",
        "$ true\n$ echo one >&2\n",
        "$ echo 'one\none\n",
        "one\n",
        "$ echo localhost:8080\nlocalhost:8080\n",
        "$ false &\none\n",
    ],
)
def test_a_wrong_example_fails(transcript: str, server: Server, tmp_path: Path) -> None:
    with pytest.raises(AssertionError):
        Shell(tmp_path, server).play(Block(Path("page.md"), 1, "console", transcript))
