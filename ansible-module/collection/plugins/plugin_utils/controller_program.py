"""Runs the build of kubeletsvc that suits the controller."""

from __future__ import annotations

import platform
import subprocess
from pathlib import Path

from ansible.errors import AnsibleActionFail
from ansible_collections.kubeletsvc.node.plugins.plugin_utils.guest_program import ARCHITECTURES, BINARIES


def run_kubeletsvc(arguments: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    """Runs the program in a folder. Its exit status is the caller's to judge."""
    build = f"{platform.system().lower()}_{ARCHITECTURES.get(platform.machine(), platform.machine())}"
    program = BINARIES / "controller" / f"kubeletsvc_{build}"
    if not program.exists():
        raise AnsibleActionFail(
            f"This copy of the collection has no kubeletsvc for this controller ({build}), and the summary needs it. "
            "Install a released collection, which serves Linux and macOS on amd64 and arm64, or run make install here."
        )
    try:
        return subprocess.run([str(program), *arguments], cwd=folder, capture_output=True, encoding="utf-8")
    except OSError as error:
        raise AnsibleActionFail(
            f"The controller would not run {program}: {error.strerror}. "
            "It must be executable, and on a file system that is not mounted noexec."
        ) from error
