"""`tablecheck check` runs the checks of a YAML file."""

import json
import os
import pty
import subprocess
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

from tests.support.programs import CLIENT, TIMEOUT_SECONDS, environment

VERSION_1 = Path(__file__).with_name("checks_v1.yaml")
HEAD = "version: 1\ntables: {t: t.csv}\nchecks:\n"
HOLDS = "- {sql: SELECT sum(x) FROM t, values: 3.254}\n"
FAILS = "- {sql: SELECT sum(x) FROM t, values: 4}\n"
REFUSED = "- {sql: SELECT sum(y) FROM t, values: 4}\n"
BOTH_FILES = ("--junit", "out.xml", "--markdown", "out.md")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch) -> None:
    monkeypatch.chdir(tmp_path)
    write("t.csv", "x\n1.25\n2.004\n")


def write(name: str, data: str | bytes) -> None:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)


def check(
    text: str | bytes | None, *arguments: str, stdout: int = subprocess.PIPE
) -> subprocess.CompletedProcess[str]:
    if text is not None:
        write("tablecheck.yaml", text)
    return subprocess.run(
        [CLIENT, "check", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=subprocess.PIPE,
        env=environment({"TERM": "xterm", "NO_COLOR": ""}),
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
        check=False,
    )


def results(text: str) -> list[dict[str, Any]]:
    done = check(text, "--json")
    assert done.stderr == ""
    return list(json.loads(done.stdout)["checks"])


def outcomes(text: str) -> list[str]:
    return [each["outcome"] for each in results(text)]


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_version_1_file_holds(start, line_end):
    write("a/checks.yaml", start + VERSION_1.read_text().replace("\n", line_end))
    write("a/orders.csv", "placed,total\n2025-03-04,1.25\n2025-03-18,2\n2025-04-02,10\n")
    write("a/export/1.csv", "n\n1\nNA\n")
    write("a/export/2.csv", "n\nNULL\n2\n")
    write("a/german.dat", b"Ums\xe4tze\nplaced;total\n01/02/2025;1.000,50\n02/02/2025\nEnde\n")
    write("a/more.csv", "placed;total\n03/02/2025;13,25\n")
    write("a/report.txt", "month\tmean\n2025-04\t10\n2025-03\t1.6\n")
    done = check(None, "a/checks.yaml")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith(
        "held     line 47\n\n6 checks: 6 held, 0 failed, 0 refused. 10 figures checked.\n"
    )


@pytest.mark.parametrize(
    ("checks", "code"), [(HOLDS, 0), (FAILS + HOLDS, 1), (REFUSED + FAILS + HOLDS, 2)]
)
def test_the_worst_outcome_gives_the_exit_code(checks, code):
    assert check(HEAD + checks).returncode == code


def test_every_output_has_every_check():
    done = check(HEAD + REFUSED + FAILS + HOLDS, "--json", *BOTH_FILES)
    reply = json.loads(done.stdout)
    assert reply["totals"] == {
        "checks": 3,
        "held": 1,
        "failed": 1,
        "refused": 1,
        "cells_checked": 2,
    }
    refused, failed, held = reply["checks"]
    assert refused["error"]["details"][0]["metadata"]["cause"] == "unknown_column"
    assert (failed["name"], failed["line"], failed["reply"]["valid"]) == ("line 5", 5, False)
    assert held["reply"]["valid"]
    cases = ElementTree.parse("out.xml").iter("testcase")
    assert [[part.tag for part in case] for case in cases] == [["error"], ["failure"], []]
    assert "| line 5 | **failed** | 1 |" in Path("out.md").read_text()


def test_a_warning_is_shown_though_the_check_holds():
    done = check(HEAD + "- {sql: SELECT sum(a.x) FROM t a JOIN t b ON a.x <= b.x, values: 4.504}")
    assert done.returncode == 0
    assert "join_fan_out" in done.stdout


def test_a_value_keeps_its_places():
    rounded = "- {{sql: SELECT sum(x) FROM t, round: half-up, values: [{}]}}\n".format
    assert outcomes(HEAD + rounded("3.25") + rounded("3.250")) == ["held", "failed"]


@pytest.mark.parametrize("word", ["NULL", "Null", "null", "~"])
@pytest.mark.parametrize("form", ["{}", "[{}]", "[a, {} ]", "&a {} # é", "\n  - {}"])
def test_a_word_that_yaml_takes_for_null_is_text(word, form):
    write("t.csv", f"x\n1\n{word}\n")
    text = "- name: é\n  sql: SELECT count(x) FROM t\n  values: 1\n  null_tokens: "
    assert outcomes(HEAD + text + form.format(word)) == ["held"]


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_a_report_that_cannot_be_shown_spoils_no_file(redirection):
    write("tablecheck.yaml", HEAD + HOLDS)
    line = f'"$0" check --junit out.xml {redirection}'
    result = subprocess.run(
        ["bash", "-c", line, CLIENT], capture_output=True, env=environment(), check=False
    )
    assert result.returncode == 2
    assert b"standard output" in result.stderr
    assert len(ElementTree.parse("out.xml").findall(".//testcase")) == 1


def test_a_table_is_no_check_file():
    write("board.xlsx", b"PK\x03\x04\xff")
    assert "is a table" in check(None, "board.xlsx").stderr


def test_a_tables_options_replace_the_checks():
    write("t.csv", "x\ngap\n")
    text = """
        version: 1
        tables: {t: t.csv, own: {path: t.csv, null_tokens: []}, other: {path: t.csv, quotes: none}}
        checks:
        - {sql: SELECT count(x) FROM t, null_tokens: gap, values: 0}
        - {sql: SELECT count(x) FROM own, null_tokens: gap, values: 1}
        - {sql: SELECT count(x) FROM other, null_tokens: gap, values: 0}
    """
    assert outcomes(text) == ["held"] * 3


def test_a_missing_file_refuses_only_its_checks():
    text = HEAD.replace("}", ", gone: gone.csv}") + "- {sql: SELECT 1 FROM GONE, values: 1}\n"
    assert outcomes(text + HOLDS) == ["refused", "held"]


@pytest.mark.parametrize("tables", ["v", "t JOIN v ON true"])
def test_an_unknown_table_lists_them_all(tables):
    text = HEAD.replace("}", ", u: u.csv}") + f"- {{sql: SELECT 1 FROM {tables}, values: 1}}"
    assert 'there is no table "v"; those given are "t", "u"' in check(text).stdout


def test_a_dash_is_a_files_name():
    write("-", "x\n3.254\n")
    assert outcomes(HEAD.replace("t.csv", '{path: "-", format: csv}') + HOLDS) == ["held"]


def aliases_of_aliases() -> str:
    return "- &a0 x\n" + "".join(f"- &a{i + 1} [{f'*a{i}, ' * 9}x]\n" for i in range(9))


BAD_FILES = [
    (HEAD + "- sql: x\n  rund: up", 5, 'the nearest name is "round"'),
    (HEAD + "- {sql: x, zzz: 1}", 4, "the keys here are name, claimed, quote, range, sql"),
    (HEAD + "- {sql: x, claimed: {path: a, round: down}}", 4, 'unknown key "round"'),
    (HEAD + "- sql: x\n  sql: y", 5, "duplicate_key"),
    (HEAD + "- sql: [x]", 4, "sql: expected text"),
    (HEAD + "- sql: x\n  values:\n  null_tokens: NA", 5, "but found nothing"),
    (HEAD + "- {sql: x, strict: yes}", 4, "true or false"),
    (HEAD + "- {sql: x, places: 1.5}", 4, "integer"),
    (HEAD + "- {sql: x, round: unspecified}", 4, "half-up, half-even, down"),
    (HEAD + "- {sql: x, claimed: [a, b]}", 4, "expected a path"),
    (HEAD + '- {sql: x, claimed: "t.csv\\0"}', 4, "expected a path"),
    (HEAD + "- {sql: x, null_tokens: !NA }", 4, "YAML tag"),
    (HEAD + "- name: x", 4, "needs its sql"),
    (HEAD + '- sql: x\n  name: "unclosed\n' + FAILS, 6, "not YAML"),
    (HEAD + HOLDS + "---\n" + HEAD + FAILS, 5, "second YAML document"),
    (HEAD + HOLDS + "\x04" + FAILS, 5, "control character"),
    (HEAD + "- &a [*a]", 4, "inside what it names"),
    (HEAD + aliases_of_aliases(), 11, "limit_exceeded"),
    (HEAD + "- {sql: x}\n" * 10_001, 4, "limit_exceeded"),
    (HEAD + "#" * (4 << 20), 1, "limit_exceeded"),
    ("- " * 100_000, 1, "not YAML"),
    ("version: 1\ntables:\n\tt: a", 3, "not tabs"),
    ("version:\u00a01\nchecks: []", 2, "no-break space"),
    (HEAD, 3, "no checks"),
    ("", 1, "expected a map"),
    ("checks:\n" + HOLDS, 1, "version: 1"),
    ("later: 1\nversion: 2", 2, "the only version"),
    ("version: 1\ntables:\n  t: a\n  T: b", 4, "cannot tell"),
    (HEAD.encode() + b"- name: \xe9", 4, "not UTF-8"),
    (HEAD.encode("utf-16"), 1, "not UTF-8"),
]


@pytest.mark.parametrize(("text", "line", "words"), BAD_FILES, ids=range(len(BAD_FILES)))
def test_a_bad_file_is_refused_with_its_line(text, line, words):
    done = check(text)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"tablecheck: tablecheck.yaml:{line}: ")
    assert words in done.stderr


