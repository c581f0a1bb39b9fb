package install

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

// addExtraArgs puts extra_args into KUBELET_EXTRA_ARGS, beside the arguments that others have put there.
func (in *installer) addExtraArgs() error {
	earlier, err := readClaim(in.t)
	if err != nil {
		return err
	}
	inOverride := in.extraArgsGoInOverride()
	if earlier.File != "" && (inOverride || earlier.File != in.extraArgsFile()) {
		withdrawal, err := Withdraw(in.t)
		if err != nil {
			return err
		}
		if err := in.share(withdrawal...); err != nil {
			return err
		}
		earlier = claim{}
	}
	if inOverride {
		in.extraArgsLines = in.extendedEnvironment()
		return nil
	}
	return in.editExtraArgsFile(earlier)
}

// editExtraArgsFile replaces the arguments of our earlier claim with today's, in the same place on the line.
func (in *installer) editExtraArgsFile(c claim) error {
	name := in.extraArgsFile()
	file, err := readArgsFile(in.t, name)
	if err != nil {
		return err
	}
	if c.File == "" {
		c = claim{File: name, OriginalLine: file.lineText(), CreatedFile: !file.exists}
	}
	current := file.args()
	others, place := without(current, c.Args)
	ours := notYetGiven(in.s.ExtraArgs, others)
	claimIsIntact := len(others)+len(c.Args) == len(current)
	if file.hasLine() && claimIsIntact && flags.Equivalent(ours, c.Args) {
		if !in.t.Files.Exists(claimPath(in.t)) {
			return nil
		}
		return in.share(c.stored(in.t)) // This corrects only the mode. Earlier releases let anyone read the claim.
	}
	c.Args = ours
	line := unit.BareAssignment(unit.ExtraArgsVariable, slices.Insert(others, place, ours...))
	return in.share(file.with(line), c.stored(in.t))
}

// conventionalExtraArgsFile returns the file that this distribution's kubelet package would read.
func (in *installer) conventionalExtraArgsFile() string {
	exists := in.t.Files.Exists
	looksLikeRedHat := exists("/etc/sysconfig") && !exists("/etc/debian_version")
	if !exists(unit.DebianArgsFile) && (exists(unit.RedHatArgsFile) || looksLikeRedHat) {
		return unit.RedHatArgsFile
	}
	return unit.DebianArgsFile
}

// extraArgsFile returns the environment file that decides KUBELET_EXTRA_ARGS, or that would if it set the variable.
func (in *installer) extraArgsFile() string {
	setIn := in.Variables.Values[unit.ExtraArgsVariable].File
	if slices.Contains(in.Variables.Files, setIn) && !in.t.Files.Same(setIn, in.s.FlagsFile) {
		return setIn
	}
	for _, file := range slices.Backward(in.EnvironmentFiles) {
		if slices.Contains(unit.ExtraArgsFiles, file.Text) {
			return file.Text
		}
	}
	return in.conventionalExtraArgsFile()
}

// extraArgsGoInOverride reports whether extra_args must not go in an environment file. That is so if Environment=
// gives arguments, which a line in any file would replace, and if the file is not one that may be written.
func (in *installer) extraArgsGoInOverride() bool {
	value := in.Variables.Values[unit.ExtraArgsVariable]
	setByUnit := strings.TrimSpace(value.Text) != "" && !slices.Contains(in.Variables.Files, value.File)
	return setByUnit || isSpecialFile(in.t, in.extraArgsFile())
}

// extendedEnvironment returns the override's line that sets the variable to its present arguments and then ours. It
// returns no line if we have nothing to add.
func (in *installer) extendedEnvironment() []string {
	value := in.Variables.Values[unit.ExtraArgsVariable]
	theirs := unit.SplitVariable(value.Text)
	ours := unit.JoinVariable(notYetGiven(in.s.ExtraArgs, theirs))
	if ours == "" {
		return nil
	}
	if value.Computed {
		ours = strings.ReplaceAll(ours, "%", "%%") // requote leaves the percent signs of a computed word as they are.
	}
	// Their arguments are quoted afresh, because a quote that they left open would swallow ours.
	value.Text = unit.ExtraArgsVariable + "=" + strings.TrimPrefix(unit.JoinVariable(theirs)+" "+ours, " ")
	return []string{unit.Fold("Environment=" + requote(value))}
}

// without removes the last occurrence of each of our flags from args. It also returns the index at which the first
// removed flag stood, or the end of the result if none was there.
func without(args, ours []string) (rest []string, place int) {
	key := func(flag flags.Flag) string { return strings.Join(flag.Args, "\x00") }
	toRemove := map[string]int{}
	for _, flag := range flags.Parse(ours) {
		toRemove[key(flag)]++
	}
	place = len(args)
	var kept [][]string
	for _, flag := range slices.Backward(flags.Parse(args)) {
		if toRemove[key(flag)] > 0 {
			toRemove[key(flag)]--
			place = flag.Index
		} else {
			kept = append(kept, flag.Args)
		}
	}
	slices.Reverse(kept)
	return slices.Concat(kept...), place
}

// notYetGiven leaves out the wanted flags that others have put in effect already, so that we never claim those. A flag
// that is wanted more than once is kept, because its repeats only mean something together.
func notYetGiven(wanted, others []string) []string {
	given := flags.Meaning(others)
	wantedFlags := flags.Parse(wanted)
	count := map[string]int{}
	for _, flag := range wantedFlags {
		count[flag.Name]++
	}
	var ours []string
	for _, flag := range wantedFlags {
		if count[flag.Name] > 1 || !given.Includes(flag) {
			ours = append(ours, flag.Args...)
		}
	}
	return ours
}

// Withdraw takes our arguments off the KUBELET_EXTRA_ARGS line, and keeps everyone else's.
func Withdraw(t *target.Target) ([]resource.Item, error) {
	c, err := readClaim(t)
	if err != nil || c.File == "" {
		return nil, err
	}
	items := []resource.Item{resource.File{Path: claimPath(t), Absent: true}}
	if isSpecialFile(t, c.File) {
		return items, nil
	}
	file, err := readArgsFile(t, c.File)
	if err != nil || !file.hasLine() {
		return items, err
	}
	others, _ := without(file.args(), c.Args)
	line := unit.BareAssignment(unit.ExtraArgsVariable, others)
	originalArgs := unit.SplitVariable(unit.FindExtraArgs(c.OriginalLine, file.release).Value)
	if slices.Equal(others, originalArgs) {
		line = c.OriginalLine // Nobody else has changed the arguments, so their first spelling comes back.
	}
	restored := file.with(line)
	if c.CreatedFile && len(restored.Content) == 0 {
		restored = resource.File{Path: restored.Path, Absent: true, Redact: restored.Redact}
	}
	return append(items, restored), nil
}
