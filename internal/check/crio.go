package check

import (
	"cmp"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

var (
	crioSocketOption = lazy.Regexp(`--listen[= ]+["']?([^\s"']+)`)
	crioDriverOption = lazy.Regexp(`(?:--cgroup-manager[= ]+|CONTAINER_CGROUP_MANAGER=)["']?(\w+)`)
	crioFilesOption  = lazy.Regexp(`\s(--config(?:-dir)?|-[cd])[= ]`)
)

// readCRIO reads crio.conf and then its drop-ins in order. The service's options win over both.
func readCRIO(s *start.Start) runtimeConfig {
	const main = "/etc/crio/crio.conf"
	t := s.Target
	config := runtimeConfig{
		driver:      flags.Word{Text: "systemd", Origin: pos.Origin{File: main}},
		tellsDriver: func() bool { return true }, // CRI-O has done so since before kubelet began to ask.
		driverFix: func(driver string) finding.Text {
			return finding.Textf("Set cgroup_manager = %q under [crio.runtime], and restart CRI-O.", driver)
		},
	}
	if optionOfService(t, "crio", crioFilesOption()).Text != "" {
		return runtimeConfig{}
	}
	for _, name := range t.Glob(main, main+".d/*") {
		content, err := t.Files.ReadFile(name)
		if err != nil {
			return runtimeConfig{}
		}
		file := tomlFile{name: name, lines: settingLines(t, name)}
		if at, err := file.parse(strings.TrimPrefix(string(content), "\ufeff")); err != nil {
			// CRI-O's parser is another than ours, and forgives a little more.
			fault := finding.RuntimeConfigBroken.At(at, "CRI-O may not start, because the file does not parse (%v).", err).
				Possible().Fixf("Correct CRI-O's configuration before it next starts.")
			return runtimeConfig{findings: []finding.Finding{fault}}
		}
		file.override(&config.socket, file.document, "crio", "api", "listen")
		file.override(&config.driver, file.document, "crio", "runtime", "cgroup_manager")
	}
	config.socket = cmp.Or(optionOfService(t, "crio", crioSocketOption()), config.socket)
	config.driver = cmp.Or(optionOfService(t, "crio", crioDriverOption()), config.driver)
	return config
}
