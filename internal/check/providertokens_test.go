package check

import (
	"strings"
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func TestTokenAttributes(t *testing.T) {
	const (
		args  = "--image-credential-provider-bin-dir=/opt --image-credential-provider-config=/p.yaml"
		first = "serviceAccountTokenAudience: x, requireServiceAccount: true"
		gate  = "featureGates: {KubeletServiceAccountTokenForCredentialProviders: true}"
	)
	node := func(version, config, attributes, says string) machineCase {
		content := strings.Replace(soundProviders, "[a]", "[a], tokenAttributes: {"+attributes+"}", 1)
		c := machineCase{name: version + says, version: version, config: config, args: args, joined: true, says: says}
		c.files = testkit.Tree{"/p.yaml": content, "/opt/helper": testkit.Program}
		if says != "" {
			c.want = failsAt(ProviderInvalid, "/p.yaml:4")
		}
		return c
	}
	runMachineCases(t, credentialProviders, []machineCase{
		node("v1.34.3", "", first+", cacheType: Token", ""),
		node("v1.34.3", "", first, "cacheType"),
		node("v1.34.3", "", "requireServiceAccount: true, cacheType: Token", "Audience"),
		node("v1.34.3", "", "serviceAccountTokenAudience: x, cacheType: Token", "requireServiceAccount"),
		node("v1.33.1", gate, first, ""),
		node("v1.33.1", gate, first+", cacheType: Token", "without cacheType"),
		node("v1.33.1", "", first, "feature gate"),
	})
}
