"""`tablecheck audit` as a person meets it: the report, refusals in words, colour and progress."""

import os
import pty
import re
import select
import subprocess
import time
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.audit.calls import assert_holds, assert_refused, claims, command, reply
from tests.support.programs import CLIENT, TIMEOUT_SECONDS, environment, run
from tests.support.server import Server

ORDERS = b"region,status,amount\nnorth,paid,10.50\nnorth,open,7\n,paid,2\nwest,paid,0.25\n"
PAID = ["--where", "status = 'paid'"]
BY_REGION = ["--group-by", "region", "--aggregate", "sum(amount) AS total"]
COLOUR = re.compile(rb"\x1b\[[0-9;]+m")
ERASE_LINE = b"\r\x1b[K"

# Clears the screen, sets the window's title, starts a line and reverses the text after it.
HOSTILE = "\x1b[2J\x1b]0;x\x07\x9b1m\r\nThe claim holds.\u202e"


def report(*arguments, stdin=ORDERS):
    result = run(CLIENT, "audit", "-", *arguments, stdin=stdin, env={"TERM": "xterm"})
    assert (result.stdout if result.returncode == 2 else result.stderr) == b""
    return result.returncode, (result.stdout + result.stderr).decode()


@pytest.fixture(params=["in process", "on the server"])
def way(request, server):
    return ["--server", server.grpc_address] if request.param == "on the server" else []


def test_the_report_on_claims(way):
    texts = ["count(*) = 3", "sum(amount) = 19.75", "max(amount) = 10.5"]
    assert report(*PAID, *(f"--claim={text}" for text in texts), *way) == (
        1,
        """\
holds  count(*) = 3

wrong  sum(amount)
       claimed     19.75
       computed    12.75
       difference  +7.00
       Consistent with ignoring the filter.
       Keep only the rows where status = 'paid'.

holds  max(amount) = 10.5

1 of 3 claims is wrong. 4 rows read, 3 matched, 3 cells checked.
""",
    )


def test_the_report_on_groups(way, tmp_path):
    (tmp_path / "c.csv").write_text("region,total\nwest,-0.25\nwest,25\neast,1\n")
    arguments = [*BY_REGION, "--claimed", tmp_path / "c.csv", "--max-discrepancies=4", *way]
    assert report(*arguments) == (
        1,
        """\
wrong       sum(amount) for region = "west"
            claimed     -0.25
            computed     0.25
            difference  -0.50
            Consistent with a flipped sign.
            Check which direction counts as positive.

duplicate   region = "west" is claimed more than once
unexpected  region = "east" is claimed but not in the table
missing     region = "north" is in the table but not claimed

1 is not shown; --max-discrepancies lists more.
5 discrepancies. 4 rows read, 3 cells checked.
""",
    )


def test_the_report_says_which_options_were_in_force(way):
    flags = "--round half-even --places 1 --tolerance 1e-9 --time-zone Europe/London"
    assert report("--claim=avg(amount) = 4.9", *flags.split(), *way) == (
        0,
        f"""\
holds  avg(amount) = 4.9

Checked with {flags}.
The claim holds. 4 rows read, 1 cell checked.
""",
    )


def test_the_tolerance_that_the_report_names_is_enough(way):
    arguments, table = [f"--claim=sum(x) = {0.1 + 0.2}", *way], b"x\n0.1\n0.2\n"
    code, text = report(*arguments, stdin=table)
    assert code == 1
    (tolerance,) = re.findall(r"--tolerance (\S+)", text)
    assert report(*arguments, "--tolerance", tolerance, stdin=table)[0] == 0


def test_a_warning_comes_before_the_verdict_or_under_strict_in_its_place(way):
    arguments = ["--claim=count(*) = 0", "--where=status = 'settled'", *way]
    code, text = report(*arguments)
    *_, note, warning, last = text.splitlines()
    assert code == 0
    assert note.startswith("Note: ")
    assert warning == "Warning: filter_matches_nothing; --strict would give no verdict."
    assert last == "The claim holds. 4 rows read, 0 matched, 1 cell checked."
    code, text = report(*arguments, "--strict")
    assert code == 2
    assert text.endswith("[doubtful_verdict]\n")


