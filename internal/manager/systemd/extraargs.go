package systemd

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

// claim records our part of the KUBELET_EXTRA_ARGS line, which others edit too.
type claim struct {
	Version int      `json:"version"`
	File    string   `json:"file"`
	Args    []string `json:"args"`
	// OriginalLine is "" if we added the line.
	OriginalLine string `json:"original_line"`
	CreatedFile  bool   `json:"created_file"`
}

const claimVersion = 1

func claimPath(g *guest.Guest) string { return g.Files.Path(g.StateDir, "extra-args.json") }

func readClaim(g *guest.Guest) (claim, error) {
	var c claim
	content, err := g.Files.ReadFile(claimPath(g))
	if tree.IsAbsent(err) {
		return c, nil
	}
	if err == nil {
		err = json.Unmarshal(content, &c)
	}
	if err == nil && c.Version > claimVersion {
		err = fmt.Errorf("it is from a newer kubeletsvc (format %d)", c.Version)
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", claimPath(g), err)
	}
	return c, nil
}

// argsFile is an environment file and its KUBELET_EXTRA_ARGS line, if it has one.
type argsFile struct {
	path, content string
	mode          fs.FileMode
	exists        bool
	line          unit.Assignment
}

func readArgsFile(g *guest.Guest, name string, release int) (argsFile, error) {
	resolved, err := g.Files.Resolve(name)
	f := argsFile{path: resolved, mode: 0o644}
	if err != nil || !g.Files.Exists(resolved) {
		return f, err
	}
	content, err := g.Files.ReadFile(resolved)
	if err != nil {
		return f, err
	}
	if _, err := unit.ParseEnvironmentFile(string(content), release); err != nil || text.Oddity(content) != "" {
		return f, fmt.Errorf("systemd cannot read all of %s; save it as UTF-8 without a byte-order mark", name)
	}
	info, err := g.Files.Stat(resolved)
	f.content, f.mode, f.exists, f.line = string(content), info.Mode, true, findExtraArgs(string(content), release)
	return f, err
}

// findExtraArgs returns the assignment that counts, or one with no Name.
func findExtraArgs(content string, release int) unit.Assignment {
	assignments, _ := unit.ParseEnvironmentFile(content, release)
	for _, assignment := range slices.Backward(assignments) {
		if assignment.Name == extraArgsVariable {
			return assignment
		}
	}
	return unit.Assignment{}
}

func (f argsFile) args() []string { return unit.SplitVariable(f.line.Value) }

// with returns the file with another line in place of this one; "" deletes it.
func (f argsFile) with(line string) plan.File {
	before, after := f.content[:f.line.Start], f.content[f.line.End:]
	if f.line.Name == "" {
		if before, after = f.content, "\n"; before != "" && !strings.HasSuffix(before, "\n") {
			before += "\n"
		}
	}
	if line == "" {
		after = strings.TrimPrefix(strings.TrimPrefix(after, "\r"), "\n")
	}
	return plan.File{
		Path: f.path, Content: []byte(before + line + after), Mode: f.mode,
		// The other lines may hold a proxy's password.
		Redact: func(content []byte) string {
			found := findExtraArgs(string(content), 0)
			return "# only " + extraArgsVariable + " is shown\n" + string(content[found.Start:found.End]) + "\n"
		},
	}
}

// without removes the last run of each of our flags, and says where the first stood.
func without(args, ours []string) (rest []string, at int) {
	rest, at = slices.Clone(args), len(args)
	for _, our := range slices.Backward(flags.Parse(ours)) {
		for _, flag := range slices.Backward(flags.Parse(rest)) {
			if slices.Equal(flag.Args, our.Args) {
				rest, at = slices.Concat(rest[:flag.Index], rest[flag.Index+len(flag.Args):]), min(at, flag.Index)
				break
			}
		}
	}
	return rest, min(at, len(rest))
}

func (in *installer) conventionalExtraArgsFile() string {
	debian, redHat := extraArgsFiles[0], extraArgsFiles[1]
	if exists := in.g.Files.Exists; !exists(debian) && (exists(redHat) || exists("/etc/sysconfig") && !exists("/etc/debian_version")) {
		return redHat
	}
	return debian
}

