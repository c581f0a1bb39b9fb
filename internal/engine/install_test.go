package engine

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

var openRC = testkit.Tree{"/sbin/openrc": "#!", "/etc/init.d/containerd": "#!"}

func TestInstallRepairsEveryCaseAndRemoveRestoresIt(t *testing.T) {
	everything := options{"extra_args": "--registry-qps=7", "environment": "A=b", "kubelet_config": "podsPerCore: 3"}
	for _, c := range testkit.UnitCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			for _, values := range []options{nil, everything} {
				i := linuxImage(t, c.Files, testkit.Tree{"/bin/sh": "#!"})
				original := i.snapshot()
				planned := i.run(spec.Install, values, true)
				require.Equal(t, original, i.snapshot())

				result := i.install(values)
				assert.Equal(t, planned.Changes, result.Changes)
				assert.Subset(t, result.Argv, []string{"--cloud-provider=external", "--kubeconfig=/etc/kubernetes/kubelet.conf"})
				assert.Equal(t, values != nil, flags.Meaning(result.Argv).Has("registry-qps"))
				installed := i.snapshot()
				for name := range c.Files {
					if name != extraFile && c.Name != "unit-masked" && name != "/etc/sysconfig/kubelet" {
						assert.Equal(t, original[name], installed[name], "others' %s is not edited", name)
					}
				}
				assert.False(t, i.install(values).Changed)
				require.Equal(t, installed, i.snapshot())

				i.succeed(spec.Remove, nil)
				require.Equal(t, original, i.snapshot())
			}
		})
	}
}

func TestIdempotenceIsByMeaning(t *testing.T) {
	for _, i := range []image{linuxImage(t), linuxImage(t, openRC), windowsImage(t, nil)} {
		changes := func(args string) bool { return i.install(options{"extra_args": args}).Changed }
		assert.True(t, changes("--register-node --max-pods=5 --v=1 --v=2"))
		assert.False(t, changes("--v=1 --v=2 --max_pods=5 --register-node=true"))
		assert.True(t, changes("--v=2 --v=1 --max_pods=5 --register-node=true"))
		assert.True(t, changes(""))
		assert.False(t, flags.Meaning(i.verify(nil).Argv).Has("v"))
	}
}

func TestAnOptionThatGoesTakesItsFilesWithIt(t *testing.T) {
	i := linuxImage(t)
	i.install(nil)
	plain := i.snapshot()
	i.install(options{"environment": "A=b", "kubelet_config": "maxPods: 5", "start_at_boot": false})
	i.install(nil)
	after := i.snapshot()
	delete(plain, "/var/lib/kubeletsvc/ledger.json")
	delete(after, "/var/lib/kubeletsvc/ledger.json")
	assert.Equal(t, plain, after)
}

func TestOnlyOurExtraArgsAreEverChanged(t *testing.T) {
	const file = "/etc/sysconfig/kubelet"
	i := linuxImage(t, testkit.Tree{file: "PROXY=hunter2\nKUBELET_EXTRA_ARGS=\"--v=2\"\n"})
	result := i.install(options{"extra_args": "--v=2 --max-pods=5"})
	assert.Equal(t, "PROXY=hunter2\nKUBELET_EXTRA_ARGS=--v=2 --max-pods=5\n", i.snapshot()[file])
	assert.NotContains(t, string(result.Render("json", false)), "hunter2")

	i.write(file, "PROXY=hunter2\nKUBELET_EXTRA_ARGS=--v=2 --max-pods=5 --port=1\n")
	i.install(options{"extra_args": "--max-pods=6"})
	assert.Equal(t, "PROXY=hunter2\nKUBELET_EXTRA_ARGS=--v=2 --max-pods=6 --port=1\n", i.snapshot()[file])
	i.succeed(spec.Remove, nil)
	assert.Equal(t, "PROXY=hunter2\nKUBELET_EXTRA_ARGS=--v=2 --port=1\n", i.snapshot()[file])
}

func TestLaterEditsToKubeadmsDropInSurvive(t *testing.T) {
	const kubeadmDropIn = "/etc/systemd/system/kubelet.service.d/10-kubeadm.conf"
	i := linuxImage(t, testkit.Tree{"/var/lib/kubelet/conf.d/10.conf": configHeader + "port: 1"})
	i.install(nil)
	edited := i.snapshot()[kubeadmDropIn] +
		`Environment="KUBELET_CONFIG_ARGS=--config=/var/lib/kubelet/config.yaml --config-dir /var/lib/kubelet/conf.d"` + "\n"
	i.write(kubeadmDropIn, edited)
	assert.False(t, i.install(nil).Changed)

	i.install(options{"kubelet_config": "maxPods: 5"})
	assert.Equal(t, edited, i.snapshot()[kubeadmDropIn])
	assert.Contains(t, i.snapshot()["/var/lib/kubelet/conf.d/50-kubeletsvc.conf"], "maxPods: 5",
		"kubelet reads only one --config-dir")
}