@pytest.mark.parametrize(
    ("table", "field", "flag"),
    [
        (b"k,x\na,nil\n", "null_tokens", '--null "nil"'),
        (b'k,x\na,"1,234"\n', "decimal_comma", "--decimal-comma"),
        (b"k,x\na,1\nTotal,1\n", "total_row", "--total-row skip"),
    ],
)
def test_advice_names_a_flag_and_its_metadata_the_field(way, table, field, flag):
    code, text = report("--claim=sum(x) = 1", *way, stdin=table)
    refusal = command(claims("sum(x) = 1"), "-", *way, stdin=table)
    assert code == 2
    for words in (text, refusal.message):
        assert flag in words
        assert field not in words
    assert refusal.options.startswith(field)


def test_a_wrong_claim_that_is_not_listed_is_never_shown_to_hold():
    texts = ["count(*) = 9", "sum(amount) = 1", "count(*) = 4"]
    code, text = report("--max-discrepancies=1", *(f"--claim={text}" for text in texts))
    assert code == 1
    assert "holds  sum" not in text
    assert "2 of 3 claims are wrong" in text


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ([], "--claim"),
        (["--claim", "middle(amount) = 1"], "--claim"),
        (["--claim", "count(*) = 1", "--where", "status = paid"], "single quotes"),
        (["--claim", "count(*) = 1", *PAID, *PAID], "--where"),
        (["--claim", "count(*) = 1", "--round", "up"], "half-up"),
        (["--claim", "sum(amuont) = 1"], '"amount"'),
        (["--claim", "count(*) = 4", "absent.csv"], "absent.csv"),
        (["--claim", "count(*) = 4", "-"], "only once"),
        (BY_REGION, "claimed"),
        (["--claim", "count(*) = 4", "--places", "2"], "--places"),
        (["--claim", "count(*) = 4", "--round", "down", "--places", ""], "--places"),
        (["--claim", "count(*) = 4", "--round", "down", "--places", "1001"], "--places"),
        (["--claim", "count(*) = 4", "--tolerance", ""], "--tolerance"),
        (["--claim", "count(*) = 4", "--tolerance", "1"], "--tolerance"),
        (["--claim", "count(*) = 4", "--time-zone", "Mars/Olympus"], "--time-zone"),
    ],
)
def test_a_refusal_is_one_line_in_words(arguments, named):
    code, text = report(*arguments)
    assert (code, text.count("\n")) == (2, 1)
    assert named in text
    assert "/question" not in text


def test_a_fault_in_a_later_file_gets_no_verdict(way, tmp_path):
    (tmp_path / "good.csv").write_text("x\n1\n")
    (tmp_path / "bad.csv").write_text("x\n0\nnine\n")
    question, good = claims("sum(x) = 1"), tmp_path / "good.csv"
    assert_holds(command(question, good, *way))
    outcome = command(question, good, tmp_path / "bad.csv", *way)
    assert_refused(outcome, "non_numeric_value", "bad.csv: line 3")
    assert_refused(command(question, good, tmp_path / "absent.csv", *way), "unreadable_file")


def test_named_pipes_are_read_once_and_in_turn(tmp_path):
    pipes = [tmp_path / "first.csv", tmp_path / "second.csv"]
    for pipe in pipes:
        os.mkfifo(pipe)
    script = 'for pipe; do printf "x\\n1\\n2\\n" > "$pipe"; done'
    with subprocess.Popen(["sh", "-c", script, "-", *pipes]):
        outcome = command(claims("sum(x) = 6", where="x > 1"), *pipes)
    assert reply(outcome)["discrepancies"][0]["computed"] == "4"


def test_there_may_be_more_files_than_descriptors(tmp_path):
    for i in range(100):
        (tmp_path / f"{i}.csv").write_text("x\n1\n2\n")
    arguments = [*tmp_path.iterdir(), "--claim=sum(x) = 300", "--where=x > 1"]
    result = run("sh", "-c", 'ulimit -n 32 && exec "$@"', "-", CLIENT, "audit", *arguments)
    assert result.returncode == 1
    assert b"ignoring the filter" in result.stdout


def test_a_streamed_parquet_file_gets_its_share_of_the_servers_disk(tmp_path):
    pq.write_table(pa.table({"x": range(1000)}), path := tmp_path / "t.parquet")
    size, question = path.stat().st_size, claims("max(x) = 999")
    with Server("--max-streams=2", f"--max-disk={2 * size}") as server:
        assert_holds(command(question, path, "--server", server.grpc_address))
    with Server("--max-streams=2", f"--max-disk={2 * size - 1}") as server:
        outcome = command(question, path, "--server", server.grpc_address)
    assert_refused(outcome, "limit_exceeded", "the server's --max-disk")


