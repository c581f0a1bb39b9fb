package join

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// Ignition lives in the initramfs, so it shows only in the distribution's name or in dracut's modules.
var hasIgnition = lazy.Regexp(`(?m)^(ID|ID_LIKE|VARIANT_ID)=.*(flatcar|coreos|rhcos|micro)`)

// bootAgent finds an image in which nothing reads user data of the template's format.
func bootAgent(m *machine) (findings []finding.Finding) {
	m.image.Target.NotCollected.Overlook(func() { findings = m.missingAgent() })
	return findings
}

func (m *machine) missingAgent() []finding.Finding {
	format, at := m.object.Format()
	t := m.image.Target
	missing := func(agent, fix string) []finding.Finding {
		return one(finding.BootAgentMissing.At(at, "The template's format is %s, and the image has no %s to read it.",
			format, agent).Fixf("%s", fix))
	}
	// Only a whole system shows that something is absent.
	if t.Files.IsWindows() {
		isWhole := t.Files.Exists(`\Windows\System32\ntoskrnl.exe`)
		if format == "cloud-config" && isWhole && !t.Files.Exists(`\Program Files\Cloudbase Solutions`) {
			return missing("Cloudbase-Init", "Install it in the image.")
		}
		return nil
	}
	release, err := t.Files.ReadFile("/etc/os-release")
	if err != nil {
		return nil
	}
	readsCloudConfig := slices.ContainsFunc([]string{"/etc/cloud/cloud.cfg", "/kind"}, t.Files.Exists) ||
		t.FindProgram("cloud-init", "/usr/bin", "/usr/local/bin") != ""
	if format == "cloud-config" && readsCloudConfig {
		return nil
	}
	modules, _ := t.Files.Glob("/usr/lib/dracut/modules.d/*ignition")
	readsIgnition := hasIgnition().Match(release) || len(modules) > 0
	switch {
	case format == "ignition" && !readsIgnition:
		return missing("Ignition", "Remove format, or use an image such as Flatcar.")
	case format == "cloud-config" && readsIgnition:
		return missing("cloud-init", "Set format: ignition.")
	case format == "cloud-config":
		return missing("cloud-init", "Install cloud-init in the image.")
	}
	return nil
}
