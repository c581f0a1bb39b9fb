#!/usr/bin/env bash
# Sets up the lab's virtual machine for the long run: QEMU, Packer's QEMU builder, and a disk that boots.
# setup.sh calls it. It needs no loop device, and boots nothing.
# usage: vm.sh qemu | plugin OUT | disk ROOT KUBE_BIN OUT
set -euo pipefail
repo=$(cd "$(dirname "$0")/../.." && pwd)
plugin_version=1.0.9

install_qemu() {
  for program in qemu-system-x86_64 qemu-img sfdisk mke2fs; do
    command -v $program >/dev/null && continue
    apt-get install -y -qq --no-install-recommends qemu-system-x86 qemu-utils fdisk e2fsprogs >/dev/null
  done
}

# The plugin is built with our versions of the modules that we share, so that the Packer SDK is compiled only once.
# Its options are generated from its own SDK, so choose a version whose SDK is no newer than ours.
build_plugin() { # OUT
  local module=github.com/hashicorp/packer-plugin-qemu pins
  local pin='{{with .Module}}{{if not (or .Main .Replace)}}-replace={{.Path}}={{.Path}}@{{.Version}}{{end}}{{end}}'
  mapfile -t pins < <(go list -C "$repo" -deps -f "$pin" . | sort -u)
  mkdir -p "$1" && cd "$1"
  cp "$repo"/go.{mod,sum} .
  go mod edit "${pins[@]}" -require="$module@v$plugin_version"
  go build -mod=mod -o packer-plugin-qemu \
    -ldflags="-s -w -X $module/version.Version=$plugin_version -X $module/version.VersionPrerelease=" "$module"
  rm go.{mod,sum}
}

# The result is a plain base for a node: it has containerd, kubelet and kubeadm, and no kubelet service.
configure() { # ROOT KUBE_BIN
  local root=$1
  cp "$2"/{kubelet,kubeadm} "$root/usr/bin"
  sed -i 's/SystemdCgroup = false/SystemdCgroup = true/' "$root/etc/containerd/config.toml"
  chroot "$root" usermod -p "$(openssl passwd -6 builder)" builder
  echo vm >"$root/etc/hostname"
  printf '127.0.0.1 localhost\n10.0.2.15 vm\n' >"$root/etc/hosts"
  echo '/dev/vda1 / ext4 defaults 0 0' >"$root/etc/fstab"
  # These are the addresses of QEMU's user network, which ends in the lab's network namespace.
  printf '[Match]\nName=eth0\n[Network]\nAddress=10.0.2.15/24\nGateway=10.0.2.2\nLinkLocalAddressing=no\n' \
    >"$root/etc/systemd/network/eth0.network"
  chroot "$root" systemctl -q enable systemd-networkd.service
  chroot "$root" systemctl -q mask apt-daily{,-upgrade}.timer dpkg-db-backup.timer fstrim.timer e2scrub_all.timer \
    e2scrub_reap.service serial-getty@ttyS0.service getty@tty1.service getty-static.service
}

# grub-install needs a block device, so this puts GRUB's two stages where it would.
install_grub() { # ROOT DISK
  local root=$1 arguments='console=ttyS0 quiet net.ifnames=0 security=selinux enforcing=1'
  cp -r "$root/usr/lib/grub/i386-pc" "$root/boot/grub"
  printf 'GRUB_TIMEOUT=0\nGRUB_TERMINAL=console\nGRUB_CMDLINE_LINUX="%s"\n' "$arguments" >"$root/etc/default/grub"
  printf 'linux /vmlinuz root=/dev/vda1 ro %s\ninitrd /initrd.img\nboot\n' "$arguments" >"$root/boot/grub/grub.cfg"
  dd if="$root/usr/lib/grub/i386-pc/boot.img" of="$2" bs=440 count=1 conv=notrunc status=none
  chroot "$root" grub-mkimage -O i386-pc -o /boot/grub/core.img -p '(hd0,msdos1)/boot/grub' biosdisk part_msdos ext2
  dd if="$root/boot/grub/core.img" of="$2" bs=512 seek=1 conv=notrunc status=none
}

build_disk() { # ROOT KUBE_BIN OUT
  local root=$1 raw=$3/disk.raw
  mkdir -p "$3" "$root/boot/grub"
  configure "$root" "$2"
  truncate -s 3G "$raw"
  echo 'start=1MiB,type=L,bootable' | sfdisk -q "$raw"
  install_grub "$root" "$raw"
  # SELinux labels are extended attributes, which mke2fs copies.
  rm -f "$root/.autorelabel"
  unshare --root="$root" --mount-proc setfiles -m -e /proc /etc/selinux/default/contexts/files/file_contexts /
  mke2fs -q -t ext4 -E offset=$((1024 * 1024)),lazy_itable_init=0 -d "$root" "$raw" 3071M
  qemu-img convert -O qcow2 "$raw" "$3/base.qcow2"
  rm "$raw"
}

case $1 in
qemu) install_qemu ;;
plugin) build_plugin "$2" ;;
disk) build_disk "$2" "$3" "$4" ;;
esac
