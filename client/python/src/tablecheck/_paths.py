"""From a path to the files that it stands for. The server says which those are."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tablecheck._outcomes import invalid_input
from tablecheck.v1.files_pb2 import ChooseFilesRequest

# So many names fit in one request.
_MAX_ENTRIES = 2000


@dataclass(frozen=True)
class LocalFile:
    path: str
    format: int
    sheet: str = ""
    partition: str = ""


def as_utf8(name: str) -> str:
    return name.encode("utf-8", "replace").decode()


@dataclass(frozen=True)
class FileFinder:
    choose_files: Callable[[Any], Any]
    format: str | None
    is_claimed: bool

    def format_of(self, name: str) -> int:
        (choice,) = self._choose([{"name": as_utf8(name)}])
        return int(choice.format)

    def find(self, path: str) -> list[LocalFile]:
        # A server must not learn its password, even as the name of a file.
        if re.search("://|password=|pwd=", path, re.IGNORECASE):
            advice = "a server reads no database; check it here, with no server"
            raise invalid_input("invalid_value", "", advice)
        if not os.path.isdir(path):
            (choice,) = self._choose([{"name": as_utf8(path), "absent": not os.path.exists(path)}])
            book = path[: -len(choice.sheet) - 1] if choice.sheet else path
            return [LocalFile(book, choice.format, choice.sheet)]
        self.check_is_in_no_table_format(path)
        seen: set[str] = set()
        files = list(self._walk(path, (), seen))
        self._check_markers(map(Path, sorted(seen)))
        if files:
            return files
        raise invalid_input("unreadable_file", "", f"{path} is a folder with no data files in it")

    def check_is_in_no_table_format(self, path: str) -> None:
        real = Path(path).resolve()
        self._check_markers([real, *real.parents][:-1])

    def _check_markers(self, folders: Iterable[Path]) -> None:
        markers = self.choose_files(ChooseFilesRequest()).markers
        for folder in folders:
            for marker in markers:
                if any(folder.glob(marker)):
                    self.choose_files(
                        ChooseFilesRequest(folder=as_utf8(str(folder)), marker=marker)
                    )

    def _choose(self, entries: list[dict[str, Any]], folder: str | None = None) -> Iterator[Any]:
        for start in range(0, len(entries), _MAX_ENTRIES):
            request = ChooseFilesRequest(
                entries=[
                    ChooseFilesRequest.Entry(**e) for e in entries[start : start + _MAX_ENTRIES]
                ],
                folder=folder,
                format=self.format or "",
                claimed=self.is_claimed,
            )
            yield from self.choose_files(request).choices

    def _walk(self, folder: str, keys: tuple[str, ...], seen: set[str]) -> Iterator[LocalFile]:
        if (real := os.path.realpath(folder)) in seen:
            advice = f"{folder} links to a folder that is read already"
            raise invalid_input("ambiguous_input", "", advice)
        seen.add(real)
        names = sorted(os.listdir(folder), key=os.fsencode)
        entries = [_entry(os.path.join(folder, name)) for name in names]
        for name, choice in zip(names, list(self._choose(entries, as_utf8(folder))), strict=True):
            path = os.path.join(folder, name)
            if not choice.read:
                continue
            if os.path.isdir(path):
                yield from self._walk(path, (*keys, name) if "=" in name else keys, seen)
            elif os.path.isfile(path):
                yield LocalFile(path, choice.format, partition="/".join(keys))
            else:
                raise invalid_input("unreadable_file", "", f"{path} is no regular file")


def _entry(path: str) -> dict[str, Any]:
    """One that cannot be read fails only if it is chosen."""
    start = b"?"
    if os.path.isfile(path) and os.access(path, os.R_OK):
        with open(path, "rb") as file:
            start = file.read(1)
    return {"name": as_utf8(os.path.basename(path)), "folder": os.path.isdir(path), "start": start}
