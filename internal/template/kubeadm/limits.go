package kubeadm

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/patch"
)

// Every object is inspected like a whole image, and every item in it may give a finding. These limits keep that quick.
// They are far above real use.
const (
	maxObjects = 5000
	// maxItems applies to each list of files, commands and taints, and to the image's files in the folder of patches.
	maxItems = 1000
	// maxArguments counts each word of kubeletExtraArgs, because a space splits a value.
	maxArguments    = 300
	maxConfigFiles  = 100
	maxConfigValues = patch.MaxValues
)

func tooMany(origin Origin, what string, limit int) error {
	return fmt.Errorf("%s: there are too many %s: the limit is %d", origin, what, limit)
}

// checkLimits refuses input that was quick to read, but would be slow to judge.
func (r *reader) checkLimits() error {
	if len(r.objects) > maxObjects {
		return tooMany(r.objects[maxObjects].Origin, "objects", maxObjects)
	}
	for _, base := range r.bases {
		if base.HasMoreValuesThan(maxConfigValues) {
			return tooMany(base.Origin, "values in this configuration", maxConfigValues)
		}
	}
	for _, object := range r.objects {
		if err := object.checkLimits(); err != nil {
			return err
		}
	}
	return nil
}

func (o *Object) checkLimits() error {
	for _, name := range commandLists {
		if len(o.spec.List(name)) > maxItems {
			return tooMany(o.spec.At(name), "commands", maxItems)
		}
	}
	for _, role := range []Role{FirstControlPlane, Worker} {
		registration := o.spec.Get(sectionFor(role), "nodeRegistration")
		if len(registration.List("taints")) > maxItems {
			return tooMany(registration.At("taints"), "taints", maxItems)
		}
		if countWords(registration.Get("kubeletExtraArgs")) > maxArguments {
			return tooMany(registration.At("kubeletExtraArgs"), "words in kubeletExtraArgs", maxArguments)
		}
	}
	return o.checkConfigFiles()
}

// countWords counts the words that kubeletExtraArgs gives, whether it is a mapping or a list.
func countWords(arguments *yamltree.Node) int {
	var values []string
	for _, name := range arguments.Keys() {
		values = append(values, arguments.Str(name))
	}
	for _, item := range arguments.List() {
		values = append(values, item.Str("value"))
	}
	return len(values) + strings.Count(strings.Join(values, ""), " ")
}

func (o *Object) checkConfigFiles() error {
	files := 0
	values := 0
	for _, entry := range o.files {
		if !entry.isConfiguration() {
			continue
		}
		files++
		// These files are parsed later. Each of their fields has a colon, which is close enough for a limit.
		values += strings.Count(entry.content, ":")
		if files > maxConfigFiles {
			return tooMany(entry.origin, "patches and configuration files", maxConfigFiles)
		}
		if values > maxConfigValues {
			return tooMany(entry.origin, "fields in the patches and configuration files", maxConfigValues)
		}
	}
	return nil
}

// isConfiguration reports whether a file is a patch or a configuration for kubelet or kube-proxy, and not a script.
func (e fileEntry) isConfiguration() bool {
	isInContent := func(kind string) bool { return strings.Contains(e.content, "kind: "+kind) }
	kinds := []string{"KubeletConfiguration", "CredentialProviderConfig", "KubeProxyConfiguration"}
	isPatch := strings.HasPrefix(path.Base(strings.ReplaceAll(e.path, `\`, "/")), patch.Kubelet)
	return isPatch || slices.ContainsFunc(kinds, isInContent) && !strings.HasPrefix(e.content, "#!")
}
