"""Runs the build of kubeletsvc that suits the controller."""

from __future__ import annotations

import json
import platform
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible_collections.kubeletsvc.node.plugins.plugin_utils.programs import ARCHITECTURES, find_program


def run_kubeletsvc(arguments: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    """Runs the program in a folder. Its exit status is the caller's to judge."""
    with _start(arguments, folder) as process:
        stdout, stderr = process.communicate()
    return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)


def perform_task(task: dict[str, Any], helpers: Mapping[str, Callable[[Any], Any]]) -> dict[str, Any]:
    """Has the program perform a task. Each of its questions names the helper that answers it."""
    with _start(["ansible-task"]) as process:
        assert process.stdin and process.stdout and process.stderr
        answer: Any = task
        while True:
            print(json.dumps(answer, default=str), file=process.stdin, flush=True)
            line = process.stdout.readline()
            if not line:
                raise AnsibleActionFail(f"kubeletsvc stopped on the controller: {process.stderr.read()}")
            [(verb, subject)] = json.loads(line).items()
            if verb == "response":
                return dict(subject)
            answer = helpers[verb](subject)


def _start(arguments: list[str], folder: Path | None = None) -> subprocess.Popen[str]:
    build = f"{platform.system().lower()}_{ARCHITECTURES.get(platform.machine(), platform.machine())}"
    program = find_program(f"controller/kubeletsvc_{build}")
    if program is None:
        raise AnsibleActionFail(
            f"This copy of the collection has no kubeletsvc for this controller ({build}), and this task needs it. "
            "Install a released collection, which serves Linux and macOS on amd64 and arm64, or run make install here."
        )
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(
            [program, *arguments], cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8"
        )
    except OSError as error:
        raise AnsibleActionFail(
            f"The controller would not run {program}: {error.strerror}. "
            "It must be executable, and on a file system that is not mounted noexec."
        ) from error
