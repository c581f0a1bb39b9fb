"""Runs the build of kubeletsvc-agent that suits the guest, as a binary module."""

from __future__ import annotations

import os
import shlex
import shutil
import tempfile
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible_collections.kubeletsvc.node.plugins.plugin_utils.ansible_internals import Action
from ansible_collections.kubeletsvc.node.plugins.plugin_utils.templates import carry

# The programs are not under plugins/modules, because ansible-doc would warn about each of them there.
BINARIES = Path(__file__).resolve().parent.parent / "binaries"
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}


class GuestProgramAction(Action):  # type: ignore[misc]
    """Ansible never chooses a module by architecture, so this does."""

    module: str

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        task_vars = task_vars or {}
        result: dict[str, Any] = super().run(tmp, task_vars)
        arguments = dict(self.arguments, _kubeletsvc_module=self.module)
        own_build = arguments.pop("guest_binary", None)
        try:
            if arguments.get("state") == "absent":
                # A removal needs no templates, so their secrets stay here.
                arguments.pop("kubeadm_config", None)
                arguments.pop("kubeadm_config_names", None)
            if arguments.get("kubeadm_config"):
                arguments["kubeadm_config"] = carry(arguments["kubeadm_config"], self.find_on_controller)
            if own_build:
                with tempfile.TemporaryDirectory() as folder:
                    # The loader goes by name, and sends anything but an .exe to Windows as a script.
                    binary = Path(folder, f"kubeletsvc_{os.getpid()}{'.exe' if self.guest_is_windows else ''}")
                    shutil.copyfile(self.find_on_controller(own_build), binary)
                    result.update(self._execute_binary(binary, arguments, task_vars))
            else:
                result.update(self._execute_binary(self._bundled_build(task_vars), arguments, task_vars))
        finally:
            self.remove_guest_folder()
        return result

    def _execute_binary(self, binary: Path, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        result: dict[str, Any] = self.run_binary_module(binary, arguments, task_vars)
        if result.get("rc") == 126:
            result["msg"] = (
                "The guest would not run the module. If its temporary folder is mounted noexec, "
                "set ansible_remote_tmp to one that is not."
            )
        return result

    def upload_module(self, source: Path, destination: str) -> None:
        """Sends a bundled Linux build packed, because ssh takes longer to compress it than the task takes to run."""
        packed = BINARIES / "packed" / f"{source.name}.gz"
        if source.parent == BINARIES and packed.exists():
            self.upload(packed, f"{destination}.gz")
            if self.run_in_guest(f"gzip -d {shlex.quote(destination)}.gz")["rc"] == 0:
                return
        self.upload(source, destination)

    def _bundled_build(self, task_vars: dict[str, Any]) -> Path:
        name = "windows_amd64.exe" if self.guest_is_windows else f"linux_{self._linux_architecture(task_vars)}"
        binary = BINARIES / f"kubeletsvc_{name}"
        if not binary.exists():
            raise AnsibleActionFail(
                "This copy of the collection has no guest programs. Install it with make install, or set guest_binary."
            )
        return binary

    def _linux_architecture(self, task_vars: dict[str, Any]) -> str:
        # A delegated task's facts describe another host.
        facts = {} if self.is_delegated else task_vars.get("ansible_facts", {})
        found: list[str] = [facts.get("system", ""), facts.get("architecture", "")]
        if not all(found):
            answer = self.run_in_guest("uname -sm")
            found = answer["stdout"].split()[-2:]
        if len(found) != 2 or found[0] != "Linux" or found[1] not in ARCHITECTURES:
            raise AnsibleActionFail(
                f"The guest is '{' '.join(found)}', and there are builds for Linux on amd64 and arm64, and for Windows "
                "with ansible_shell_type powershell or cmd. Supply another as guest_binary."
            )
        return ARCHITECTURES[found[1]]
