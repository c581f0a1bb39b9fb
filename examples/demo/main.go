// Command demo runs a real packer build, over loopback SSH, on a scratch image
// tree whose kubelet service drops kubeadm's flags. It then checks a Cluster API
// template against the repaired image. Run it with make demo.
package main

import (
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/kubeletsvc/packer-plugin-kubelet/examples/demo/sshd"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
)

func main() {
	built := flag.String("programs", "bin/demo", "the folder that has the plugin and this machine's agent")
	flag.Parse()
	if err := run(*built); err != nil {
		log.Fatal(err)
	}
}

func run(built string) error {
	scratch, err := os.MkdirTemp("", "kubeletsvc-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	image := filepath.Join(scratch, "image")
	if err := os.CopyFS(image, os.DirFS("examples/demo/image")); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	password := rand.Text()
	go func() {
		_ = sshd.Serve(listener, password, func(command string) *exec.Cmd { return exec.Command("sh", "-c", command) })
	}()

	environment := append(os.Environ(),
		"PACKER_PLUGIN_PATH="+scratch+"/plugins",
		"PACKER_CONFIG_DIR="+scratch,
		"ANSIBLE_COLLECTIONS_PATH="+scratch,
		"PKR_VAR_guest_binary="+built+"/kubeletsvc-agent",
		"PKR_VAR_image="+image,
		"PKR_VAR_password="+password,
		fmt.Sprint("PKR_VAR_port=", listener.Addr().(*net.TCPAddr).Port))
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Env = environment
		return cmd
	}
	if err := command("scripts/install.sh", version.Number, built+"/packer-plugin-kubelet").Run(); err != nil {
		return fmt.Errorf("installing the plugin in %s: %w", scratch, err)
	}
	build := func(name, title string) error {
		fmt.Printf("\n### %s\n\n", title)
		cmd := command("packer", "build", "-only="+name+".null.image", "examples/demo/demo.pkr.hcl")
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		return cmd.Run()
	}
	if build("catch", "1. kubelet-verify on an image that drops kubeadm's flags. This build should fail.") == nil {
		return errors.New("the faulty image passed")
	}
	if err := build("repair", "2. kubelet repairs it, and says what it changed."); err != nil {
		return err
	}
	if build("template", "3. A Cluster API template whose machines would not join. This build should fail.") == nil {
		return errors.New("the faulty template passed")
	}
	if err := build("repaired-template", "4. The repaired template, and what its nodes register as."); err != nil {
		return err
	}
	fmt.Println("\nThe demo passed: both faults were caught, and then repaired.")
	return nil
}
