package kubeletconfig

import (
	"maps"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// legacyDefaults are the defaults that differ without --config. They leave kubelet's API open to all.
func legacyDefaults() Config {
	return Config{
		"authentication.anonymous.enabled": {Value: true, Legacy: true},
		"authentication.webhook.enabled":   {Value: false, Legacy: true},
		"authorization.mode":               {Value: "AlwaysAllow", Legacy: true},
		"readOnlyPort":                     {Value: 10255, Legacy: true},
	}
}

func (c Config) setDefault(path string, value any) {
	if _, isSet := c[path]; !isSet {
		c[path] = Setting{Value: value, Default: true}
	}
}

// applyDefaults does what kubelet does to a file that it has read. It writes down only those defaults that depend on
// the release or on another field.
func (c Config) applyDefaults(minor int) {
	maps.DeleteFunc(c, func(path string, setting Setting) bool {
		field := fieldAt(path)
		hasDefault := !field.ZeroCounts && !isZero(field.Default)
		return hasDefault && isZero(canonical(scalarText(setting.Value), field.Type))
	})
	for _, field := range tables.Fields().In(minor) {
		if field.Type != tables.Pairs && field.Default != fieldAt(field.Name).Default {
			c.setDefault(field.Name, field.Default)
		}
	}
	if limit, isSet := c["podPidsLimit"]; isSet && strings.HasPrefix(c.Text("podPidsLimit"), "-") {
		limit.Value = -1
		c["podPidsLimit"] = limit
	}
	if _, isSet := c["nodeStatusUpdateFrequency"]; isSet {
		c.setDefault("nodeStatusReportFrequency", c.Text("nodeStatusUpdateFrequency"))
	}
	if pulls, _ := strconv.Atoi(c.Meaning("maxParallelImagePulls")); pulls > 1 {
		c.setDefault("serializeImagePulls", false)
	}
}

// applyGatedDefaults adds the defaults that exist only while a gate is on.
func (c Config) applyGatedDefaults(gates Config, minor int) {
	if gates.Gate("KubeletCrashLoopBackOffMax", minor) {
		c.setDefault("crashLoopBackOff.maxContainerRestartPeriod", "5m0s")
	}
	if gates.Gate("KubeletEnsureSecretPulledImages", minor) {
		const policy = "imagePullCredentialsVerificationPolicy"
		if c.Text(policy) == "" {
			c[policy] = Setting{Value: "NeverVerifyPreloadedImages", Default: true}
		}
	}
}

// addEvictionDefaults adds the default thresholds if the file sets none, or asks for them to be merged.
func (c Config) addEvictionDefaults(minor int, windows bool) {
	_, isEmpty := c["evictionHard"]
	_, canMerge := tables.Fields().Find("mergeDefaultEvictionSettings", minor)
	merges := canMerge && c.Meaning("mergeDefaultEvictionSettings") == "true"
	if (isEmpty || len(c.Keys("evictionHard")) > 0) && !merges {
		return
	}
	field, _ := tables.Fields().Find("evictionHard", minor)
	if windows {
		field.Default = "memory.available=500Mi,nodefs.available=10%,imagefs.available=15%"
	}
	for pair := range strings.SplitSeq(field.Default, ",") {
		signal, threshold, _ := strings.Cut(pair, "=")
		c.setDefault("evictionHard."+signal, threshold)
	}
}

// kubeadmDefault is the config.yaml of a cluster that configures nothing, without the fields that kubeadm leaves at
// zero. It has been the same in all the releases of the tables.
const kubeadmDefault = header + `authentication:
  anonymous: {enabled: false}
  webhook: {enabled: true}
  x509: {clientCAFile: /etc/kubernetes/pki/ca.crt}
authorization: {mode: Webhook}
cgroupDriver: systemd
clusterDNS: [10.96.0.10]
clusterDomain: cluster.local
healthzBindAddress: 127.0.0.1
healthzPort: 10248
rotateCertificates: true
staticPodPath: /etc/kubernetes/manifests
`
