// Package ask prepares a run in which the real kubelet validates its arguments and configuration and then exits, and
// reads its answer. The caller writes the files and runs the program.
package ask

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// Question is one run of kubelet that cannot start a node.
type Question struct {
	// Files are to be written first, with their folders. All are inside the temporary folder.
	Files []kubeletconfig.File
	Args  []string
	// Env is the whole environment to run kubelet with.
	Env []string

	// absentCA is the client CA file that kubelet fails to load once all else has passed.
	absentCA string
	// originals maps each of the Files to the path that it is a copy of.
	originals map[string]string
	sources   kubeletconfig.Sources
}

// Prepare returns the question for a kubelet. dir is a new, empty folder that only the caller can write to. Before a
// join, kubeadm's default configuration file is staged. The error says why this kubelet cannot safely be asked.
func Prepare(sources kubeletconfig.Sources, dir string) (Question, error) {
	switch {
	case sources.Windows:
		return Question{}, errors.New("stopping kubelet before it starts is unproved on Windows")
	case sources.Minor < tables.Oldest:
		// Older releases have flags such as --log-file, which write before the stop.
		return Question{}, fmt.Errorf("stopping kubelet before it starts is proved only from 1.%d on", tables.Oldest)
	case !path.IsAbs(dir):
		return Question{}, fmt.Errorf("the temporary folder %q is not an absolute path", dir)
	}
	q := Question{
		Env:       []string{"TMPDIR=" + dir, "HOME=" + dir, "KUBELET_CONFIG_DROPIN_DIR_ALPHA=on"},
		absentCA:  path.Join(dir, "absent", "client-ca"),
		originals: map[string]string{},
		sources:   sources.Staged(),
	}
	for _, flag := range flags.ParseWords(sources.Args) {
		if err := q.addFlag(flag); err != nil {
			return Question{}, err
		}
	}
	q.stageFiles(dir)
	q.Args = append(q.Args,
		"--root-dir="+path.Join(dir, "root"),
		"--cert-dir="+path.Join(dir, "pki"),
		"--volume-plugin-dir="+path.Join(dir, "plugins"),
		// With these two named, kubelet does not generate a key. It does not open them before the stop.
		"--tls-cert-file="+path.Join(dir, "absent", "cert"),
		"--tls-private-key-file="+path.Join(dir, "absent", "key"),
		// This is the first stop. Loading the client CA is the last step of validation.
		"--client-ca-file="+q.absentCA,
		// This is the second stop. The two flags contradict each other, and kubelet has no client or runtime yet.
		"--exit-on-lock-contention=true",
		"--lock-file=",
	)
	return q, nil
}

// addFlag writes every flag as one --name=value argument. So none can take a stop for its value, or end the flags.
func (q *Question) addFlag(flag flags.Flag) error {
	switch {
	case flag.Computed:
		return fmt.Errorf("the argument from %s is worked out at each start", flag.Origin)
	case flag.Name == "" && flag.Value == "--":
	case flag.Name == "":
		return fmt.Errorf("%q is not a flag", flag.Value)
	case flag.OnlyAsks():
		return fmt.Errorf("--%s makes kubelet exit before it validates anything", flag.Name)
	case flag.LacksValue() && len(flag.Args) == 1:
		return fmt.Errorf("--%s has no value", flag.Name)
	default:
		q.Args = append(q.Args, "--"+flag.Name+"="+flag.Value)
	}
	return nil
}

// stageFiles gives kubelet copies, so that it also judges files that exist only in a dry run or a template.
func (q *Question) stageFiles(dir string) {
	stage := func(name string, file kubeletconfig.File) {
		q.Files = append(q.Files, kubeletconfig.File{Path: name, Content: file.Content})
		q.originals[name] = file.Path
	}
	if q.sources.Main != nil {
		stage(path.Join(dir, "config.yaml"), *q.sources.Main)
		q.Args = append(q.Args, "--config="+path.Join(dir, "config.yaml"))
	}
	if flags.Meaning(flags.Texts(q.sources.Args)).Value("config-dir") == "" {
		return
	}
	dropIns := path.Join(dir, "conf.d")
	q.Args = append(q.Args, "--config-dir="+dropIns)
	// kubelet skips this file. It makes the folder exist when there are no drop-ins.
	q.Files = append(q.Files, kubeletconfig.File{Path: path.Join(dropIns, "keep")})
	for i, file := range q.sources.DropIns {
		stage(path.Join(dropIns, fmt.Sprintf("%06d.conf", i)), file)
	}
}

// withOriginalPaths replaces the paths of the copies in kubelet's words. It also returns the file that they name.
func (q Question) withOriginalPaths(complaint string) (rewritten, file string) {
	for staged, original := range q.originals {
		if strings.Contains(complaint, staged) {
			complaint = strings.ReplaceAll(complaint, staged, original)
			file = original
		}
	}
	return complaint, file
}
