package kubeadm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/accounts"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/jinja"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// Cluster API pastes a template's files and commands into the user data, and marks a cloud-config as a Jinja template.
// This file finds what makes cloud-init refuse that, and what Ignition leaves unrendered.

// passage is a text of the template as the user data has it.
type passage struct {
	text   string
	locate yamltree.Locator
	// isSetting marks a value of kubeadm's configuration, as against a file or a command.
	isSetting bool
}

func (p *predictor) passages() []passage {
	var passages []passage
	for _, file := range p.object.files {
		if !file.isEncoded && !file.isGoTemplate {
			passages = append(passages, passage{text: file.content, locate: file.locate})
		}
	}
	addSetting := func(node *yamltree.Node) bool {
		if node.Is(yamltree.Scalar) && strings.Contains(node.Text, "{") {
			passages = append(passages, passage{node.Text, node.LineOfText, true})
		}
		return false
	}
	count := len(passages)
	p.section.Holds(addSetting)
	if p.machine.Role == FirstControlPlane {
		p.object.spec.Get("clusterConfiguration").Holds(addSetting)
	}
	slices.SortFunc(passages[count:], func(a, b passage) int { return a.locate(1).Line - b.locate(1).Line })
	for _, list := range commandLists {
		for _, command := range p.object.spec.List(list) {
			// A command is written in double quotes, so Jinja sees a backslash before each of its own.
			passages = append(passages, passage{text: strconv.Quote(command.Text), locate: allAt(command.Origin)})
		}
	}
	return passages
}

func (p *predictor) checkUserData() {
	switch {
	case !p.object.isClusterAPI() || placeholder.Is(p.object.spec.Get("format")):
	case p.object.IsIgnition():
		p.noteUnrendered()
	default:
		p.checkJinja()
		for _, file := range p.object.files {
			p.checkPasted(file)
		}
	}
}

var (
	goAction = lazy.Regexp("\\{\\{-? *(?:[.$`]|/\\*|(?:end|else)\\b|" +
		`(?:if|range|with|include|template|define|toYaml|printf) )` +
		`(?:[^{}]|\{\{[^{}]*\}\})*\}\}`)
	jinjaMark    = lazy.Regexp(`\{[{%#]|[}%#]\}`)
	formatOption = lazy.Regexp(`(?: -f|format|template)[ =]+\\?["']?(?:table )?\{\{-? *(?:\.|range )`)
	// renderedByGo matches what shows that Helm or a provider renders the template before cloud-init does.
	renderedByGo = lazy.Regexp("\\{\\{-? *(?:`|include |" +
		`[^{}]*\.(?:Values|Release|controlPlaneEndpoint|apiKey|DefaultNetwork\w+)\b)`)
)

func (p *predictor) checkJinja() {
	passages := slices.DeleteFunc(p.passages(), func(one passage) bool {
		return !strings.ContainsAny(one.text, "{}") || !jinjaMark().MatchString(one.text)
	})
	// An external patch of a ClusterClass may render the files too.
	isExternal := func(f finding.Finding) bool { return f.Rule == finding.ClassPatches }
	showsGo := func(one passage) bool {
		return renderedByGo().MatchString(one.text) || one.isSetting && goAction().MatchString(one.text)
	}
	isRendered := slices.ContainsFunc(p.findings, isExternal) || slices.ContainsFunc(passages, showsGo)
	withoutGo := func(text string) string {
		// What follows --format is for the command, and no other tool fills it in.
		if !isRendered && formatOption().MatchString(text) {
			return text
		}
		return goAction().ReplaceAllString(text, "value")
	}
	const fix = "Put the text between {%% raw %%} and {%% endraw %%}, or give a file the encoding base64."
	if at, reason := p.refusalOfJinja(passages, withoutGo); reason != "" {
		p.findings.add(invalid(at,
			"cloud-init reads the user data as a Jinja template, and refuses all of it, because %s.", reason).Fixf(fix))
	} else if at, reason = p.refusalOfJinja(passages, strings.Clone); reason != "" && !isRendered {
		p.findings.add(invalid(at, "This is a Go template. Unless another tool fills it in, "+
			"cloud-init takes it for Jinja and refuses all of the user data.").Possible().Fixf(fix))
	}
}

