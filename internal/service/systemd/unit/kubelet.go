package unit

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// The names in kubeadm's layout of the service.
const (
	// KubeletName is the unit's name.
	KubeletName = target.Service + ".service"
	// ExtraArgsVariable holds the arguments that the administrator adds.
	ExtraArgsVariable = "KUBELET_EXTRA_ARGS"
	// FlagsReference is the word by which a command takes kubeadm's flags.
	FlagsReference = "$" + flags.Variable
	// DebianArgsFile and RedHatArgsFile are where the Kubernetes packages look for extra arguments.
	DebianArgsFile = "/etc/default/kubelet"
	RedHatArgsFile = "/etc/sysconfig/kubelet"
)

// ExtraArgsFiles lists both of those files.
var ExtraArgsFiles = []string{DebianArgsFile, RedHatArgsFile}

// Kubelet is the kubelet unit as systemd would have it at a start.
type Kubelet struct {
	*Service
	// Variables is the environment of its commands.
	Variables Environment
	// Main is the ExecStart= that runs kubelet, or else the last one. Only a oneshot service has several.
	Main Command
}

// LoadKubelet reads the unit and its environment files.
func LoadKubelet(t *target.Target) (Kubelet, error) {
	type key struct{}
	shared, err := tree.Reuse(t.Files, key{}, func(files *tree.Tree) (*Service, error) {
		index, err := NewIndex(files)
		if err != nil {
			return nil, err
		}
		return index.Load(KubeletName)
	})
	if err != nil {
		return Kubelet{}, err
	}
	// The unit may have been loaded for another pool. Whatever is read from here on must come from this target.
	k := Kubelet{Service: new(*shared)}
	k.Index = new(*shared.Index)
	k.Index.files = t.Files
	for _, command := range k.Commands {
		k.Main = command
		if t.Files.Program(command.Program) == "kubelet" {
			break
		}
	}
	k.Variables, err = k.LoadEnvironment()
	return k, err
}

// Reads reports whether the unit takes variables from a file, and that file exists.
func (k Kubelet) Reads(name string) bool {
	return slices.ContainsFunc(k.Variables.Files, func(file string) bool { return k.Index.files.Same(file, name) })
}

// Restarts reports whether systemd starts kubelet again after a failure.
func (k Kubelet) Restarts() bool {
	policy := k.Settings["Restart"].Text
	return policy == "always" || policy == "on-failure"
}

// Listed returns the words of several list settings, one list after another.
func (k Kubelet) Listed(keys ...string) []flags.Word {
	var words []flags.Word
	for _, key := range keys {
		words = append(words, k.Lists[key]...)
	}
	return words
}

// programDirs is the fixed search path on which systemd looks for a program that is given by name.
var programDirs = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}

// ProgramPath returns the file that a command runs, or its usual place if there is no such program.
func ProgramPath(t *target.Target, command Command) string {
	if path.IsAbs(command.Program) {
		return command.Program
	}
	for _, dir := range programDirs {
		if candidate := path.Join(dir, command.Program); t.Files.IsExecutable(candidate) {
			return candidate
		}
	}
	return path.Join("/usr/bin", command.Program)
}

// IsTrue reports whether a boolean setting is on.
func IsTrue(setting string) bool {
	value, _ := text.Bool(setting)
	return value
}

// IsOn reports whether a setting has a value other than "no". Many take a boolean or a word, such as "strict".
func IsOn(setting string) bool {
	return !slices.Contains([]string{"", "no", "false", "off"}, strings.ToLower(setting))
}

// ServiceType returns the unit's Type=, which is dbus if it only has a BusName=.
func (k Kubelet) ServiceType() flags.Word {
	if busName := k.Settings["BusName"]; busName.Text != "" && k.Settings["Type"].Text == "" {
		return flags.Word{Text: "dbus", Origin: busName.Origin}
	}
	return k.Settings["Type"]
}

// RuntimeName returns the unit of the container runtime's service, or "" for none.
func RuntimeName(service string) string {
	if service == "" || strings.HasSuffix(service, ".socket") {
		return service
	}
	return strings.TrimSuffix(service, ".service") + ".service"
}

// IsSound reports whether a command runs this kubelet with kubeadm's flags. Such a command can stay, with whatever
// else its author put in it.
func (k Kubelet) IsSound(command Command, kubelet string) bool {
	args := command.Args(k.Variables)
	hasStrayWord := slices.ContainsFunc(flags.Parse(flags.Texts(args)), func(flag flags.Flag) bool {
		return (flag.Name == "" || flag.LacksValue()) && args[flag.Index].Origin == command.Origin
	})
	// These prefixes change how the words become arguments.
	hasOddPrefix := strings.ContainsAny(command.Prefixes, ":|@")
	takesFlags := slices.Contains(flags.Texts(command.Words), FlagsReference)
	return k.Index.files.Same(command.Program, kubelet) && takesFlags && !hasStrayWord && !hasOddPrefix
}

// OverrideName is the name of the one drop-in that is wholly ours. It sorts after all others, so it can repair them
// without editing any.
const OverrideName = "99-kubeletsvc.conf"

// IsOverride reports whether a drop-in is that one.
func IsOverride(dropIn string) bool {
	return path.Dir(dropIn) == path.Join(AdminDir, KubeletName+".d") && strings.HasSuffix(dropIn, OverrideName)
}

// FindExtraArgs returns the last assignment of KUBELET_EXTRA_ARGS, or one with no name if there is none.
func FindExtraArgs(content string, release int) Assignment {
	assignments, _ := ParseEnvironmentFile(content, release)
	for _, assignment := range slices.Backward(assignments) {
		if assignment.Name == ExtraArgsVariable {
			return assignment
		}
	}
	return Assignment{}
}

// TextOf returns the words of some commands, and the text of the scripts which they name.
func TextOf(t *target.Target, commands ...Command) trace.Scripts {
	var scripts trace.Scripts
	for _, command := range commands {
		words := flags.Texts(command.Words)
		scripts = append(scripts, trace.ReadScripts(t, words...)...)
		scripts = append(scripts, trace.Script{Origin: command.Origin, Text: strings.Join(words, " ")})
	}
	return scripts
}
