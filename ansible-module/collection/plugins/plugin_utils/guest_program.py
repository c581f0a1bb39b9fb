"""Runs the build of kubeletsvc-agent that suits the guest, as a binary module."""

from __future__ import annotations

import difflib
import os
import shlex
import shutil
import tempfile
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleActionFail
from ansible.utils.display import Display
from ansible_collections.kubeletsvc.node.plugins.plugin_utils.ansible_internals import Action, as_data
from ansible_collections.kubeletsvc.node.plugins.plugin_utils.controller_program import perform_task
from ansible_collections.kubeletsvc.node.plugins.plugin_utils.programs import ARCHITECTURES, find_program, gzipped

# These options name things on the controller. A task that has one is led by the controller's kubeletsvc.
CONTROLLER_OPTIONS = ("kubeadm_config", "profile_file", "report_file")


def is_for_controller(option: str) -> bool:
    """A misspelt name counts too, so that it is refused here, before its template is sent to the guest."""
    return bool(difflib.get_close_matches(option, CONTROLLER_OPTIONS, cutoff=0.85))


class NoResultError(Exception):
    """The module did not get to run, and result is Ansible's account of that."""

    def __init__(self, result: dict[str, Any]) -> None:
        self.result = result


class GuestProgramAction(Action):  # type: ignore[misc]
    """Ansible never chooses a module by architecture, so this does."""

    module: str
    uploaded_to = ""

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        task_vars = task_vars or {}
        result: dict[str, Any] = super().run(tmp, task_vars)
        arguments = self.arguments
        own_build = arguments.pop("guest_binary", None)
        try:
            with tempfile.TemporaryDirectory() as folder:
                binary = self._copy(own_build, folder) if own_build else self._bundled_build(task_vars)
                result.update(self._perform(binary, arguments, task_vars))
        except NoResultError as failure:
            result.update(failure.result)
        finally:
            self.remove_guest_folder()
        if "summary" in result:
            self._show_summary(result, task_vars.get("inventory_hostname", ""))
        return result

    def _show_summary(self, result: dict[str, Any], host: str) -> None:
        """Ansible prints nothing of a result that passes, and all of one that fails on a single line."""
        if self.settings["_ansible_no_log"] or "json" in constants.DEFAULT_STDOUT_CALLBACK:
            return
        if not result["failed"]:
            Display().display(f"{host}: " + "\n".join(result["summary"]))
        elif not self.has_failed_when and not Display().verbosity:
            # The result is then indented and sorted, which puts the summary near its end.
            result["_ansible_verbose_always"] = True

    def _perform(self, binary: Path, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        def run_agent(options: dict[str, Any]) -> dict[str, Any]:
            return self._run_agent(binary, dict(options, _kubeletsvc_module=self.module), task_vars)

        if not any(value and is_for_controller(name) for name, value in arguments.items()):
            return run_agent(arguments)
        task = dict(arguments, _kubeletsvc_module=self.module, **self.settings)
        for name in ("profile_file", "report_file"):
            if task.get(name):
                task[name] = os.path.expanduser(str(task[name]))
        response: dict[str, Any] = as_data(perform_task(task, {"find": self.find_on_controller, "run": run_agent}))
        return response

    def _run_agent(self, binary: Path, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        result: dict[str, Any] = self.run_binary_module(binary, arguments, task_vars)
        if result.get("rc") == 126:
            result["msg"] = (
                "The guest would not run the module. If its temporary folder is mounted noexec, "
                "set ansible_remote_tmp to one that is not."
            )
        if "schema_version" not in result:
            raise NoResultError(result)
        return result

    def upload_module(self, source: Path, destination: str) -> None:
        """Sends a bundled Linux build packed, because ssh takes longer to compress it than the task takes to run."""
        if destination == self.uploaded_to:
            return
        self.uploaded_to = destination
        packed = gzipped(source.name)
        if packed.exists():
            self.upload(packed, f"{destination}.gz")
            if self.run_in_guest(f"gzip -d {shlex.quote(destination)}.gz")["rc"] == 0:
                return
        self.upload(source, destination)

    def _copy(self, own_build: str, folder: str) -> Path:
        # The loader goes by name, and sends anything but an .exe to Windows as a script.
        binary = Path(folder, f"kubeletsvc_{os.getpid()}{'.exe' if self.guest_is_windows else ''}")
        shutil.copyfile(self.find_on_controller(own_build), binary)
        return binary

    def _bundled_build(self, task_vars: dict[str, Any]) -> Path:
        name = "windows_amd64.exe" if self.guest_is_windows else f"linux_{self._linux_architecture(task_vars)}"
        binary: Path | None = find_program(f"kubeletsvc_{name}")
        if binary is None:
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
        return str(ARCHITECTURES[found[1]])
