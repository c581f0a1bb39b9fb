// Command wrapper stands in kubelet's place, and runs the real one without kubeadm's flags.
package main

import (
	"log"
	"os"
	"syscall"
)

func main() {
	log.Fatal(syscall.Exec("/usr/bin/kubelet.real", []string{"kubelet", "--v=2"}, os.Environ()))
}
