package buildertests

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/startcase"
)

// stoppedAtLock is what kubelet says when it has validated everything and meets the flags of stopAtLock.
const stoppedAtLock = "cannot exit on lock file contention"

// stopAtLock makes kubelet print its effective configuration, and exit before it has a client or a runtime.
var stopAtLock = []string{
	"--v=5", "--tls-cert-file=/no", "--tls-private-key-file=/no", "--client-ca-file=",
	"--exit-on-lock-contention", "--lock-file=",
}

// stage writes a case's files, and returns its arguments with their real folder in them.
func stage(t *testing.T, c startcase.Case) (dir string, args []string) {
	dir = lab.PublicDir(t)
	for name, content := range c.Files {
		lab.Put(t, filepath.Join(dir, name), content)
	}
	for _, arg := range c.Args {
		args = append(args, strings.ReplaceAll(arg, startcase.Dir, dir))
	}
	return dir, args
}

// realAnswer returns what the real kubelet prints for a case. The answers are kept in the folder KUBELETSVC_ANSWERS
// if that is set, so that work on the rules need not wait for them again.
func realAnswer(t *testing.T, c startcase.Case) string {
	cache := os.Getenv("KUBELETSVC_ANSWERS")
	kept := filepath.Join(cache, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, c.Minor, c.Args, c.Files))))
	if answer, err := os.ReadFile(kept); cache != "" && err == nil {
		return string(answer)
	}
	dir, args := stage(t, c)
	answer := lab.Kubelet(c.Minor).Run(t, append(args, stopAtLock...)...).Stderr
	answer = strings.ReplaceAll(answer, dir, startcase.Dir)
	if cache != "" {
		lab.Put(t, kept, answer)
	}
	return answer
}