// refusalOfJinja returns the first syntax error in the passages, once each has passed through a function.
func (p *predictor) refusalOfJinja(passages []passage, render func(string) string) (at Origin, reason string) {
	var data strings.Builder
	var starts []int
	for _, one := range passages {
		text := one.text
		if p.object.unrendered || one.isSetting {
			text = placeholder.FillVariables(text, "value")
		}
		starts = append(starts, data.Len())
		data.WriteString(render(text) + "\n")
	}
	_, refusal := jinja.Parse(data.String())
	if refusal == nil {
		return Origin{}, ""
	}
	next, _ := slices.BinarySearch(starts, refusal.Offset+1)
	line := lineAt(data.String()[starts[next-1]:], refusal.Offset-starts[next-1])
	return passages[next-1].locate(line), refusal.Reason
}

var controlCharacter = lazy.Regexp(`[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]`)

// checkPasted finds content that breaks the YAML block into which it is pasted.
func (p *predictor) checkPasted(file fileEntry) {
	if file.isEncoded {
		return
	}
	indent := indentOfBlock(file.content)
	for i, line := range strings.Split(file.content, "\n") {
		reason := ""
		switch {
		case controlCharacter().MatchString(line):
			reason = "has a control character"
		case strings.TrimSpace(line) != "" && indentOfBlock(line) < indent:
			reason = "has a first line that is indented more than a later one"
		default:
			continue
		}
		p.findings.add(invalid(file.locate(i+1),
			"The user data is not valid YAML, so none of it runs, because the content of %s %s.", file.path, reason).
			Fixf("Correct the content, or give it the encoding base64."))
		return
	}
}

// indentOfBlock returns the number of spaces before the first line that has anything else.
func indentOfBlock(text string) int {
	blank := text[:len(text)-len(strings.TrimLeft(text, " \r\n"))]
	return len(blank) - strings.LastIndex(blank, "\n") - 1
}

var instanceData = lazy.Regexp(`\{\{-? *(?:ds\.|v1\.|local_hostname|instance_id)`)

func (p *predictor) noteUnrendered() {
	const fix = "Use a variable of the machine's metadata, and fill it in with envsubst in preKubeadmCommands."
	for _, one := range p.passages() {
		match := instanceData().FindStringIndex(one.text)
		if match == nil || one.isSetting && p.object.CommandsMention(one.text) {
			continue
		}
		at := one.locate(lineAt(one.text, match[0]))
		isName := one.isSetting && one.text == p.registration.Str("name")
		found := finding.JinjaUnrendered.At(at, "Ignition has no Jinja, so this {{ ... }} stays as it is written.")
		found.StopsKubelet = isName
		p.findings.add(found.CertainIf(isName).Fixf(fix))
	}
}

// contentOf returns what the machine writes for a file, with a plain word for whatever is filled in later.
func (p *predictor) contentOf(file fileEntry) string {
	if file.isEncoded && !file.isGoTemplate {
		return file.content
	}
	content := file.content
	if !p.object.IsIgnition() && !file.isEncoded && content != "" {
		// A YAML block loses its common indentation, and ends in one line break.
		indent := "\n" + strings.Repeat(" ", indentOfBlock(content))
		content = strings.TrimRight(strings.ReplaceAll("\n"+content, indent, "\n"), "\n")
		content = strings.TrimPrefix(content, "\n") + "\n"
	}
	if strings.HasPrefix(content, "#!") {
		return p.hideInScript(content, p.object.unrendered)
	}
	// No shell reads a configuration, so a ${VAR} in one can only be a placeholder.
	return p.HideInFile(p.withoutStatements(content), p.object.unrendered || file.isConfiguration())
}

