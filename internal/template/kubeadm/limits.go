package kubeadm

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/patch"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadmconfig"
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

func atMost(limit, count int, what string, at Origin) error {
	if count > limit {
		return fmt.Errorf("%s: there are too many %s: the limit is %d", at, what, limit)
	}
	return nil
}

// checkLimits refuses input that was quick to read, but would be slow to judge.
func (r *reader) checkLimits() (err error) {
	for _, base := range r.bases {
		if base.HasMoreValuesThan(maxConfigValues) {
			return atMost(maxConfigValues, math.MaxInt, "values in this configuration", base.Origin)
		}
	}
	for i, object := range r.objects {
		err = cmp.Or(err, atMost(maxObjects, i+1, "objects", object.Origin), object.checkLimits())
	}
	return err
}

func (o *Object) checkLimits() (err error) {
	for _, name := range commandLists {
		err = cmp.Or(err, atMost(maxItems, len(o.spec.List(name)), "commands", o.spec.At(name)))
	}
	for _, section := range sections {
		taints := o.spec.Get(section, "nodeRegistration", "taints")
		arguments := o.spec.Get(section, "nodeRegistration", "kubeletExtraArgs")
		words := 0
		for _, argument := range kubeadmconfig.Arguments(arguments) {
			words += 1 + strings.Count(argument.Str("value"), " ")
		}
		err = cmp.Or(err, atMost(maxItems, len(taints.List()), "taints", taints.At()),
			atMost(maxArguments, words, "words in kubeletExtraArgs", arguments.At()))
	}
	files, values := 0, 0
	for _, entry := range o.files {
		if entry.isConfiguration() {
			files++
			// These files are parsed later. Each of their fields has a colon, which is close enough for a limit.
			values += strings.Count(entry.content, ":")
			err = cmp.Or(err, atMost(maxConfigFiles, files, "patches and configuration files", entry.origin),
				atMost(maxConfigValues, values, "fields in the patches and configuration files", entry.origin))
		}
	}
	return err
}

// isConfiguration reports whether a file is a patch or a configuration for kubelet or kube-proxy, and not a script.
func (e fileEntry) isConfiguration() bool {
	isInContent := func(kind string) bool { return strings.Contains(e.content, "kind: "+kind) }
	kinds := []string{"KubeletConfiguration", "CredentialProviderConfig", "KubeProxyConfiguration"}
	isPatch := strings.HasPrefix(path.Base(strings.ReplaceAll(e.path, `\`, "/")), patch.Kubelet)
	return isPatch || slices.ContainsFunc(kinds, isInContent) && !strings.HasPrefix(e.content, "#!")
}
