package kubelet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/ask"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
)

// validationLimit is about a hundred times what kubelet needs.
const validationLimit = 20 * time.Second

// Validator has a real kubelet judge its arguments and configuration. The error says why it gave no answer.
type Validator func(ctx context.Context, program string, sources kubeletconfig.Sources) (ask.Answer, error)

// Validate is the Validator for this machine. Package ask makes kubelet stop before it
// touches anything. It reads copies of its files from a folder that is removed afterwards.
func Validate(ctx context.Context, program string, sources kubeletconfig.Sources) (ask.Answer, error) {
	dir, err := os.MkdirTemp(scratchParent(), "kubeletsvc-ask-")
	if err != nil {
		return ask.Answer{}, fmt.Errorf("there is no room for a copy of its configuration (%w)", err)
	}
	defer os.RemoveAll(dir)
	question, err := ask.Prepare(sources, dir)
	if err != nil {
		return ask.Answer{}, err
	}
	for _, file := range question.Files {
		if err := os.MkdirAll(filepath.Dir(file.Path), 0o700); err != nil {
			return ask.Answer{}, err
		}
		if err := os.WriteFile(file.Path, file.Content, 0o600); err != nil {
			return ask.Answer{}, err
		}
	}

	ctx, cancel := context.WithTimeout(ctx, validationLimit)
	defer cancel()
	process.Announce(ctx, program, "(to validate its start)")
	output, err := runConfined(dir, func() *exec.Cmd {
		cmd := exec.CommandContext(ctx, program, question.Args...)
		cmd.Env = question.Env
		cmd.Dir = dir
		cmd.WaitDelay = time.Second
		return cmd
	})
	var exit *exec.ExitError
	if !errors.As(err, &exit) {
		return ask.Answer{}, errors.New("it did not stop with an answer")
	}
	answer := question.Read(string(output), exit.ExitCode())
	// A kubelet that may not read a file here could still read it as a service.
	if answer.Verdict == ask.NoAnswer || strings.Contains(answer.Complaint, "permission denied") {
		return ask.Answer{}, errors.New("its answer was not one that we know")
	}
	return answer, nil
}