def test_the_server_refuses_while_the_command_is_still_sending(server):
    arguments = ["-", "--server", server.grpc_address]
    outcome = command(claims("sum(x) = 1"), *arguments, stdin=b"x\nnine\n" + b"1\n" * 10**7)
    assert_refused(outcome, "non_numeric_value", "standard input: line 2")


def test_text_from_files_and_flags_stays_text(way, tmp_path):
    claimed = tmp_path / "c.csv"
    claimed.write_text(f'"k{HOSTILE}",n\n"other{HOSTILE}",1\n"{HOSTILE}",2\n', newline="")
    table = f'"k{HOSTILE}",x\n"{HOSTILE}",1\n"{HOSTILE}",0\n" {HOSTILE}",1\n'.encode()
    question = [f"--group-by=k{HOSTILE}", f'--aggregate=count("k{HOSTILE}") AS n']
    where = f"--where=x = 1 OR \"k{HOSTILE}\" = ''"
    (tmp_path / f"{HOSTILE}.csv").write_bytes(table)
    for code, arguments in [
        (1, [*question, where, "--claimed", claimed]),
        (2, [tmp_path / f"{HOSTILE}.csv", f'--claim=sum("k{HOSTILE}") = 1', "--where=x = 0"]),
        (2, [f"{HOSTILE}.csv", "--claim=sum(x) = 1"]),
        (2, [f"--round={HOSTILE}"]),
    ]:
        actual_code, text = report(*arguments, *way, stdin=table)
        assert actual_code == code
        assert "\\u001b[2J" in text
        assert text.replace("\n", "").isprintable()
        assert "\nThe claim holds" not in text


def on_terminal(*arguments, env=None, wait_for=b""):
    """What a terminal is sent. The table goes on, with rows that add nothing, until `wait_for`."""
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(
        [CLIENT, "audit", "-", *arguments],
        stdin=subprocess.PIPE,
        stdout=terminal,
        stderr=terminal,
        bufsize=0,
        env=environment({"TERM": "xterm", "NO_COLOR": ""} | (env or {})),
    ) as process:
        os.close(terminal)
        process.stdin.write(ORDERS)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while wait_for not in shown:
            assert time.monotonic() < deadline, shown
            process.stdin.write(b"west,open,0\n")
            if select.select([screen], [], [], 0.05)[0]:
                shown += os.read(screen, 4096)
        process.stdin.close()
        with suppress(OSError):  # How a terminal says that its last writer has gone.
            while select.select([screen], [], [], TIMEOUT_SECONDS)[0]:
                shown += os.read(screen, 4096)
    os.close(screen)
    return shown.replace(b"\r\n", b"\n")


def test_a_terminal_gets_the_same_report_in_colour():
    arguments = [*PAID, "--claim=count(*) = 3", "--claim=sum(amount) = 19.75"]
    plain = report(*arguments)[1].encode()
    # A slow machine may have drawn the progress bar first.
    coloured = on_terminal(*arguments).rpartition(ERASE_LINE)[2]
    assert b"\x1b[1;32mholds" in coloured
    assert b"\x1b[1;31mwrong" in coloured
    assert COLOUR.sub(b"", coloured) == plain
    assert on_terminal(*arguments, env={"NO_COLOR": "1"}).rpartition(ERASE_LINE)[2] == plain
    assert on_terminal(*arguments, env={"TERM": "dumb"}) == plain
    assert not COLOUR.search(on_terminal(*arguments, "--json"))


def test_the_progress_bar_is_drawn_and_then_erased(way):
    shown = on_terminal("--claim=sum(amount) = 19.75", *way, wait_for=b"Reading ")
    bar, _, rest = shown.rpartition(ERASE_LINE)
    assert "█" in bar.decode()
    assert b"\n" not in bar
    assert COLOUR.sub(b"", rest).startswith(b"holds  sum(amount) = 19.75\n")


def test_a_slow_read_draws_nothing_off_a_terminal():
    with subprocess.Popen(
        [CLIENT, "audit", "-", "--claim=count(*) = 4"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment({"TERM": "xterm"}),
    ) as process:
        # More than a pipe holds, so the command is reading by the time of the pause.
        process.stdin.write(ORDERS + b"\n" * 200_000)
        time.sleep(0.5)
        output = process.communicate(timeout=TIMEOUT_SECONDS)[0]
    assert output == b"holds  count(*) = 4\n\nThe claim holds. 4 rows read, 1 cell checked.\n"
