// Command tables writes the tables of kubelet's flags, fields and feature gates. It reads real kubelets, the module
// k8s.io/kubelet and facts.yaml. Run it as root on Linux, through "go generate ./internal/kubelet/tables".
// "go generate ./internal/template/kubeadmconfig" has it write the table for the control plane.
package main

import (
	"cmp"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
)

// release is what one minor release of kubelet accepts.
type release struct {
	minor  int
	flags  map[string]flag
	fields map[string]field
	gates  map[string]gate
	// ciphers holds the names of the TLS cipher suites.
	ciphers map[string]struct{}
}

func main() {
	controlPlane := len(os.Args) == 3 && os.Args[1] == "control-plane"
	if len(os.Args) != 2 && !controlPlane {
		log.Fatal("usage: tables [control-plane] OUTPUT_FILE")
	}
	run := generate
	if controlPlane {
		run = generateControlPlane
	}
	if err := run(os.Args[len(os.Args)-1]); err != nil {
		log.Fatal(err)
	}
}

func generate(output string) error {
	known, err := readFacts()
	if err != nil {
		return err
	}
	var releases []release
	var previous release
	for _, source := range known.Releases {
		log.Printf("reading 1.%d", source.Minor)
		current, err := readRelease(source, previous, known)
		if err != nil {
			return fmt.Errorf("1.%d: %w", source.Minor, err)
		}
		releases = append(releases, current)
		previous = current
	}
	return write(output, releases, known)
}

// readRelease asks the real kubelet where there is one. Otherwise it applies the facts to the previous release.
func readRelease(source releaseFacts, previous release, known facts) (release, error) {
	fields, err := readFields(source.Module)
	if err != nil {
		return release{}, err
	}
	current := release{minor: source.Minor, fields: fields}
	if source.Real {
		err = current.askKubelet(previous, known)
	} else {
		current.inherit(previous)
	}
	if err != nil {
		return release{}, err
	}
	return current, current.apply(source)
}

func labFolder() string {
	cache := cmp.Or(os.Getenv("KUBELETSVC_CACHE"), filepath.Join(os.Getenv("HOME"), ".cache", "kubeletsvc"))
	return filepath.Join(cache, "lab")
}

func (r *release) askKubelet(previous release, known facts) error {
	program := kubelet(filepath.Join(labFolder(), "kubelets", fmt.Sprintf("1.%d", r.minor)))
	help, err := program.run("--help")
	if err != nil {
		return err
	}
	startLog, err := program.startLog()
	if err != nil {
		return err
	}
	if r.flags, err = readFlags(help, startLog, known); err != nil {
		return err
	}
	if r.gates, err = readGates(program, help, previous.gates); err != nil {
		return err
	}
	r.ciphers = readCiphers(help)
	return readDefaults(startLog, r.fields)
}

func (r *release) inherit(previous release) {
	r.flags = maps.Clone(previous.flags)
	r.gates = maps.Clone(previous.gates)
	r.ciphers = previous.ciphers
	for path, current := range r.fields {
		current.Default = previous.fields[path].Default
		r.fields[path] = current
	}
}