// extraArgsFile is the file whose line counts, or would if it had one.
func (in *installer) extraArgsFile() string {
	if winner := in.environment.Values[extraArgsVariable].File; slices.Contains(in.environment.Files, winner) && !in.g.Files.Same(winner, in.s.FlagsFile) {
		return winner
	}
	for _, file := range slices.Backward(in.EnvironmentFiles) {
		if slices.Contains(extraArgsFiles, file.Text) {
			return file.Text
		}
	}
	return in.conventionalExtraArgsFile()
}

func (in *installer) addExtraArgs() error {
	c, err := readClaim(in.g)
	if err != nil {
		return err
	}
	theirs, inUnit := in.extraArgsInUnit()
	if c.File != "" && (c.File != in.extraArgsFile() || inUnit) {
		withdrawn, err := Manager{}.Withdraw(in.g)
		if c = (claim{}); err == nil {
			err = in.share(withdrawn...)
		}
		if err != nil {
			return err
		}
	}
	if inUnit {
		in.extendEnvironment(theirs)
		return nil
	}
	f, err := readArgsFile(in.g, in.extraArgsFile(), in.index.Release)
	if err != nil {
		return err
	}
	if c.File == "" {
		c = claim{Version: claimVersion, File: in.extraArgsFile(), OriginalLine: f.content[f.line.Start:f.line.End], CreatedFile: !f.exists}
	}
	current := f.args()
	others, at := without(current, c.Args)
	ours := needed(in.s.ExtraArgs, others)
	if len(others)+len(c.Args) == len(current) && flags.Equivalent(ours, c.Args) && f.line.Name != "" {
		return nil
	}
	c.Args = ours
	record, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return in.share(f.with(unit.BareAssignment(extraArgsVariable, slices.Insert(others, at, ours...))),
		plan.File{Path: claimPath(in.g), Content: append(record, '\n'), Mode: 0o644})
}

// extraArgsInUnit returns the arguments if Environment= gives them. A line in any file would mask those.
func (in *installer) extraArgsInUnit() (flags.Word, bool) {
	winner := in.environment.Values[extraArgsVariable]
	return winner, strings.TrimSpace(winner.Text) != "" && !slices.Contains(in.environment.Files, winner.File)
}

// extendEnvironment adds ours to the arguments that the unit itself sets.
func (in *installer) extendEnvironment(theirs flags.Word) {
	if ours := needed(in.s.ExtraArgs, unit.SplitVariable(theirs.Text)); len(ours) > 0 {
		// Quoted parts with nothing between them are one word.
		theirs.Text = extraArgsVariable + "=" + theirs.Text
		in.extraArgsLines = []string{"Environment=" + requote(theirs) + unit.QuoteSetting(" "+unit.JoinVariable(ours))}
	}
}

// needed leaves out the flags that others have put in effect already, so that we never claim those.
func needed(wanted, others []string) []string {
	given, count := flags.Meaning(others), map[string]int{}
	for _, flag := range flags.Parse(wanted) {
		count[flag.Name]++
	}
	var ours []string
	for _, flag := range flags.Parse(wanted) {
		if count[flag.Name] > 1 || !given.Includes(flag) {
			ours = append(ours, flag.Args...)
		}
	}
	return ours
}

func (in *installer) share(items ...plan.Item) error {
	in.desired.Shared = append(in.desired.Shared, items...)
	return in.rehearse(items...)
}

// Withdraw takes our arguments off the line, and keeps everyone else's.
func (Manager) Withdraw(g *guest.Guest) ([]plan.Item, error) {
	c, err := readClaim(g)
	if err != nil || c.File == "" {
		return nil, err
	}
	items := []plan.Item{plan.File{Path: claimPath(g), Absent: true}}
	f, err := readArgsFile(g, c.File, 0)
	if err != nil || f.line.Name == "" {
		return items, err
	}
	others, _ := without(f.args(), c.Args)
	line := unit.BareAssignment(extraArgsVariable, others)
	if slices.Equal(others, unit.SplitVariable(findExtraArgs(c.OriginalLine, 0).Value)) {
		line = c.OriginalLine
	}
	file := f.with(line)
	if c.CreatedFile && len(file.Content) == 0 {
		file.Absent, file.Content, file.Mode = true, nil, 0
	}
	return append(items, file), nil
}
