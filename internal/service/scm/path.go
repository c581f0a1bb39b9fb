package scm

import (
	"context"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// PathEntry is one folder on the machine's PATH, where kubeadm looks for kubelet.
type PathEntry struct {
	Dir     string
	Present bool
}

func (p PathEntry) Kind() string { return "PATH entry" }
func (p PathEntry) Name() string { return p.Dir }

// matcher returns a test for whether an entry of PATH names our folder.
func (p PathEntry) matcher(t *target.Target) func(entry string) bool {
	return func(entry string) bool { return entry != "" && t.Files.Equal(t.ExpandVariables(entry, nil), p.Dir) }
}

func (p PathEntry) Observe(t *target.Target) (resource.Item, error) {
	variables, err := t.Windows.Values(target.EnvironmentKey)
	entries := strings.Split(variables.Get("Path").Text, ";")
	return PathEntry{Dir: p.Dir, Present: slices.ContainsFunc(entries, p.matcher(t))}, err
}

func (p PathEntry) Apply(_ context.Context, w *target.Writable) error {
	variables, err := w.Windows.Values(target.EnvironmentKey)
	if err != nil {
		return err
	}
	name := variables.Spelling("Path")
	entries := strings.Split(variables[name].Text, ";")
	if slices.ContainsFunc(entries, p.matcher(w.Target)) == p.Present {
		return nil
	}
	if p.Present {
		// The entry goes before a trailing semicolon, so that a removal restores the value exactly.
		at := len(entries)
		if entries[at-1] == "" {
			at--
		}
		entries = slices.Insert(entries, at, p.Dir)
	} else {
		entries = slices.DeleteFunc(entries, p.matcher(w.Target))
	}
	if variables == nil {
		variables = winsys.Values{}
	}
	variables[name] = winsys.Value{Type: winsys.ExpandString, Text: strings.Join(entries, ";")}
	return w.Configure.SetValues(target.EnvironmentKey, variables)
}

func (p PathEntry) Describe() string {
	if !p.Present {
		return ""
	}
	return p.Dir + "\n"
}