func TestEditedFilesOutliveAnOptionAndARemoval(t *testing.T) {
	const kubeadmDropIn = "/etc/systemd/system/kubelet.service.d/10-kubeadm.conf"
	i := linuxImage(t, testkit.Tree{unitFile: testkit.Link("/dev/null")})
	i.install(options{"kubelet_config": "maxPods: 5"})
	i.write(kubeadmDropIn, i.snapshot()[kubeadmDropIn]+"# mine\n")
	assert.False(t, flags.Meaning(i.install(nil).Argv).Has("config-dir"))

	i.write(unitFile, wiredUnit)
	each(t, i.succeed(spec.Remove, nil), finding.FileKept.Code)
	assert.Equal(t, wiredUnit, i.snapshot()[unitFile])
	assert.Contains(t, i.snapshot()[kubeadmDropIn], "# mine")
}

func TestRecoveryDiscardsASavedFileOnlyForANewerOne(t *testing.T) {
	for found, want := range map[string]string{"": "original", "# kubeletsvc-canary": "original", "newer": "newer"} {
		i := linuxImage(t, testkit.Tree{
			"/x":                   found,
			"/.x.kubeletsvc-saved": "original",
			"/var/lib/kubeletsvc/journal.json": `{"version":1,"undo":[
				{"kind":"swapped file","state":{"path":"/x","restore":true,"existed":true}}]}`,
		})
		i.succeed(spec.Remove, nil)
		assert.Equal(t, want, i.snapshot()["/x"])
		assert.NotContains(t, i.snapshot(), "/.x.kubeletsvc-saved")
	}
}

func TestTakeoverListsDroppedFlags(t *testing.T) {
	i := linuxImage(t, testkit.Tree{
		unitFile: "[Service]\nExecStart=/usr/bin/kubelet --config /var/lib/kubelet/config.yaml --max-pods 5 --v=2",
		"/etc/systemd/system/kubelet.service.d/zz.conf": "[Service]\nEnvironmentFile=",
	})
	result := i.install(options{"extra_args": "--v=2"})
	assert.Equal(t, []string{"--max-pods=5"}, result.DroppedFlags)
	each(t, result, finding.FlagsDropped.Code)
}

func TestAFailedVerdictUndoesTheInstall(t *testing.T) {
	i := linuxImage(t, testkit.Tree{flagsFile: "\ufeff" + string(flags.Format("--v=2"))})
	original := i.snapshot()
	result := i.run(spec.Install, nil, false)
	assert.Equal(t, report.NotWired, result.Verdict)
	assert.True(t, result.RolledBack)
	assert.False(t, result.Changed)
	assert.Equal(t, original, i.snapshot())
}

func TestRefusals(t *testing.T) {
	oldKubelet := testkit.Tree{"/usr/bin/kubelet": kubeletOf("v1.29.4")}
	for cause, c := range map[string]struct {
		files   testkit.Tree
		options options
	}{
		"install kubelet first":       {testkit.Tree{"/usr/bin/kubelet": ""}, nil},
		"does not have openrc":        {nil, options{"service_manager": "openrc"}},
		"does not have systemd":       {openRC, options{"service_manager": "systemd"}},
		"kubelet 1.30 or newer":       {oldKubelet, options{"kubelet_config": "maxPods: 5"}},
		"does not look for units in":  {nil, options{"unit_directory": "/opt"}},
		"not an absolute path on":     {nil, options{"install_path": `C:\k`}},
		"no drop-in can repair":       {testkit.Tree{unitFile: "[Service\n"}, nil},
		"without a byte-order mark":   {testkit.Tree{extraFile: "\ufeffKUBELET_EXTRA_ARGS=--v=2"}, nil},
		"is from a newer kubeletsvc":  {testkit.Tree{"/var/lib/kubeletsvc/ledger.json": `{"version": 2}`}, nil},
		"journal.json is damaged":     {testkit.Tree{"/var/lib/kubeletsvc/journal.json": `{"vers`}, nil},
		"expected_config: /gone.yaml": {nil, options{"expected_config": "/gone.yaml"}},
	} {
		i := linuxImage(t, c.files)
		original := i.snapshot()
		assert.Contains(t, i.run(spec.Install, c.options, false).Error, cause)
		assert.Equal(t, original, i.snapshot(), cause)
	}
}

func TestKubeletConfigWarnings(t *testing.T) {
	result := linuxImage(t).install(options{
		"kubelet_config": "{address: 10.0.0.5, maxPod: 5, port: 1}",
		"extra_args":     "--port=2",
	})
	each(t, result, finding.ConfigNodeSpecific.Code)
	assert.Contains(t, each(t, result, finding.ConfigUnknownField.Code).Fix, "maxPods")
	assert.Contains(t, each(t, result, finding.ConfigShadowed.Code).Message, "--port=2")
}

