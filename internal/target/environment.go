package target

import (
	"cmp"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

const (
	// EnvironmentKey holds the variables of a Windows machine.
	EnvironmentKey = `SYSTEM\CurrentControlSet\Control\Session Manager\Environment`

	windowsNTKey = `SOFTWARE\Microsoft\Windows NT\CurrentVersion`
	foldersKey   = `SOFTWARE\Microsoft\Windows\CurrentVersion`
	profilesKey  = windowsNTKey + `\ProfileList`
	computerKey  = `SYSTEM\CurrentControlSet\Control\ComputerName\ComputerName`

	// maxNesting ends the expansion of a variable that refers to itself.
	maxNesting = 3
)

// builtInVariables are not in the environment key. Windows makes them from these other values.
var builtInVariables = map[string]struct{ key, value, usual string }{
	"systemroot":         {windowsNTKey, "SystemRoot", `%SystemDrive%\Windows`},
	"programfiles":       {foldersKey, "ProgramFilesDir", `%SystemDrive%\Program Files`},
	"programw6432":       {foldersKey, "ProgramW6432Dir", `%SystemDrive%\Program Files`},
	"programfiles(x86)":  {foldersKey, "ProgramFilesDir (x86)", `%SystemDrive%\Program Files (x86)`},
	"commonprogramfiles": {foldersKey, "CommonFilesDir", `%SystemDrive%\Program Files\Common Files`},
	"programdata":        {profilesKey, "ProgramData", `%SystemDrive%\ProgramData`},
	"allusersprofile":    {profilesKey, "ProgramData", `%SystemDrive%\ProgramData`},
	"public":             {profilesKey, "Public", `%SystemDrive%\Users\Public`},
	"computername":       {computerKey, "ComputerName", ""},
}

// ExpandVariables replaces %NAME% as Windows does for a service, and leaves unknown names alone.
// A service gets the machine's environment, so this process's own is never consulted.
// own has variables that come before the machine's, by their names in lower case.
func (t *Target) ExpandVariables(text string, own map[string]string) string {
	return expandNested(t, text, own, maxNesting)
}

func expandNested(t *Target, text string, own map[string]string, nesting int) string {
	before, rest, _ := strings.Cut(text, "%")
	name, after, closed := strings.Cut(rest, "%")
	if !closed || nesting == 0 {
		return text
	}
	if value, isOwn := own[strings.ToLower(name)]; isOwn {
		return before + value + expandNested(t, after, own, nesting)
	}
	value := machineVariable(t, name)
	if value.Text == "" {
		// The closing sign may open the next name.
		return before + "%" + name + expandNested(t, "%"+after, own, nesting)
	}
	if value.Type == winsys.ExpandString {
		value.Text = expandNested(t, value.Text, own, nesting-1)
	}
	return before + value.Text + expandNested(t, after, own, nesting)
}

// machineVariable returns an empty value for a variable that the machine lacks.
func machineVariable(t *Target, name string) winsys.Value {
	if strings.EqualFold(name, "SystemDrive") {
		return winsys.Value{Type: winsys.String, Text: t.Files.Drive}
	}
	if builtIn, ok := builtInVariables[strings.ToLower(name)]; ok {
		values, _ := t.Windows.Values(builtIn.key)
		return winsys.Value{Type: winsys.ExpandString, Text: cmp.Or(values[builtIn.value].Text, builtIn.usual)}
	}
	variables, _ := t.Windows.Values(EnvironmentKey)
	return variables.Get(name)
}

// FoldersOnPath returns the folders on a Windows machine's PATH, as a service gets it.
func (t *Target) FoldersOnPath() []string {
	variables, _ := t.Windows.Values(EnvironmentKey)
	var folders []string
	for entry := range strings.SplitSeq(t.ExpandVariables(variables.Get("Path").Text, nil), ";") {
		if folder := strings.Trim(entry, `"`); t.Files.IsAbs(folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// SplitCommandLine finds the program of a Windows service as CreateProcess does: an unquoted path may hold spaces.
// Only spaces and tabs separate words, so a line break stays in its argument.
func (t *Target) SplitCommandLine(line string) (program, arguments string) {
	line = strings.TrimLeft(line, " \t")
	if quoted, ok := strings.CutPrefix(line, `"`); ok {
		program, rest, _ := strings.Cut(quoted, `"`)
		return program, rest
	}
	for end, c := range line + " " {
		if c != ' ' && c != '\t' {
			continue
		}
		if candidate := line[:end]; t.Files.IsExecutable(candidate) || t.Files.IsExecutable(candidate+".exe") {
			return candidate, line[end:]
		}
	}
	program, rest, _ := strings.Cut(line, " ")
	return program, rest
}
