"""Finds the programs that the collection carries.

A build from a checkout has them as they are. A release has them packed, to stay within Galaxy's limit on size.
"""

from __future__ import annotations

import fcntl
import gzip
import tarfile
from pathlib import Path

from ansible import constants
from ansible.errors import AnsibleActionFail

# The programs are not under plugins/modules, because ansible-doc would warn about each of them there.
BINARIES = Path(__file__).resolve().parent.parent / "binaries"
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}


def gzipped(name: str) -> Path:
    """Returns where a Linux agent is, in the form in which it is uploaded."""
    return BINARIES / "packed" / f"{name}.gz"


def find_program(name: str) -> Path | None:
    """Returns a program, such as controller/kubeletsvc_linux_amd64. It is unpacked once for each run of Ansible."""
    if (BINARIES / name).exists():
        return BINARIES / name
    # Ansible removes this folder when it ends. Each program has its own, because Ansible lists a folder only once.
    folder = Path(constants.DEFAULT_LOCAL_TMP, name.replace("/", "-"))
    folder.mkdir(exist_ok=True)
    program = folder / Path(name).name
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # The tasks of many hosts get here at once.
        if not program.exists():
            content = _unpack(name)
            if content is None:
                return None
            draft = folder / ".draft"
            draft.write_bytes(content)
            draft.chmod(0o700)
            draft.rename(program)
    return program


def _unpack(name: str) -> bytes | None:
    if gzipped(name).exists():
        return gzip.decompress(gzipped(name).read_bytes())
    # The builds for one architecture have much in common, so they are packed together.
    architecture = Path(name).stem.rpartition("_")[2]
    archive = BINARIES / "packed" / f"{architecture}.tar.xz"
    if not archive.exists():
        return None
    try:
        with tarfile.open(archive, "r:xz") as members:
            # Asking for a member by name would unpack all the others first.
            found = next((member for member in members if member.name == name), None)
            content = members.extractfile(found) if found else None
            return content.read() if content else None
    except (tarfile.TarError, EOFError) as error:
        raise AnsibleActionFail(
            f"Cannot unpack {archive}: {error}. Install the collection again, and run Ansible on a Python with lzma."
        ) from error
