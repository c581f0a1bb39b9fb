"""Reads the files and folders of kubeadm_config on the controller, and carries them to the guest."""

from __future__ import annotations

import base64
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail

MAX_SIZE = 16 << 20


def carry(option: object, find: Callable[[str], str]) -> list[Any]:
    """Replaces each path with the content of its files. find gives the full path of a name."""
    carried: list[Any] = []
    size = 0
    for item in option if isinstance(option, list) else [option]:
        if not isinstance(item, str) or not _is_path(item):
            carried.append(item)
            continue
        for name, path in _files(item, Path(find(item))):
            with path.open("rb") as file:
                content = file.read(MAX_SIZE - size + 1)
            size += len(content)
            if size > MAX_SIZE:
                raise AnsibleActionFail(f"kubeadm_config: {name} is too large: the limit for all input is 16 MiB")
            carried.append({"name": name, "base64": base64.b64encode(content).decode()})
    return carried


def _is_path(item: str) -> bool:
    if not item.strip():
        return False
    return "\n" not in item and ": " not in item and not item.lstrip().startswith("{")


def _files(name: str, found: Path) -> list[tuple[str, Path]]:
    if not found.is_dir():
        return [(name, found)]
    files = []
    for path in sorted(found.rglob("*")):
        relative = path.relative_to(found)
        is_hidden = any(part.startswith(".") for part in relative.parts)
        if not is_hidden and path.suffix.lower() in (".yaml", ".yml", ".json") and path.is_file():
            files.append((os.path.join(name, relative), path))
    if not files:
        raise AnsibleActionFail(f"kubeadm_config: the folder {name} has no .yaml, .yml or .json file")
    return files