var branchLine = lazy.Regexp(`(?m)^[ \t]*\{%[-+]? *(if|for|elif|else|endif|endfor)\b[^%\n]*%\}[ \t]*$`)

// hideInScript turns the branches of Jinja into those of a shell, so that the commands in them may or may not run.
func (p *predictor) hideInScript(text string, unrendered bool) string {
	if !p.files.IsWindows() && !p.object.IsIgnition() {
		const undecided = "[ " + script.Computed + " ]; then :"
		inShell := map[string]string{"if": "if " + undecided, "for": "if " + undecided, "elif": "elif " + undecided,
			"else": "else :"}
		text = branchLine().ReplaceAllStringFunc(text, func(line string) string {
			return cmp.Or(inShell[branchLine().FindStringSubmatch(line)[1]], "fi")
		})
	}
	return p.HideInFile(p.withoutStatements(text), unrendered)
}

var rawTag = lazy.Regexp(`\{%[-+]?\s*(end)?raw\s*[-+]?%\}`)

// withoutStatements drops Jinja's comments and statements, and has a computed value take the place of each block.
// Every line keeps its number.
func (p *predictor) withoutStatements(text string) string {
	if p.object.IsIgnition() || !strings.Contains(text, "{%") && !strings.Contains(text, "{#") {
		return text
	}
	tags, _ := jinja.Parse(text)
	var result strings.Builder
	done, depth := 0, 0
	for _, tag := range tags {
		written := text[tag.Start:tag.End]
		lineBreaks := strings.Repeat("\n", strings.Count(written, "\n"))
		switch {
		case depth > 0:
			result.WriteString(strings.Repeat("\n", strings.Count(text[done:tag.End], "\n")))
		case tag.Depth > 0:
			result.WriteString(text[done:tag.Start] + script.Computed + lineBreaks)
		case tag.Name == "" || tag.Name == "raw":
			result.WriteString(text[done:tag.Start] + rawTag().ReplaceAllString(written, ""))
		default:
			result.WriteString(text[done:tag.Start] + lineBreaks)
		}
		done, depth = tag.End, tag.Depth
	}
	return result.String() + text[done:]
}

// checkOwners finds an owner at which cloud-init stops writing files. It creates users only afterwards.
func (p *predictor) checkOwners() {
	if p.object.IsIgnition() || p.files.IsWindows() {
		return
	}
	for _, file := range p.object.files {
		user, group, _ := strings.Cut(file.owner, ":")
		kind, name := accounts.Users, strings.TrimSpace(user)
		if !p.lacksAccount(kind, name) {
			kind, name = accounts.Groups, strings.TrimSpace(group)
		}
		if p.lacksAccount(kind, name) {
			p.findings.add(invalid(file.ownerAt,
				"There is no %s named %s when cloud-init writes files. It stops there, before kubeadm's configuration.",
				kind.Noun, name).Fixf("Leave the file to root, and run chown in preKubeadmCommands."))
			return
		}
	}
}

func (p *predictor) lacksAccount(kind accounts.Kind, name string) bool {
	if slices.Contains([]string{"", "-1", "none"}, strings.ToLower(name)) || placeholder.In(name) {
		return false
	}
	// cloud-init takes a number for a name too.
	if _, err := strconv.Atoi(name); err == nil {
		return true
	}
	isMadeEarlier := slices.ContainsFunc(p.Boot.Unknowns, func(command finding.Unknown) bool {
		return command.Unreadable || slices.Contains(command.Supplies, finding.File(kind.File()))
	})
	if kind.Has(p.files, name) || isMadeEarlier {
		return false
	}
	isMadeLater := slices.ContainsFunc(p.object.spec.List("users"), func(made *yamltree.Node) bool {
		return made.Str("name") == name
	})
	// Only a whole system shows that an account is absent.
	return isMadeLater || accounts.Users.Has(p.files, "nobody") && !kind.HasOtherSource(p.files)
}
