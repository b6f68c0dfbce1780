"""Bundles the built programs with their libraries, so that they run from any folder.

Run it through bazel/install, bazel/package or bazel/stage-client.
TABLECHECK_BIN names the build's folder.
"""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

type Package = dict[str, Any]  # A record in an environment's conda-meta folder.

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("TABLECHECK_BIN") or ROOT / "bazel-bin")
CLIENT = BUILD / "client/tablecheck"
PROGRAMS = [BUILD / "server/tablecheck-server", CLIENT]
LIBRARY_FOLDER = "lib/tablecheck"
# These are opened by name, when a check needs them. See core/base/module.h.
MODULES = [
    CLIENT.with_name(f"libtablecheck_{name}.so") for name in ("arrow", "databases", "remote")
]
DRIVERS = ["libadbc_driver_postgresql.so", "libpython3.12.so.1.0"]
# The wheel leaves it to pip, which puts it three folders above the command.
DUCKDB = "_duckdb.abi3.so"

# These belong with the system's loader, so they are never copied.
GLIBC = re.compile(r"(ld-linux[\w-]*|lib(c|dl|m|mvec|pthread|resolv|rt|util))\.so\.\d+")
# Their code is in the programs, though none of their files is copied.
COMPILED_IN = {"cli11", "fmt", "googleapis-common-protos", "libboost-headers", "nlohmann_json"}


class BundleError(Exception):
    """Something that the user can put right."""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def linked_environment(programs: list[Path]) -> Path:
    """The environment that the programs were linked against."""
    for program in programs:
        if not program.is_file():
            raise BundleError(f"{program} is missing; run make build")
    for folder in output_of("patchelf", "--print-rpath", programs[0]).split(":"):
        if (Path(folder).parent / "conda-meta").is_dir():
            return Path(folder).parent
    raise BundleError("the libraries that the programs were built with are gone; run make build")


def needed_libraries(programs: list[Path], drivers: list[str]) -> list[Path]:
    """All that the programs load, directly or not, under the names that the loader asks for."""
    folders = output_of("patchelf", "--print-rpath", CLIENT).split(":")

    def find(name: str) -> Path:
        for folder in folders:
            if "/" not in name and Path(folder, name).is_file():
                return Path(folder, name)
        raise BundleError(f"cannot bundle {name}: it is not among the build's libraries")

    found = set(map(find, drivers))
    unread = [*programs, *MODULES, *found]
    while unread:
        names = output_of("patchelf", "--print-needed", unread.pop()).splitlines()
        more = {find(name) for name in names if not GLIBC.fullmatch(name)} - found
        found |= more
        unread += more
    return sorted(found)


def write_empty_icu_data(target: Path, environment: Path) -> None:
    """Its 33 MB are locales and encodings. We use letter case and NFC, which libicuuc has."""
    source = f"const char icudt{target.suffix[1:]}_dat[64] __attribute__((aligned(16))) = {{0}};"
    compiler = environment / "bin/x86_64-conda-linux-gnu-gcc"
    flags = ["-shared", "-nostdlib", f"-Wl,-soname,{target.name}", "-xc", "-"]
    subprocess.run([compiler, *flags, "-o", target], input=source, text=True, check=True)


