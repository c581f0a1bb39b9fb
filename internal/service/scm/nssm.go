package scm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// maxNSSMParameters is the most characters that fit nssm's buffer for AppParameters, beside their terminator.
const maxNSSMParameters = 16382

// nssmSettings is what nssm reads from the registry at each start, with variables expanded.
type nssmSettings struct {
	application, parameters, directory string
	stdin, stdout, stderr              string
	onExit                             string
	// elsewhere is what parameters would be on a machine of another name.
	elsewhere string
	// environment has nssm's own entries, and variables all that the application gets beside the machine's.
	environment []string
	variables   map[string]string
}

func isNSSM(t *target.Target, program string) bool {
	return strings.HasPrefix(t.Files.Program(program), "nssm")
}

func readNSSM(t *target.Target, variables map[string]string) (nssmSettings, error) {
	values, err := t.Windows.Values(ParametersKey)
	if err != nil {
		return nssmSettings{}, err
	}
	exitActions, err := t.Windows.Values(AppExitKey)
	if err != nil {
		return nssmSettings{}, err
	}
	// nssm sets these before it expands its other values.
	environment := slices.Concat(values.Get("AppEnvironment").List, values.Get("AppEnvironmentExtra").List)
	variables = withVariables(t, variables, environment)
	text := func(name string, variables map[string]string) string {
		value := values.Get(name)
		if value.Type == winsys.ExpandString {
			return t.ExpandVariables(value.Text, variables)
		}
		return value.Text
	}
	path := func(name string) string { return strings.Trim(text(name, variables), `"`) }
	return nssmSettings{
		application: path("Application"),
		parameters:  text("AppParameters", variables),
		elsewhere:   text("AppParameters", onAnotherMachine(variables)),
		directory:   path("AppDirectory"),
		stdin:       path("AppStdin"),
		stdout:      path("AppStdout"),
		stderr:      path("AppStderr"),
		environment: environment,
		variables:   variables,
		onExit:      exitActions[""].Text,
	}, nil
}

// describe records in the definition that nssm runs the service, and with what variables and logs.
func (n nssmSettings) describe(t *target.Target, d *trace.Definition) {
	d.Manager = UnderNSSM
	// Without AppDirectory, nssm uses the application's folder.
	d.Folder = cmp.Or(n.directory, t.Files.Dir(n.application))
	d.Origin = registryValue(ParametersKey, "AppParameters")
	for _, variable := range n.environment {
		if name, _, _ := strings.Cut(variable, "="); name != "" {
			d.Variables = append(d.Variables, name)
		}
	}
	for _, log := range []string{n.stdout, n.stderr} {
		if log != "" {
			d.Logs = append(d.Logs, log)
		}
	}
}

func (n nssmSettings) check(t *target.Target, d *trace.Definition) {
	n.checkDirectory(t, d)
	n.checkDrive(t, d)
	n.checkStreams(t, d)
	if length := windowsLength(n.parameters); length > maxNSSMParameters {
		d.Fail(finding.ServiceBroken.
			At(d.Origin, "AppParameters has %d characters, and nssm reads at most %d.", length, maxNSSMParameters).
			Fixf("Move settings into kubelet's configuration file, or %s.", trace.Reinstall))
	}
	if n.onExit != "" && !strings.EqualFold(n.onExit, "Restart") {
		d.Note(finding.NoRestartPolicy.
			At(pos.Origin{File: `HKLM\` + AppExitKey}, "nssm does not restart kubelet when it exits.").
			Fixf("Run nssm set kubelet AppExit Default Restart."))
	}
}

// checkDirectory fails a working folder that is missing, because nssm hands it to CreateProcess as it is.
func (n nssmSettings) checkDirectory(t *target.Target, d *trace.Definition) {
	at := registryValue(ParametersKey, "AppDirectory")
	switch {
	case n.directory == "" || isFolder(t, n.directory):
	case !t.Files.IsAbs(n.directory) || strings.HasPrefix(n.directory, `\\`) || strings.Contains(n.directory, "%"):
		dependsOn(d, at, fmt.Sprintf("whether nssm finds its working folder %s", n.directory))
	default:
		d.Fail(finding.ServiceBroken.
			At(at, "nssm starts kubelet in %s, but there is no such folder.", n.directory).
			Fixf("Create the folder, or %s.", trace.Reinstall))
	}
}

func (n nssmSettings) checkDrive(t *target.Target, d *trace.Definition) {
	drive := driveOf(d.Folder)
	rootDir := flags.Meaning(flags.Texts(d.Args)).Value("root-dir")
	if drive == "" || strings.EqualFold(drive, t.Files.Drive) || driveOf(rootDir) != "" {
		return
	}
	d.Note(finding.RootDriveMoved.
		At(registryValue(ParametersKey, "AppDirectory"),
			"nssm starts kubelet on drive %s, so kubelet's root folder, "+
				"which has no drive, moves there. Volume mounts still look for it on %s.", drive, t.Files.Drive).
		Fixf(`Run nssm set kubelet AppDirectory %s\, or %s.`, t.Files.Drive, trace.Reinstall))
}

// checkStreams notes a file that nssm cannot open. Whether that ends the start differs between nssm's builds.
func (n nssmSettings) checkStreams(t *target.Target, d *trace.Definition) {
	if t.Files.IsAbs(n.stdin) && !t.Files.Exists(n.stdin) {
		dependsOn(d, registryValue(ParametersKey, "AppStdin"), fmt.Sprintf("what nssm does without its input %s", n.stdin))
	}
	for _, log := range []struct{ setting, path string }{{"AppStdout", n.stdout}, {"AppStderr", n.stderr}} {
		if folder := t.Files.Dir(log.path); t.Files.IsAbs(log.path) && !isFolder(t, folder) {
			dependsOn(d, registryValue(ParametersKey, log.setting), "what nssm does without its log folder "+folder)
		}
	}
}

func isFolder(t *target.Target, path string) bool {
	info, err := t.Files.Stat(path)
	return t.Files.IsAbs(path) && err == nil && info.Mode.IsDir()
}

// driveOf returns a path's drive, such as "D:", or "" if it has none.
func driveOf(path string) string {
	if strings.Index(path, ":") != 1 {
		return ""
	}
	return path[:2]
}
