// Command standin acts as a Windows kubelet does, and logs each start to C:\lab\starts.log.
// Its configuration file holds its orders: linger, hang, crash, stall, chatter or spawn.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/winsvc"
)

func main() {
	args := os.Args[1:]
	if len(args) == 1 && args[0] == "child" {
		time.Sleep(time.Hour)
	}
	config := ""
	for _, arg := range args {
		if !strings.HasPrefix(arg, "--") {
			log.Fatalf("unknown command %s", arg)
		} else if strings.HasPrefix(arg, "--kubeletsvc-canary") {
			log.Fatalf("failed to parse kubelet flag: unknown flag: %s", strings.Split(arg, "=")[0])
		} else if path, ok := strings.CutPrefix(arg, "--config="); ok {
			config = path
		}
	}
	if slices.Contains(args, "--version") {
		fmt.Println("Kubernetes v1.34.3")
		return
	}
	record(args)
	orders, err := os.ReadFile(config)
	ordered := func(order string) bool { return strings.Contains(string(orders), order) }
	switch {
	case err != nil || ordered("crash"):
		log.Fatalf("failed to load kubelet config file: %v", err)
	case ordered("stall"):
		time.Sleep(time.Hour)
	case ordered("spawn"):
		_ = exec.Command(os.Args[0], "child").Start()
	case ordered("chatter"):
		go chatter()
	}
	log.Println("the stand-in is up")
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM)
	if !slices.Contains(args, "--windows-service") {
		<-interrupted
	} else if err := winsvc.Serve("kubelet", func() {}); err != nil {
		log.Fatal(err)
	}
	if ordered("linger") {
		time.Sleep(3 * time.Second)
		log.Println("the stand-in has finished lingering")
	} else if ordered("hang") {
		time.Sleep(time.Hour)
	}
}

func record(args []string) {
	running, _ := process.Find("kubelet.exe")
	line, _ := json.Marshal(map[string]any{
		"args":   args,
		"others": len(running) - 1,
		"at":     time.Now(),
		"proxy":  os.Getenv("HTTPS_PROXY"),
	})
	file, err := os.OpenFile(`C:\lab\starts.log`, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	fmt.Fprintf(file, "%s\n", line)
}

// chatter writes about 1 MB a second, and counts in a file so that a test can see it is not blocked.
func chatter() {
	for beat := 0; ; beat++ {
		log.Println("beat", beat, strings.Repeat("x", 20_000))
		_ = os.WriteFile(`C:\lab\heartbeat`, fmt.Append(nil, beat), 0o644)
		time.Sleep(20 * time.Millisecond)
	}
}