def test_a_refused_file_leaves_no_earlier_pass():
    assert check(HEAD + HOLDS, *BOTH_FILES).returncode == 0
    done = check(HEAD + "# out.xml out.md", "--json", *BOTH_FILES)
    assert "no checks" in json.loads(done.stderr)["message"]
    assert ElementTree.parse("out.xml").getroot().get("errors") == "1"
    assert "no checks" in Path("out.md").read_text()


def test_users_text_stays_text():
    text = '<b>&"]]>|*a*\n```\x1b[1m\ufffe\uffff'
    write("c.csv", 'x\n"' + text.replace('"', '""') + '"\n')
    listed = f"- {{name: {json.dumps(text)}, sql: SELECT 'a' AS x, claimed: c.csv}}"
    assert (
        json.loads(check(HEAD + listed, "--json", *BOTH_FILES).stdout)["checks"][0]["name"] == text
    )
    (case,) = ElementTree.parse("out.xml").iter("testcase")
    assert case.get("name") == r'<b>&"]]>|*a*\u000a```\u001b[1m\ufffe\uffff'
    markdown = Path("out.md").read_text()
    assert r"| \<b\>\&\"\]\]\>\|\*a\*" in markdown
    assert "\n````text\n" in markdown
    assert markdown.endswith("\n````\n")


