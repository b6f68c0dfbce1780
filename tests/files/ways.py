"""Asks one question of some files in every way that there is, and demands one answer."""

from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from tests.audit.calls import claims, command, flags, grouped
from tests.support.outcomes import Outcome, Refusal
from tests.support.programs import CLIENT, run
from tests.support.server import Server
from tests.support.transports import command_outcome

# No table here has this value, so the reply gives the one that it has.
WRONG = "-987654.321"


@dataclass(frozen=True)
class Answer:
    value: Any
    warnings: list[str] = field(default_factory=list)


@dataclass
class Ways:
    folder: Path
    server: Server

    def write(self, data: str | bytes, name: str = "t.csv") -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def query(self, sql: str, *arguments: Path | str, **options: Any) -> Outcome:
        return command_outcome(run(CLIENT, "query", sql, *arguments, *flags(options), "--json"))

    def _path(self, table: str | Path) -> Path:
        return self.write(table) if isinstance(table, str) else table

    def _outcomes(
        self, table: str | Path, aggregate: str, where: str, options: Any, value: Any = WRONG
    ) -> list[Outcome]:
        path = self._path(table)
        question = claims(
            f"{aggregate} = {value}", **({"where": where} if where else {}), **options
        )
        sql = f"SELECT {aggregate} FROM t WHERE {where or 'true'}"
        return [
            command(question, path),
            command(question, path, "--server", self.server.grpc_address),
            self.query(sql, f"--table=t={path}", f"--value={value}", **options),
        ]

    def answer(self, table: str | Path, aggregate: str, where: str = "", **options: Any) -> Answer:
        answers = []
        for outcome in self._outcomes(table, aggregate, where, options):
            assert not isinstance(outcome, Refusal), outcome
            computed = outcome["discrepancies"][0]["computed"]
            answers.append(Answer(computed and Fraction(computed), outcome["warnings"]))
        assert answers == [answers[0]] * len(answers)
        return answers[0]

    def refusal(self, table: str | Path, aggregate: str, where: str = "", **options: Any) -> str:
        """What the audit says. The others must refuse too."""
        outcomes = self._outcomes(table, aggregate, where, options)
        for outcome in outcomes:
            assert isinstance(outcome, Refusal), outcome
        assert outcomes[0] == outcomes[1]
        assert isinstance(outcomes[0], Refusal)
        return outcomes[0].message

    def verdict(
        self, table: str | Path, aggregate: str, value: Any, where: str = "", **options: Any
    ) -> bool | str:
        """Whether the aggregate has that value; or else why none could say."""
        return _one_verdict(self._outcomes(table, aggregate, where, options, value))

    def holds(self, table: str | Path, claimed: str | Path, **options: Any) -> bool | str:
        """Whether `claimed` has the sum of x for each k as `total`; or else why none could say."""
        path = self._path(table)
        claim = self.write(claimed, "claimed.csv") if isinstance(claimed, str) else claimed
        question = grouped("k", "sum(x) AS total", **options)
        sql = "SELECT k, sum(x) AS total FROM t GROUP BY k"
        remote = ["--server", self.server.grpc_address]
        outcomes = [
            command(question, path, "--claimed", claim),
            command(question, path, "--claimed", claim, *remote),
            self.query(sql, f"--table=t={path}", "--claimed", claim, **options),
            self.query(sql, f"--table=t={path}", "--claimed", claim, *remote, **options),
        ]
        return _one_verdict(outcomes)


def _one_verdict(outcomes: list[Outcome]) -> bool | str:
    verdicts = [None if isinstance(each, Refusal) else each["valid"] for each in outcomes]
    assert verdicts == [verdicts[0]] * len(verdicts), outcomes
    return outcomes[0].message if isinstance(outcomes[0], Refusal) else outcomes[0]["valid"]


def assert_names(message: bool | str, *words: str) -> None:
    assert isinstance(message, str)
    for word in words:
        assert word in message
