//go:build faultinject

package faultinject

import (
	"errors"
	"fmt"
	"os"
	"time"
)

var reached int

// Limit shortens a time limit to KUBELETSVC_LIMIT, so that a test need not wait it out.
func Limit(limit time.Duration) time.Duration {
	injected, err := time.ParseDuration(os.Getenv("KUBELETSVC_LIMIT"))
	if err != nil {
		return limit
	}
	return min(limit, injected)
}

// Point fails or kills the process if KUBELETSVC_FAULT is "fail:N" or "kill:N"
// and this is the Nth call.
func Point() error {
	reached++
	switch os.Getenv("KUBELETSVC_FAULT") {
	case fmt.Sprintf("fail:%d", reached):
		fmt.Fprintln(os.Stderr, "injected fault")
		return errors.New("injected fault")
	case fmt.Sprintf("kill:%d", reached):
		fmt.Fprintln(os.Stderr, "injected fault")
		if self, err := os.FindProcess(os.Getpid()); err == nil {
			_ = self.Kill()
		}
		time.Sleep(time.Minute)
	}
	return nil
}
