package check

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// credentialProviders finds what kubelet would stop at when it registers the image credential providers. Their
// arguments and environment may hold secrets, so no finding quotes those.
func credentialProviders(p *pass) {
	config := p.fileOfFlag("image-credential-provider-config")
	folder := p.fileOfFlag("image-credential-provider-bin-dir")
	for _, pair := range [][2]namedFile{{config, folder}, {folder, config}} {
		file, other := pair[0], pair[1]
		if file.path == "" && other.path != "" {
			p.stops(finding.ProviderMissing.At(other.at,
				"%s is given without %s, and kubelet stops unless it has both.", other.setting, file.setting).
				Lacking(file.subject).Fixf("Give both flags, or neither."))
		}
		p.requireFile(finding.ProviderMissing, file)
	}
	if !p.files.IsAbs(config.path) {
		return
	}
	seen := map[string]bool{}
	for _, provider := range readProviders(p, config.path) {
		name := provider.Str("name")
		for _, fault := range faultsOfProvider(provider, seen[name]) {
			p.refusesProviders(provider.Origin, "%q %s", name, fault)
		}
		seen[name] = true
		unknownProviderFields(p, provider)
		for _, need := range tokenNeeds(p, provider) {
			p.stops(finding.ProviderInvalid.At(provider.Origin,
				"kubelet refuses the credential provider %s, because its tokenAttributes need %s.", name, need).
				Fixf("Correct the CredentialProviderConfig."))
		}
		if program := missingProvider(p.Target, folder.path, name); program != "" {
			p.stops(finding.ProviderMissing.At(provider.Origin,
				"The credential provider %s has no executable program at %s, and kubelet stops without it.", name, program).
				Lacking(finding.File(program)).Fixf("Install the program there, or remove the provider."))
		}
	}
}

func (p *pass) refusesProviders(at pos.Origin, format string, args ...any) {
	p.stops(finding.ProviderInvalid.
		At(at, "kubelet refuses its credential providers, because %v.", finding.Textf(format, args...)).
		Fixf("Correct the CredentialProviderConfig."))
}

// readProviders returns the providers of a file or of a folder of files, and reports the faults of the files.
func readProviders(p *pass, config string) (providers []*yamltree.Node) {
	info, err := p.files.Stat(config)
	names := []string{p.files.Path(config)}
	if err == nil && info.Mode.IsDir() {
		if p.minor != 0 && p.minor < 34 {
			p.refusesProviders(pos.Origin{File: config}, "it reads a folder of them only from 1.34")
			return nil
		}
		names, err = providerFilesIn(p.files, config)
	}
	isSound := err == nil
	for _, name := range names {
		content, err := p.files.ReadFile(name)
		if err != nil {
			isSound = false
			continue
		}
		documents, err := yamltree.Parse(string(content), yamltree.InFile(name))
		document := yamltree.FirstOf(documents...)
		if fault := faultOfProviderFile(document, err, p.minor); fault != "" {
			p.refusesProviders(pos.Origin{File: name}, "the file %s", fault)
			isSound = false
		}
		providers = append(providers, document.List("providers")...)
	}
	if isSound && len(providers) == 0 {
		p.refusesProviders(pos.Origin{File: config}, "there is not one provider")
	}
	return providers
}

func providerFilesIn(files *tree.Tree, dir string) (names []string, err error) {
	entries, err := files.ReadDir(dir)
	for _, entry := range entries {
		if !entry.Type.IsDir() && slices.Contains([]string{".json", ".yaml", ".yml"}, path.Ext(entry.Name)) {
			names = append(names, files.Path(dir, entry.Name))
		}
	}
	return names, err
}

// strictProvidersMinor is the first release that refuses a repeated or misspelt field.
const strictProvidersMinor = 32

func faultOfProviderFile(document *yamltree.Node, parseError error, minor int) string {
	key, repeated := document.FirstRepeated()
	switch {
	case document == nil && parseError != nil:
		return "does not parse: " + parseError.Error()
	case repeated != nil && minor >= strictProvidersMinor:
		return "repeats the key " + key
	case document.Str("kind") != "CredentialProviderConfig" || !hasVersionOf(document, "kubelet.config.k8s.io"):
		return "needs kind: CredentialProviderConfig and apiVersion: kubelet.config.k8s.io/v1"
	}
	return ""
}

func hasVersionOf(object *yamltree.Node, group string) bool {
	return slices.Contains([]string{group + "/v1", group + "/v1beta1", group + "/v1alpha1"}, object.Str("apiVersion"))
}

const providerGroup = "credentialprovider.kubelet.k8s.io"