func TestEnvironmentValuesStayOutOfResults(t *testing.T) {
	for _, i := range []image{linuxImage(t), linuxImage(t, openRC), windowsImage(t, nil)} {
		installed := i.install(options{"environment": "P=hunter1"})
		updated := i.install(options{"environment": "P=hunter2"})
		removed := i.succeed(spec.Remove, nil)
		for _, result := range []report.Result{installed, updated, removed} {
			assert.True(t, result.Changed)
			assert.NotContains(t, string(result.Render("json", false)), "hunter")
		}
	}
}

// These are format version 1, as released. They must open in every later release.
func TestReleasedFormatsOpen(t *testing.T) {
	const state = "/var/lib/kubeletsvc/"
	i := linuxImage(t, testkit.Tree{
		"/half-done": "x",
		extraFile:    "KUBELET_EXTRA_ARGS=--v=2 --port=1\n",
		state + "journal.json": `{"version":1,"undo":[
			{"kind":"file","state":{"path":"/half-done","absent":true}},
			{"kind":"swapped file","state":{"path":"/x","restore":true}}]}`,
		state + "ledger.json": `{"version":1,"service_manager":"systemd","entries":[
			{"original":{"kind":"file","state":{"path":"` + unitFile + `","content":"dGhlaXJz","mode":420}},"digest":""}]}`,
		state + "extra-args.json": `{"version":1,"file":"` + extraFile + `","args":["--v=2"],
			"original_line":"","created_file":true}`,
	})
	each(t, i.succeed(spec.Remove, nil), finding.RunInterrupted.Code)
	assert.Subset(t, i.snapshot(), map[string]string{unitFile: "theirs", extraFile: "KUBELET_EXTRA_ARGS=--port=1\n"})
	assert.NotContains(t, i.snapshot(), "/half-done")

	i = linuxImage(t, openRC)
	i.install(nil)
	i.write("/etc/kubeletsvc/launcher.json", `{"version":1,"kubelet":"/usr/bin/kubelet","default_args":["--v=1"],
		"flags_file":"`+flagsFile+`","extra_args":["--port=1"],"environment":{"A":"b"},
		"log":{"path":"/l","max_bytes":1,"max_files":1}}`)
	assert.Equal(t, []string{"--v=1", "--port=1"}, i.succeed(spec.Verify, nil).Argv)
}

func TestNoStoredCopyIsMoreReadableThanItsSource(t *testing.T) {
	const word = "--manifest-url-header=Authorization:hunter2"
	for name, files := range map[string]testkit.Tree{
		extraFile: {extraFile: "KUBELET_EXTRA_ARGS=" + word + "\n"},
		unitFile:  {unitFile: "[Service]\nExecStart=/usr/bin/kubelet " + word + " $KUBELET_KUBEADM_ARGS\n"},
		dropIn:    {unitFile: wiredUnit, dropIn: "[Service]\nEnvironment=KUBELET_EXTRA_ARGS=" + word + "\n"},
	} {
		i := linuxImage(t, files)
		require.NoError(t, os.Chmod(i.Root+name, 0o600))
		i.install(options{"extra_args": "--v=2"})
		copies := 0
		for path, content := range i.snapshot() {
			if strings.Contains(content, "hunter2") {
				copies++
				assert.Equal(t, fs.FileMode(0o600), must(os.Stat(i.Root+path)).Mode(), path)
			}
		}
		assert.Greater(t, copies, 1, name)
	}
}

func TestAnInstallMakesAnOlderRecordPrivate(t *testing.T) {
	i := linuxImage(t)
	record := i.Root + "/var/lib/kubeletsvc/extra-args.json"
	i.install(options{"extra_args": "--v=2"})
	require.NoError(t, os.Chmod(record, 0o644))
	assert.False(t, i.install(options{"extra_args": "--v=2"}).Changed)
	assert.Equal(t, fs.FileMode(0o600), must(os.Stat(record)).Mode())
}

func TestAJoinedNodeKeepsItsIdentity(t *testing.T) {
	const own = "--node-ip=192.0.2.7 --hostname-override=n7"
	ownUnit := testkit.Tree{unitFile: "[Service]\nExecStart=/usr/bin/kubelet --max-pods=5 " + own + "\n"}
	joined := testkit.Tree{target.Kubeconfig: "", flagsFile: "KUBELET_KUBEADM_ARGS=\n", target.ConfigFile: configHeader}

	node := linuxImage(t, ownUnit, joined)
	before := node.snapshot()
	assert.Contains(t, node.run(spec.Install, nil, false).Error, "would lose the --node-ip, --hostname-override")
	assert.Equal(t, before, node.snapshot())
	assert.Empty(t, node.run(spec.Install, options{"extra_args": own}, true).Error)

	// These flags were dropped from the image, so the node never had them.
	image := linuxImage(t, ownUnit)
	image.install(nil)
	joined.Write(t, image.Root)
	assert.Empty(t, image.run(spec.Install, options{"extra_args": "--v=2"}, true).Error)
}
