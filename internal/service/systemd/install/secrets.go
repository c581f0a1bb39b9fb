package install

import (
	"maps"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/secret"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

// secretFile returns a file for the environment option that only root can read. If the variables were in the unit,
// any user could read them with systemctl show.
func secretFile(environment map[string]string) resource.File {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(environment)) {
		lines = append(lines, unit.QuotedAssignment(name, environment[name]))
	}
	file := textFile(environmentFile, lines...)
	file.Mode = 0o600
	file.Secret = true
	file.Redact = hideValues
	return file
}

// hideValues shows only the names in an environment file.
func hideValues(content []byte) string {
	assignments, _ := unit.ParseEnvironmentFile(string(content), 0)
	shown := "# kubelet's environment\n"
	for _, assignment := range assignments {
		shown += assignment.Name + "=" + secret.Hidden + "\n"
	}
	return shown
}
