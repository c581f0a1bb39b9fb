"""All that the collection uses of Ansible's private names, which any release of ansible-core may change."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase
from ansible.plugins.loader import module_loader
from ansible.release import __version__ as ansible_version


def as_data(result: dict[str, Any]) -> dict[str, Any]:
    """Keeps Ansible from evaluating a {{ placeholder }} in a result. From 2.19 on it evaluates only what it trusts."""
    if tuple(map(int, ansible_version.split(".")[:2])) >= (2, 19):
        return result
    from ansible.utils.unsafe_proxy import wrap_var

    return dict(wrap_var(result))


class Action(ActionBase):  # type: ignore[misc]
    """An action plugin whose subclasses need no private name."""

    _supports_check_mode = True

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self._task.args)

    @property
    def settings(self) -> dict[str, bool]:
        """Ansible's own settings, under the names by which a module gets them."""
        return {
            "_ansible_check_mode": bool(self._task.check_mode),
            "_ansible_diff": bool(self._task.diff),
            "_ansible_no_log": bool(self._task.no_log),
        }

    @property
    def has_failed_when(self) -> bool:
        return bool(self._task.failed_when)

    @property
    def is_delegated(self) -> bool:
        return bool(self._task.delegate_to)

    @property
    def guest_is_windows(self) -> bool:
        return bool(getattr(self._connection._shell, "_IS_WINDOWS", False))

    def find_on_controller(self, name: str) -> str:
        return str(self._find_needle("files", name))

    def run_in_guest(self, command: str) -> dict[str, Any]:
        return dict(self._low_level_execute_command(command, sudoable=False))

    def run_binary_module(self, binary: Path, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        module_loader.add_directory(str(binary.parent))
        name = f"ansible.legacy.{binary.stem}"
        return dict(self._execute_module(module_name=name, module_args=arguments, task_vars=task_vars))

    def remove_guest_folder(self) -> None:
        self._remove_tmp_path(self._connection._shell.tmpdir)

    def upload(self, source: Path, destination: str) -> None:
        super()._transfer_file(str(source), destination)

    def upload_module(self, source: Path, destination: str) -> None:
        """Ansible sends a binary module through this, so a subclass can send it in another way."""
        self.upload(source, destination)

    def _transfer_file(self, local_path: str, remote_path: str) -> str:
        self.upload_module(Path(local_path), remote_path)
        return remote_path
