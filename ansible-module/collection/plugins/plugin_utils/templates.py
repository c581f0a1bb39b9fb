"""Reads the files and folders of kubeadm_config on the controller, and carries them to the guest."""

from __future__ import annotations

import base64
import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail

MAX_SIZE = 16 << 20
DOCUMENT_MARKER = re.compile(rb"^((?:---|\.\.\.)(?:[ \t\r].*)?)$", re.MULTILINE)
SECRET_KIND = re.compile(rb"^kind: *[\"']?Secret[\"']?[ \t\r]*$", re.MULTILINE)


def carry(option: object, find: Callable[[str], str]) -> list[Any]:
    """Packs each text, mapping and file under its name. find gives the full path of a name."""
    carried: list[Any] = []
    size = 0
    items = option if isinstance(option, list) else [option]
    for index, given in enumerate(items):
        item = json.dumps(given, indent=2, default=str) if isinstance(given, Mapping) else given
        if not isinstance(item, str) or not item.strip():
            # The module skips an empty item, and explains what is wrong with any other.
            carried.append(item)
            continue
        if not _is_path(item):
            carried.append(_pack(f"kubeadm_config[{index}]", item.encode()))
            continue
        for name, path in _files(item, Path(find(item))):
            with path.open("rb") as file:
                content = file.read(MAX_SIZE - size + 1)
            size += len(content)
            if size > MAX_SIZE:
                raise AnsibleActionFail(f"kubeadm_config: {name} is too large: the limit for all input is 16 MiB")
            carried.append(_pack(name, content))
    return carried


def _pack(name: str, content: bytes) -> dict[str, str]:
    """Turns each Secret object into empty lines. The module never reads one, and it may hold the cloud's password."""
    parts = DOCUMENT_MARKER.split(content)
    kept = [b"\n" * part.count(b"\n") if SECRET_KIND.search(part) else part for part in parts]
    return {"name": name, "base64": base64.b64encode(b"".join(kept)).decode()}


def _is_path(item: str) -> bool:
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
