#!/usr/bin/env bash
# Boots a root file system with its real init. It runs as PID 1 of the guest's new namespaces.
# usage: boot.sh NAME ADDRESS LOWER DIR KUBE_BIN
set -euo pipefail
name=$1 address=$2 lower=$3 dir=$4 kube=$5 root=$4/root

# The programs are shared with other guests, so they are in a lower layer, which a guest cannot change.
mount -t overlay overlay -o "lowerdir=$dir/programs:$lower,upperdir=$dir/upper,workdir=$dir/work" "$root"
mount -t proc proc "$root/proc"
for path in sys sysrq-trigger; do
  [ ! -e "$root/proc/$path" ] || mount --bind -o ro "$root/proc/$path" "$root/proc/$path"
done
mount -t sysfs -o ro sysfs "$root/sys"
mount -t cgroup2 cgroup2 "$root/sys/fs/cgroup"
mount -t tmpfs -o mode=755,noexec tmpfs "$root/run"
mount -t tmpfs -o mode=755 tmpfs "$root/dev"
cp -a /dev/{null,zero,full,random,urandom,tty} "$root/dev/"
mkdir "$root/dev/pts" "$root/dev/shm"
mount -t devpts -o newinstance,ptmxmode=666,gid=5,mode=620 devpts "$root/dev/pts"
ln -s pts/ptmx "$root/dev/ptmx"
ln -s /proc/self/fd "$root/dev/fd"
ln -s null "$root/dev/console"
ln -s null "$root/dev/kmsg"

# kubelet writes these machine-wide tunables unless they read as it wants, so it is shown copies.
mkdir "$root/run/sysctl"
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  key=${setting%=*}
  echo "${setting#*=}" >"$root/run/sysctl/${key##*/}"
  mount --bind "$root/run/sysctl/${key##*/}" "$root/proc/sys/$key"
done

mkdir -p "$root/tools"
mount --bind -o ro "$kube" "$root/tools"
echo "$name" >"$root/etc/hostname"
hostname "$name"
printf '127.0.0.1 localhost\n%s %s\n' "$address" "$name" >"$root/etc/hosts"

cd "$root"
mkdir -p .old
pivot_root . .old
hash -r
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
umount -l /.old
rmdir /.old
exec env -i container=lxc PATH=$PATH setpriv \
  --bounding-set=-sys_module,-sys_time,-sys_rawio,-mknod,-audit_control,-audit_read,-syslog /sbin/init
