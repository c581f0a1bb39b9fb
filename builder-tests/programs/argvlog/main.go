// Command argvlog stands in for kubelet and logs how it was started. It shares no code with the product, so
// tests can use it to judge the product. It is compiled because a script named kubelet counts as a wrapper.
//
// Each start appends the word "ran" and then the arguments to /lab/argv, with a NUL byte after each.
package main

import (
	"log"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	args := os.Args[1:]
	if len(args) > 0 && args[0] == "--version" {
		return // Asking for the version is not a start.
	}
	file, err := os.OpenFile(filepath.FromSlash("/lab/argv"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		log.Fatal(err)
	}
	record := strings.Join(append([]string{"ran"}, args...), "\x00") + "\x00"
	if _, err := file.WriteString(record); err != nil {
		log.Fatal(err)
	}
}
