package kubeadm

import (
	"cmp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
)

// computed stands for a part of a word that is only known when the command runs.
const computed = "\x00"

// classifier gathers the effects of one command, and of the template's scripts that it runs.
type classifier struct {
	Command
	predictor *predictor
	// scripts has the result for each script that was read, and nil while it is being read.
	scripts map[string]*Command
	depth   int
	// hasBranches means that some of the commands read so far run only under a condition.
	hasBranches bool
	// sedScript is the script of the sed whose files are being noted.
	sedScript string
}

func (c *classifier) add(program string, effects Effect) {
	if c.Program == "" || c.Effects == 0 && effects != 0 {
		c.Program = cmp.Or(program, c.Program)
	}
	c.Effects |= effects
}

func (c *classifier) script(text string, windows bool) {
	const longest, deepest = 64 << 10, 8
	if len(text) > longest || c.depth > deepest {
		c.add("", ChangesAnything)
		return
	}
	c.depth++
	if windows {
		c.windowsScript(text)
	} else {
		c.shellScript(text)
	}
	c.depth--
}

// runFile follows a script among the template's files. Any other program may do anything.
func (c *classifier) runFile(path string) {
	file, found := c.ownProgram(path)
	name := unknownProgram
	if found || scriptName().MatchString(path) {
		name = cmp.Or(programName(path), name)
	}
	content := string(file.Content)
	interpreter, _, _ := strings.Cut(content, "\n")
	isForeign := strings.HasPrefix(interpreter, "#!") && !shellInterpreter().MatchString(interpreter)
	if !found || file.Unknown || isForeign {
		c.add(name, ChangesAnything)
		return
	}
	c.follow(name, file.Path, content)
}

// follow adds the effects of the script that a file of the template holds. It reads each only once.
func (c *classifier) follow(name, path, content string) {
	result, seen := c.scripts[path]
	if !seen {
		c.scripts[path] = nil
		inner := classifier{predictor: c.predictor, scripts: c.scripts, depth: c.depth}
		inner.style = c.style
		inner.script(content, c.style.IsWindows())
		result = &inner.Command
		c.scripts[path] = result
	}
	const mostPaths = 1000
	if result == nil || len(c.Writes)+len(c.Creates)+len(result.Writes)+len(result.Creates) > mostPaths {
		c.add(name, ChangesAnything)
		return
	}
	c.add(name, result.Effects)
	c.Writes = append(c.Writes, result.Writes...)
	c.Creates = append(c.Creates, result.Creates...)
	c.NSSM = cmp.Or(c.NSSM, result.NSSM)
	c.kubeadmEdits = append(c.kubeadmEdits, result.kubeadmEdits...)
	c.changeSwap(result.swap)
}

// ownProgram returns the file of the template that a command's first word runs.
func (c *classifier) ownProgram(word string) (File, bool) {
	candidates := []string{word}
	if !strings.ContainsAny(word, `/\`) {
		candidates = []string{"/usr/local/sbin/" + word, "/usr/local/bin/" + word, "/usr/bin/" + word, word}
	}
	for _, candidate := range candidates {
		if file, found := c.predictor.templateFile(candidate); found {
			return file, true
		}
	}
	return File{}, false
}

var shellInterpreter = lazy.Regexp(`[/ ](ba|da|a)?sh\b`)

func (c *classifier) shellScript(text string) {
	file, err := shell.Parse(text, syntax.LangBash)
	if err != nil {
		c.add("", ChangesAnything)
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			c.hasBranches = true
			if node.Name != nil {
				c.predictor.functions[node.Name.Value] = true
			}
		case *syntax.IfClause, *syntax.CaseClause, *syntax.WhileClause, *syntax.ForClause, *syntax.TestClause:
			c.hasBranches = true
		case *syntax.BinaryCmd:
			c.hasBranches = c.hasBranches || node.Op == syntax.OrStmt
		}
		statement, isStatement := node.(*syntax.Stmt)
		if !isStatement {
			return true
		}
		var words []string
		if call, isCall := statement.Cmd.(*syntax.CallExpr); isCall {
			for _, word := range call.Args {
				words = append(words, literal(word.Parts))
			}
			c.call(words)
		}
		for _, redirect := range statement.Redirs {
			switch redirect.Op {
			case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll, syntax.RdrClob, syntax.RdrInOut:
				c.write("", literal(redirect.Word.Parts))
			}
		}
		return true
	})
}

func literal(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(literal(part.Parts))
		case *syntax.ParamExp:
			if part.Param != nil && part.Param.Value == "HOME" {
				text.WriteString("/root")
			} else {
				text.WriteString(computed)
			}
		default:
			text.WriteString(computed)
		}
	}
	return text.String()
}

var (
	windowsToken   = lazy.Regexp(`"[^"]*"|'[^']*'|#.*|\d?>&\d|\d?>>?|[;|&\n(){}]|[^\s;|&(){}>"']+`)
	windowsProgram = lazy.Regexp(`(?i)\.(exe|cmd|bat|ps1)$`)
	redirection    = lazy.Regexp(`^\d?>>?$`)
)

// windowsScript reads PowerShell and cmd just well enough to find simple commands. A statement that is anything else
// begins with a word that is no known program, and is judged as one.
func (c *classifier) windowsScript(text string) {
	var words []string
	redirected := false
	previous := ""
	for _, token := range append(windowsToken().FindAllString(text, -1), ";") {
		word := strings.Trim(token, `"'`)
		switch {
		case strings.HasPrefix(token, "#") || strings.Contains(token, ">&") && word == token:
		case len(token) == 1 && strings.ContainsAny(token, ";|&\n(){}"):
			c.call(words)
			words = nil
		case redirection().MatchString(token):
			redirected = true
		case redirected:
			c.write("", word)
			redirected = false
		default:
			if token[0] == '"' && strings.Contains(token, "$(") {
				c.add("", ChangesAnything)
			}
			// To PowerShell, quoted text is a program only after &. Otherwise it is output, and may be a secret.
			if len(words) == 0 && word != token && previous != "&" && !windowsProgram().MatchString(word) {
				word = computed
			}
			words = append(words, word)
		}
		previous = token
	}
}
