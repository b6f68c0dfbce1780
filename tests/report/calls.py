"""Runs `tablecheck report` on texts, and reads its reply."""

import json
from dataclasses import dataclass
from pathlib import Path

from tests.support.programs import CLIENT, run

BOARD = Path("docs/examples/board")
TABLES = [f"--table={BOARD / 'orders.csv'}", f"--table={BOARD / 'lines.csv'}"]


@dataclass
class Account:
    exit_code: int
    reply: dict

    def having(self, status):
        return [figure["text"] for figure in self.reply["figures"] if figure["status"] == status]

    def figure(self, text):
        (found,) = (each for each in self.reply["figures"] if text in (each["text"], each["place"]))
        return found

    @property
    def statuses(self):
        return {figure["status"] for figure in self.reply["figures"]}

    @property
    def words(self):
        return [block["words"] for block in self.reply["blocks"]]


def account(report, *flags):
    result = run(CLIENT, "report", report, *flags, "--json")
    assert result.stdout, result.stderr
    return Account(result.returncode, json.loads(result.stdout))


def refusal(report, *flags):
    result = run(CLIENT, "report", report, *flags)
    assert (result.returncode, result.stdout) == (2, b"")
    return result.stderr.decode()


def saved(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return folder / name


def checked(folder, text, checks, tables, name="answer.md", **more):
    """`tables` has the CSV text of each, and `more` other keys of the check file."""
    paths = {table: saved(folder, f"{table}.csv", csv).name for table, csv in tables.items()}
    file = {"version": 1, "checks": checks, **({"tables": paths} if paths else {}), **more}
    check_file = saved(folder, "checks.yaml", json.dumps(file, ensure_ascii=False))
    return account(saved(folder, name, text), "--checks", check_file)


def markdown(rows):
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]]) + "\n"
