"""Runs the build of kubeletsvc-agent that suits the guest, as a binary module."""

from __future__ import annotations

import os
import shlex
import shutil
import tempfile
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.plugins.loader import module_loader
from ansible_collections.kubeletsvc.node.plugins.plugin_utils.templates import carry

# The programs are not under plugins/modules, because ansible-doc would warn about each of them there.
BINARIES = Path(__file__).resolve().parent.parent / "binaries"
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}


class GuestProgramAction(ActionBase):  # type: ignore[misc]
    """Ansible never chooses a module by architecture, so this does."""

    module: str
    _supports_check_mode = True

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        task_vars = task_vars or {}
        result: dict[str, Any] = super().run(tmp, task_vars)
        arguments = dict(self._task.args, _kubeletsvc_module=self.module)
        own_build = arguments.pop("guest_binary", None)
        try:
            if arguments.get("state") == "absent":
                # A removal needs no templates, so their secrets stay here.
                arguments.pop("kubeadm_config", None)
                arguments.pop("kubeadm_config_names", None)
            if arguments.get("kubeadm_config"):
                arguments["kubeadm_config"] = carry(arguments["kubeadm_config"], self._find_on_controller)
            if own_build:
                with tempfile.TemporaryDirectory() as folder:
                    # The loader goes by name, and sends anything but an .exe to Windows as a script.
                    binary = Path(folder, f"kubeletsvc_{os.getpid()}{'.exe' if self._is_windows() else ''}")
                    shutil.copyfile(self._find_needle("files", own_build), binary)
                    result.update(self._execute_binary(binary, arguments, task_vars))
            else:
                result.update(self._execute_binary(self._bundled_build(task_vars), arguments, task_vars))
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        return result

    def _find_on_controller(self, name: str) -> str:
        found: str = self._find_needle("files", name)
        return found

    def _execute_binary(self, binary: Path, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        module_loader.add_directory(str(binary.parent))
        result: dict[str, Any] = self._execute_module(
            module_name=f"ansible.legacy.{binary.stem}", module_args=arguments, task_vars=task_vars
        )
        if result.get("rc") == 126:
            result["msg"] = (
                "The guest would not run the module. If its temporary folder is mounted noexec, "
                "set ansible_remote_tmp to one that is not."
            )
        return result

    def _transfer_file(self, local_path: str, remote_path: str) -> str:
        """Sends a bundled Linux build packed, because ssh takes longer to compress it than the task takes to run."""
        source = Path(local_path)
        packed = BINARIES / "packed" / f"{source.name}.gz"
        if source.parent == BINARIES and packed.exists():
            super()._transfer_file(str(packed), f"{remote_path}.gz")
            if self._low_level_execute_command(f"gzip -d {shlex.quote(remote_path)}.gz", sudoable=False)["rc"] == 0:
                return remote_path
        super()._transfer_file(local_path, remote_path)
        return remote_path

    def _is_windows(self) -> bool:
        return bool(getattr(self._connection._shell, "_IS_WINDOWS", False))

    def _bundled_build(self, task_vars: dict[str, Any]) -> Path:
        name = "windows_amd64.exe" if self._is_windows() else f"linux_{self._linux_architecture(task_vars)}"
        binary = BINARIES / f"kubeletsvc_{name}"
        if not binary.exists():
            raise AnsibleActionFail(
                "This copy of the collection has no guest programs. Install it with make install, or set guest_binary."
            )
        return binary

    def _linux_architecture(self, task_vars: dict[str, Any]) -> str:
        # A delegated task's facts describe another host.
        facts = {} if self._task.delegate_to else task_vars.get("ansible_facts", {})
        found: list[str] = [facts.get("system", ""), facts.get("architecture", "")]
        if not all(found):
            answer = self._low_level_execute_command("uname -sm", sudoable=False)
            found = answer["stdout"].split()[-2:]
        if len(found) != 2 or found[0] != "Linux" or found[1] not in ARCHITECTURES:
            raise AnsibleActionFail(
                f"The guest is '{' '.join(found)}', and there are builds for Linux on amd64 and arm64, and for Windows "
                "with ansible_shell_type powershell or cmd. Supply another as guest_binary."
            )
        return ARCHITECTURES[found[1]]
