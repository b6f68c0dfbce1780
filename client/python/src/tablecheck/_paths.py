"""From a path to the files that it stands for, by the command's rules."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tablecheck._outcomes import invalid_input

_NO_DATA = re.compile(
    r"(readme|licen[sc]e).*|.*(\.(md|crc|md5|sha256|log|pdf|png|jpg|ya?ml|sql|py|ipynb)"
    r"|thumbs\.db|desktop\.ini|_\$folder\$)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class LocalFile:
    path: str
    sheet: str = ""
    partition: str = ""


def find_files(path: str) -> list[LocalFile]:
    if os.path.isdir(path):
        if files := list(_walk(path, (), set())):
            return files
        raise invalid_input("unreadable_file", "", f"{path} is a folder with no data files in it")
    book = re.fullmatch(r"(.*?\.xls[xm])#(.*)", path, re.IGNORECASE | re.DOTALL)
    return [LocalFile(book[1], book[2]) if book and not os.path.exists(path) else LocalFile(path)]


def _walk(folder: str, keys: tuple[str, ...], seen: set[str]) -> Iterator[LocalFile]:
    names = sorted(os.listdir(folder), key=os.fsencode)
    if (real := os.path.realpath(folder)) in seen:
        raise invalid_input(
            "ambiguous_input", "", f"{folder} links to a folder that is read already"
        )
    seen.add(real)
    if {"_delta_log", ".hoodie"} & set(names):
        advice = "is a Delta or Hudi table, whose files may hold deleted rows; export it first"
        raise invalid_input("ambiguous_input", "", f"{folder} {advice}")
    for name in names:
        path = os.path.join(folder, name)
        if name.startswith(("_", ".", "~$")):
            continue
        if os.path.isdir(path):
            yield from _walk(path, (*keys, name) if "=" in name else keys, seen)
        elif not os.path.isfile(path):
            raise invalid_input("unreadable_file", "", f"{path} is no regular file")
        elif os.path.getsize(path) > 0 and not _NO_DATA.fullmatch(name):
            yield LocalFile(path, partition="/".join(keys))