func faultsOfProvider(provider *yamltree.Node, isRepeated bool) (faults reasons) {
	const mistyped = " to be a list, with numbers and true or false in quotes"
	name := provider.Str("name")
	images := provider.List("matchImages")
	duration, err := time.ParseDuration(provider.Str("defaultCacheDuration"))
	faults.addIf(slices.Contains([]string{"", ".", ".."}, name) || strings.ContainsAny(name, "/ "),
		"is not a file name without spaces")
	faults.addIf(isRepeated, "is listed twice")
	faults.addIf(!hasVersionOf(provider, providerGroup), "needs apiVersion: "+providerGroup+"/v1")
	faults.addIf(len(images) == 0, "has no matchImages")
	faults.addIf(slices.ContainsFunc(images, hasBadPort), "has a port in matchImages that is not a number")
	faults.addIf(!isListOf(provider.Get("args").Plain(), isText), "needs args"+mistyped)
	faults.addIf(!isListOf(provider.Get("env").Plain(), isVariable), "needs env"+mistyped)
	faults.addIf(err != nil || duration < 0 || !isText(provider.Get("defaultCacheDuration").Plain()),
		"needs a defaultCacheDuration such as 10m")
	return faults
}

func isListOf(value any, isItem func(any) bool) bool {
	items, isList := value.([]any)
	return value == nil || isList && !slices.ContainsFunc(items, func(item any) bool { return !isItem(item) })
}

func isText(value any) bool {
	_, isString := value.(string)
	return isString || value == nil
}

func isVariable(value any) bool {
	variable, isMapping := value.(map[string]any)
	return value == nil || isMapping && isText(variable["name"]) && isText(variable["value"])
}

// hasBadPort reports whether a pattern of images has something like registry:*, which is not a URL.
func hasBadPort(pattern *yamltree.Node) bool {
	host, _, _ := strings.Cut(pattern.Text, "/")
	colon := strings.LastIndex(host, ":")
	return colon > strings.LastIndex(host, "]") && strings.Trim(host[colon+1:], "0123456789") != ""
}

func unknownProviderFields(p *pass, provider *yamltree.Node) {
	known := []string{"name", "apiVersion", "matchImages", "defaultCacheDuration", "args", "env"}
	if p.minor >= 33 {
		known = append(known, "tokenAttributes")
	}
	if unknown := otherKeys(provider, known); len(unknown) > 0 && p.minor >= strictProvidersMinor {
		// A release that we have not run may have added the field.
		p.stops(finding.ProviderInvalid.At(provider.Origin,
			"The credential provider %s has %s, and kubelet stops at a field that it does not know.",
			provider.Str("name"), strings.Join(unknown, ", ")).
			CertainIf(p.minor <= tables.NewestReal).Fixf("Keep to %s.", strings.Join(known, ", ")))
	}
}

func otherKeys(object *yamltree.Node, known []string) []string {
	keys := slices.Sorted(slices.Values(object.Keys()))
	return slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(known, key) })
}

// tokenNeeds judges how a credential provider asks for a service account's token, which it can from 1.33.
func tokenNeeds(p *pass, provider *yamltree.Node) (needs reasons) {
	const gate = "KubeletServiceAccountTokenForCredentialProviders"
	const requiredKeys, optionalKeys = "requiredServiceAccountAnnotationKeys", "optionalServiceAccountAnnotationKeys"
	attributes := provider.Get("tokenAttributes")
	if attributes.Is(yamltree.Null) || p.minor < 33 {
		return nil
	}
	known := []string{"serviceAccountTokenAudience", "requireServiceAccount", requiredKeys, optionalKeys}
	if cacheType := attributes.Str("cacheType"); p.minor >= 34 {
		known = append(known, "cacheType")
		needs.addIf(cacheType != "Token" && cacheType != "ServiceAccount", "a cacheType of Token or ServiceAccount")
	}
	requiresAccount := attributes.Get("requireServiceAccount").Plain()
	needs.addIf(attributes.Str("serviceAccountTokenAudience") == "", "a serviceAccountTokenAudience")
	needs.addIf(requiresAccount == nil, "requireServiceAccount")
	needs.addIf(len(attributes.List(requiredKeys)) > 0 && requiresAccount == false,
		"requireServiceAccount: true beside "+requiredKeys)
	needs.addIf(provider.Str("apiVersion") != providerGroup+"/v1", "apiVersion: "+providerGroup+"/v1")
	for _, field := range otherKeys(attributes, known) {
		needs.addIf(p.minor <= tables.NewestReal, "to do without "+field+", which this release does not know")
	}
	_, hasGate := tables.FeatureGates().Find(gate, p.minor)
	// Before a join, the cluster's configuration may yet turn the gate on.
	needs.addIf(hasGate && !p.config.Gate(gate, p.minor) && !p.AwaitsConfig, "the feature gate "+gate)
	return needs
}

// missingProvider returns the program that kubelet would look for in vain, or "". It searches as Go's exec.LookPath
// does, which is what kubelet calls.
func missingProvider(t *target.Target, dir, name string) string {
	if !t.Files.IsAbs(dir) || !t.Files.Exists(dir) || name == "" {
		return ""
	}
	program := t.Files.Path(dir, name)
	candidates := []string{program}
	if !t.OS.UsesExecve {
		candidates = []string{program + ".exe", program + ".com", program + ".bat", program + ".cmd"}
		if path.Ext(name) != "" {
			candidates = slices.Insert(candidates, 0, program)
		}
	}
	for _, candidate := range candidates {
		_, err := t.Files.Stat(candidate)
		if t.Files.IsExecutable(candidate) || err != nil && !tree.IsAbsent(err) {
			return ""
		}
	}
	return candidates[0]
}
