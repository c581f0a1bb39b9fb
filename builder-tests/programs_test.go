package buildertests

import (
	"crypto/sha256"
	"debug/buildinfo"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestThePluginAndTheCollectionCarryTheAgent(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"linux_amd64", "linux_arm64", "windows_amd64.exe"} {
		t.Run(name, func(t *testing.T) {
			inCollection := lab.Repo("ansible-module/collection/plugins/binaries/kubeletsvc_" + name)
			info, err := buildinfo.ReadFile(inCollection)
			require.NoError(t, err)
			assert.Equal(t, "kubeletsvc-agent", path.Base(info.Path))

			inPlugin := lab.Repo("provisioner/payload/builds/kubeletsvc_" + strings.TrimSuffix(name, ".exe") + ".gz")
			lab.Run(t, "bash", "-c", `gzip -dc "$0" | cmp - "$1"`, inPlugin, inCollection).OK(t)
		})
	}
}

// Whichever program installs the service becomes the launcher, and the other one can verify and replace it.
func TestEitherProgramIsTheLauncherAndTheRecorder(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "openrc")
	const agent = "/lab/kubeletsvc-agent"
	putProgram(t, g, agent, lab.Repo("bin", filepath.Base(agent)))
	run := func(program, command string) report.Result {
		t.Helper()
		return requireWired(t, lab.ParseResult(t, g.Kubeletsvc(t, program, nil, command, "--format=json")), report.Live)
	}
	checksum := func(name string) [sha256.Size]byte { return sha256.Sum256([]byte(lab.Get(t, g.Path(name)))) }

	for _, turn := range []struct{ installer, verifier string }{
		{installer: agent, verifier: lab.Program},
		{installer: lab.Program, verifier: agent},
	} {
		assert.True(t, run(turn.installer, "install").Changed)
		assert.Equal(t, checksum(turn.installer), checksum("/usr/local/bin/kubeletsvc"), turn.installer)
		run(turn.verifier, "verify")
	}
}
