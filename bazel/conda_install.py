"""Usage: conda_install.py SPEC PREFIX CACHE

Installs a package from conda-forge with py-rattler, which needs no conda. It runs on the
machine's own Python, which may be as old as 3.10.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(spec: str, prefix: Path, cache: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=cache / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    spec, prefix, cache = sys.argv[1:]
    asyncio.run(install(spec, Path(prefix), Path(cache)))
    # rattler's threads may still call into Python, which crashes if it is shutting down.
    os._exit(0)