def relocate(source: Path, target: Path, rpath: str, environment: Path) -> None:
    """Copies a program or library, and cuts its ties to `environment`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.name.startswith("libicudata."):
        write_empty_icu_data(target, environment)
    else:
        shutil.copyfile(source, target)
    # Some come with debugging information that is several times their size.
    if source.name.startswith(("libpython", "libstdc++", "libgcc")):
        output_of(environment / "bin/x86_64-conda-linux-gnu-strip", "--strip-unneeded", target)
    # Unlike a RUNPATH, an RPATH outranks the user's LD_LIBRARY_PATH.
    output_of("patchelf", "--force-rpath", "--set-rpath", rpath, target)
    # OpenSSL and others have the environment compiled in as the place of their settings and
    # plugins. On another machine anyone might own that folder. gRPC finds the system's CA roots
    # by itself. The new path has the old one's length, so nothing in the file moves.
    old = os.fsencode(environment)
    target.write_bytes(target.read_bytes().replace(old, b"/nonexistent".ljust(len(old), b"/")))
    target.chmod(0o755)


def stage(folder: Path, programs: list[Path], environment: Path, libraries: list[Path]) -> None:
    for program in programs:
        rpath = f"$ORIGIN/../{LIBRARY_FOLDER}"
        if all(library.name != DUCKDB for library in libraries):
            rpath += ":$ORIGIN/../../.."
        relocate(program, folder / "bin" / program.name, rpath, environment)
    for library in [*libraries, *MODULES]:
        relocate(library, folder / LIBRARY_FOLDER / library.name, "$ORIGIN", environment)
    # A system may lack time zone rules. core/base/bundled_zones.cc looks for them here.
    zones = folder / LIBRARY_FOLDER / "zoneinfo"
    shutil.copytree(environment / "share/zoneinfo", zones, copy_function=shutil.copyfile)
    for path in (zones, *zones.rglob("*/")):
        path.chmod(0o755)


def install(prefix: Path) -> None:
    environment = linked_environment(PROGRAMS)
    for folder in ("bin", "lib"):
        (prefix / folder).mkdir(parents=True, exist_ok=True)
    # Renamed into place, so a running server keeps its files and a failure leaves the old ones.
    with tempfile.TemporaryDirectory(prefix=".tablecheck-", dir=prefix / "lib") as temporary:
        staged = Path(temporary)
        stage(staged, PROGRAMS, environment, needed_libraries(PROGRAMS, [*DRIVERS, DUCKDB]))
        if (prefix / LIBRARY_FOLDER).exists():
            (prefix / LIBRARY_FOLDER).rename(staged / "old")
        (staged / LIBRARY_FOLDER).rename(prefix / LIBRARY_FOLDER)
        for program in PROGRAMS:
            (prefix / "bin" / program.name).unlink(missing_ok=True)
            shutil.move(staged / "bin" / program.name, prefix / "bin" / program.name)
    output_of(ROOT / "bazel/stage-protos", prefix)
    print(f"Installed tablecheck and tablecheck-server in {prefix / 'bin'}")


def licence_files(package: Package, environment: Path) -> list[Path]:
    """Most are only in conda's package cache. GCC's libraries install theirs."""
    cached = Path(package["extracted_package_dir"], "info/licenses").rglob("*")
    installed = [environment / f for f in package["files"] if f.startswith("share/licenses/")]
    files = sorted(path for path in [*cached, *installed] if path.is_file())
    # SQLite is in the public domain, and has no such text.
    if files or package["license"] == "blessing":
        return files
    raise BundleError(
        f"no licence text for {package['name']}; if conda's package cache was cleaned, "
        f"delete {environment} and build again"
    )


def section(title: str, files: list[Path]) -> str:
    texts = (f"--- {path.name} ---\n\n{path.read_text('utf-8', 'replace')}\n" for path in files)
    return f"\n{'=' * 100}\n{title}\n\n{''.join(texts)}"


def notices(environment: Path, libraries: list[Path]) -> str:
    records = sorted(environment.glob("conda-meta/*.json"))
    packages: list[Package] = [json.loads(record.read_bytes()) for record in records]
    unowned = {str(library.relative_to(environment)) for library in libraries}
    text = (
        "tablecheck includes the software below, as built by conda-forge or its makers. Each\n"
        f"package names its source. The libraries in {LIBRARY_FOLDER} differ from those builds\n"
        "only in their embedded paths and debugging symbols, but for libicudata, which is empty.\n"
        "You may replace them with your own.\n"
    )
    for package in packages:
        owned = unowned.intersection(package["files"])
        unowned -= owned
        if owned or package["name"] in {*COMPILED_IN, "tzdata"}:
            title = "{name} {version} (build {build})\nLicence: {license}\n".format(**package)
            title += "\n".join(f"File: {Path(name).name}" for name in sorted(owned))
            text += section(title, licence_files(package, environment))
    for wheel in distributions(
        path=list(map(str, environment.glob("lib/python3.12/site-packages")))
    ):
        files = [Path(str(file.locate())) for file in wheel.files or []]
        owned = unowned.intersection(str(path.relative_to(environment)) for path in files)
        unowned -= owned
        if owned:
            title = f"{wheel.name} {wheel.version} (its makers' wheel)\n"
            title += "\n".join(f"File: {Path(name).name}" for name in sorted(owned))
            text += section(title, [path for path in files if ".dist-info/licenses/" in str(path)])
    if unowned:
        raise BundleError(f"no package owns {', '.join(sorted(unowned))}")
    # GCC's runtime exception and the LGPL only add to the GPL, whose text comes with the linker.
    (linker,) = (package for package in packages if package["name"].startswith("ld_impl_"))
    gpl = [path for path in licence_files(linker, environment) if path.name == "COPYING3"]
    return text + section("The GNU General Public License, which some of the above refer to", gpl)


def stage_with_notices(folder: Path, programs: list[Path], drivers: list[str]) -> None:
    environment = linked_environment(programs)
    libraries = needed_libraries(programs, drivers)
    share = folder / "share/tablecheck"
    share.mkdir(parents=True)
    (share / "THIRD_PARTY_NOTICES.txt").write_text(notices(environment, libraries), "utf-8")
    for licence in ROOT.glob("LICENSE*"):
        shutil.copyfile(licence, share / licence.name)
    stage(folder, programs, environment, libraries)


def stage_client(folder: Path) -> None:
    stage_with_notices(folder, [CLIENT], DRIVERS)


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def write_package(folder: Path) -> None:
    linked_environment(PROGRAMS)
    version = output_of(PROGRAMS[0], "--version").split()[-1]
    name = f"tablecheck-{version}-linux-{platform.machine()}"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".tablecheck-", dir=folder) as temporary:
        staged, tarball = Path(temporary, name), Path(temporary, f"{name}.tar.gz")
        stage_with_notices(staged, PROGRAMS, [*DRIVERS, DUCKDB])
        output_of(ROOT / "bazel/stage-protos", staged)
        with tarfile.open(tarball, "w:gz", compresslevel=4) as archive:
            archive.add(staged, name, filter=anonymous)
        print(tarball.replace(folder / tarball.name))


def folder_argument(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("must not be empty")
    # A shell leaves the tilde of `make install PREFIX=~/x` to us.
    return Path(text).expanduser()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("install", prog="bazel/install").add_argument(
        "folder", metavar="PREFIX", type=folder_argument
    )
    commands.add_parser("package", prog="bazel/package").add_argument(
        "folder", metavar="FOLDER", type=folder_argument, nargs="?", default=ROOT / "dist"
    )
    commands.add_parser("stage-client", prog="bazel/stage-client").add_argument(
        "folder", metavar="FOLDER", type=folder_argument
    )
    arguments = parser.parse_args()
    actions = {"install": install, "package": write_package, "stage-client": stage_client}
    os.umask(0o022)
    try:
        actions[arguments.command](arguments.folder)
    except (BundleError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bazel/{arguments.command}: {error}")


if __name__ == "__main__":
    main()
