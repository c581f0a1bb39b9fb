package check

import (
	"maps"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// tokenAttributes judges how a credential provider asks for a service account's token, which it can from 1.33.
func tokenAttributes(s *start.Start, file string, provider credentialProvider) []finding.Finding {
	const gate = "KubeletServiceAccountTokenForCredentialProviders"
	minor := s.Kubelet.Version.Minor()
	if provider.TokenAttributes == nil || minor < 33 {
		return nil
	}
	needs := tokenNeeds(provider, minor)
	_, hasGate := tables.FeatureGates().Find(gate, minor)
	// Before a join, the cluster's configuration may yet turn the gate on.
	if hasGate && !s.Config.Effective.Gate(gate, minor) && !s.AwaitsConfig {
		needs = append(needs, "the feature gate "+gate)
	}
	var findings []finding.Finding
	for _, need := range needs {
		fault := finding.ProviderInvalid.At(pos.Origin{File: file, Line: provider.Line},
			"kubelet refuses the credential provider %s, because its tokenAttributes need %s.", provider.Name, need).
			Fixf("Correct the CredentialProviderConfig.")
		findings = append(findings, fault.Stopping().Pending())
	}
	return findings
}

func tokenNeeds(provider credentialProvider, minor int) []string {
	const requiredKeys, optionalKeys = "requiredServiceAccountAnnotationKeys", "optionalServiceAccountAnnotationKeys"
	attributes := provider.TokenAttributes
	known := []string{"serviceAccountTokenAudience", "requireServiceAccount", requiredKeys, optionalKeys}
	var needs []string
	if minor >= 34 {
		known = append(known, "cacheType")
		if cacheType := attributes["cacheType"]; cacheType != "Token" && cacheType != "ServiceAccount" {
			needs = append(needs, "a cacheType of Token or ServiceAccount")
		}
	}
	if audience, _ := attributes["serviceAccountTokenAudience"].(string); audience == "" {
		needs = append(needs, "a serviceAccountTokenAudience")
	}
	if attributes["requireServiceAccount"] == nil {
		needs = append(needs, "requireServiceAccount")
	}
	required, _ := attributes[requiredKeys].([]any)
	if len(required) > 0 && attributes["requireServiceAccount"] == false {
		needs = append(needs, "requireServiceAccount: true beside "+requiredKeys)
	}
	if provider.APIVersion != "credentialprovider.kubelet.k8s.io/v1" {
		needs = append(needs, "apiVersion: credentialprovider.kubelet.k8s.io/v1")
	}
	for _, field := range slices.Sorted(maps.Keys(attributes)) {
		if !slices.Contains(known, field) && minor <= tables.NewestReal {
			needs = append(needs, "to do without "+field+", which this release does not know")
		}
	}
	return needs
}