def test_files_have_no_colour_though_the_terminal_has():
    ours, theirs = pty.openpty()
    check(HEAD + FAILS, *BOTH_FILES, stdout=theirs)
    assert b"\x1b[" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    written = Path("out.xml").read_text() + Path("out.md").read_text()
    assert "\x1b" not in written
    assert "u001b" not in written


@pytest.mark.parametrize("output", ["tablecheck.yaml", "./t.csv", "link", "d/1.csv", "b.xlsx"])
@pytest.mark.parametrize("ending", ["", "unknown: 1"])
def test_an_input_is_not_written_over(output, ending):
    write("d/1.csv", "x\n1\n")
    write("b.xlsx", "a workbook")
    Path("link").symlink_to("t.csv")
    listed = "- {sql: SELECT 1, claimed: b.xlsx#Sheet}\n"
    write("tablecheck.yaml", HEAD.replace("}", ", d: d}") + listed + ending)
    before = Path(output).read_bytes()
    assert check(None, "--junit", output).returncode == 2
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize("output", ["absent/out.md", "/dev/full", "out.xml"])
def test_failing_to_write_is_no_verdict(output):
    done = check(HEAD + HOLDS, "--junit", "out.xml", "--markdown", output)
    assert done.returncode == 2
    assert "cannot write" in done.stderr or "the same file" in done.stderr
