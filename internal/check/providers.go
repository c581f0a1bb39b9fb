package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// credentialProviders finds what kubelet would stop at when it registers the image credential providers.
func credentialProviders(s *start.Start) []finding.Finding {
	p := readProviders(s)
	if p.Config.path == "" && p.Folder.path == "" {
		return nil
	}
	var findings []finding.Finding
	for _, pair := range [][2]namedFile{{p.Config, p.Folder}, {p.Folder, p.Config}} {
		file, other := pair[0], pair[1]
		if file.path == "" {
			found := finding.ProviderMissing.At(other.at,
				"%s is given without %s, and kubelet stops unless it has both.", other.setting, file.setting).
				Lacking(file.subject()).Fixf("Give both flags, or neither.")
			findings = append(findings, found.Stopping().Pending())
		}
		findings = append(findings, missing(s, finding.ProviderMissing, file)...)
	}
	for _, fault := range providerFaults(p, s.Kubelet.Version.Minor()) {
		found := finding.ProviderInvalid.At(fault.Origin,
			"kubelet refuses its credential providers, because %s.", fault.Text).
			Fixf("Correct the CredentialProviderConfig.")
		findings = append(findings, found.Stopping().Pending())
	}
	for _, document := range p.Documents {
		for _, provider := range document.Providers {
			findings = append(findings, unknownProviderFields(s, document.File, provider)...)
			findings = append(findings, tokenAttributes(s, document.File, provider)...)
			if provider.MissingProgram == "" {
				continue
			}
			found := finding.ProviderMissing.At(pos.Origin{File: document.File, Line: provider.Line},
				"The credential provider %s has no executable program at %s, and kubelet stops without it.",
				provider.Name, provider.MissingProgram).
				Lacking(finding.File(provider.MissingProgram)).
				Fixf("Install the program there, or remove the provider.")
			findings = append(findings, found.Stopping().Pending())
		}
	}
	return findings
}

// unknownProviderFields finds the misspelt fields, which kubelet ignored before 1.32.
func unknownProviderFields(s *start.Start, file string, provider credentialProvider) []finding.Finding {
	minor := s.Kubelet.Version.Minor()
	known := []string{"name", "apiVersion", "matchImages", "defaultCacheDuration", "args", "env"}
	if minor >= 33 {
		known = append(known, "tokenAttributes")
	}
	isKnown := func(field string) bool { return slices.Contains(known, field) }
	unknown := slices.DeleteFunc(slices.Clone(provider.Fields), isKnown)
	if minor < 32 || len(unknown) == 0 {
		return nil
	}
	found := finding.ProviderInvalid.At(pos.Origin{File: file, Line: provider.Line},
		"The credential provider %s has %s, and kubelet stops at a field that it does not know.",
		provider.Name, strings.Join(unknown, ", ")).Fixf("Keep to %s.", strings.Join(known, ", ")).Stopping()
	if minor > tables.NewestReal {
		return one(found.Possible()) // This release may have added the field.
	}
	return one(found.Pending())
}

// providerFaults gives each reason for which kubelet would refuse the files, with its place.
func providerFaults(p providerFiles, minor int) []flags.Word {
	whole := pos.Origin{File: p.Config.path}
	if p.ConfigIsFolder && minor != 0 && minor < 34 {
		return flags.Words(whole, "it reads a folder of them only from 1.34")
	}
	var faults []flags.Word
	seen := map[string]bool{}
	for _, document := range p.Documents {
		at := pos.Origin{File: document.File}
		switch {
		case document.Malformed != "":
			faults = append(faults, flags.Words(at, "the file does not parse: "+document.Malformed)...)
		case document.Kind != "CredentialProviderConfig" || !isVersionOf("kubelet.config.k8s.io", document.APIVersion):
			const reason = "the file needs kind: CredentialProviderConfig and apiVersion: kubelet.config.k8s.io/v1"
			faults = append(faults, flags.Words(at, reason)...)
		}
		for _, provider := range document.Providers {
			at.Line = provider.Line
			faults = append(faults, flags.Words(at, faultsOfProvider(provider, seen[provider.Name])...)...)
			seen[provider.Name] = true
		}
	}
	if len(faults) == 0 && len(seen) == 0 && !p.Incomplete {
		return flags.Words(whole, "there is not one provider")
	}
	return faults
}

func faultsOfProvider(provider credentialProvider, isRepeated bool) []string {
	var faults []string
	add := func(fault string) { faults = append(faults, fmt.Sprintf("%q %s", provider.Name, fault)) }
	if slices.Contains([]string{"", ".", ".."}, provider.Name) || strings.ContainsAny(provider.Name, "/ ") {
		add("is not a file name without spaces")
	}
	if isRepeated {
		add("is listed twice")
	}
	if !isVersionOf("credentialprovider.kubelet.k8s.io", provider.APIVersion) {
		add("needs apiVersion: credentialprovider.kubelet.k8s.io/v1")
	}
	if len(provider.MatchImages) == 0 {
		add("has no matchImages")
	}
	if slices.ContainsFunc(provider.MatchImages, hasBadPort) {
		add("has a port in matchImages that is not a number")
	}
	for _, field := range provider.Mistyped {
		add("needs " + field + " to be a list, with numbers and true or false in quotes")
	}
	written, _ := provider.DefaultCacheDuration.(string)
	if duration, err := time.ParseDuration(written); err != nil || duration < 0 {
		add("needs a defaultCacheDuration such as 10m")
	}
	return faults
}

// hasBadPort reports whether a pattern of images has something like registry:*, which is not a URL.
func hasBadPort(pattern string) bool {
	host, _, _ := strings.Cut(pattern, "/")
	colon := strings.LastIndex(host, ":")
	return colon > strings.LastIndex(host, "]") && strings.Trim(host[colon+1:], "0123456789") != ""
}

func isVersionOf(group, apiVersion string) bool {
	return slices.Contains([]string{group + "/v1", group + "/v1beta1", group + "/v1alpha1"}, apiVersion)
}
