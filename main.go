// Command packer-plugin-kubelet serves the kubelet and kubelet-verify provisioners, and the
// kubelet-verify post-processor.
package main

import (
	"fmt"
	"os"

	"github.com/hashicorp/packer-plugin-sdk/plugin"
	sdkversion "github.com/hashicorp/packer-plugin-sdk/version"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/isolate"
	"github.com/kubeletsvc/packer-plugin-kubelet/provisioner"
)

func main() {
	isolate.ServeIfReader()
	plugins := plugin.NewSet()
	plugins.RegisterProvisioner(plugin.DEFAULT_NAME, provisioner.NewInstall())
	plugins.RegisterProvisioner("verify", provisioner.NewVerify())
	plugins.RegisterPostProcessor("verify", new(provisioner.PostProcessor))
	plugins.SetVersion(sdkversion.NewPluginVersion(version.Number, "", ""))
	if err := plugins.Run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
