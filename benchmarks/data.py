"""The third-party inputs, which are not in the repository."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import BenchmarkError


class Data(NamedTuple):
    archives: Path
    scratch: Path

    def unpack(self, member: str) -> Path:
        """`generate/argocd` is that folder of `generate.tar.xz`. Nothing else is extracted."""
        archive = self.archives / f"{member.partition('/')[0]}.tar.xz"
        if not archive.exists():
            raise BenchmarkError(f"{archive} does not exist; name its folder with --data")
        if not (self.scratch / member).exists():
            subprocess.run(["tar", "-xf", archive, "-C", self.scratch, member], check=True)
        return self.scratch / member
