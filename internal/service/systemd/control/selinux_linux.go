package control

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const selinuxFS = "/sys/fs/selinux/"

// selinuxForbids asks the kernel whether an enforced policy denies a process one kind of access to a file, such as
// "read". It reports false if there is no answer.
func selinuxForbids(pid int, permission, file string) bool {
	read := func(name string) string {
		content, _ := os.ReadFile(name) // An empty value makes the question below fail.
		return strings.TrimRight(string(content), "\x00\n")
	}
	label := make([]byte, 1024)
	size, err := unix.Getxattr(file, "security.selinux", label)
	if err != nil || read(selinuxFS+"enforce") != "1" {
		return false
	}
	access, err := os.OpenFile(selinuxFS+"access", os.O_RDWR, 0)
	if err != nil {
		return false
	}
	defer access.Close()
	subject := read(fmt.Sprintf("/proc/%d/attr/current", pid))
	object := strings.TrimRight(string(label[:size]), "\x00")
	if _, err := fmt.Fprint(access, subject+" "+object+" "+read(selinuxFS+"class/file/index")); err != nil {
		return false
	}
	var allowed, unused, isPermissive uint32
	_, err = fmt.Fscanf(access, "%x %x %x %x %d %x", &allowed, &unused, &unused, &unused, &unused, &isPermissive)
	bit, _ := strconv.Atoi(read(selinuxFS + "class/file/perms/" + permission))
	return err == nil && bit > 0 && isPermissive&1 == 0 && allowed&(1<<(bit-1)) == 0
}
