package script

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

// sed models GNU sed's commands s, d, a, i and c, which is nearly all that templates use.
func (p *process) sed(args []string) {
	args = slices.Clone(args)
	for i, arg := range args {
		// What follows -i is the suffix of a backup, and not more options.
		if option := inPlace().FindString(arg); option != "" {
			args[i] = option
		}
	}
	options := parse(args, "-e --expression -f --file")
	files, scripts := options.operands, options.values("-e", "--expression")
	if len(files) > 0 && len(scripts) == 0 && !options.has("-f", "--file") {
		files, scripts = files[1:], files[:1]
	}
	parser := sedParser{rest: strings.Join(scripts, "\n"), isExtended: options.has("-E", "-r", "--regexp-extended")}
	commands, isKnown := parser.commands()
	isKnown = isKnown && !options.has("-f", "--file", "-n", "--quiet", "-z", "-s")
	edit := func(text string) string {
		isMisplaced := strings.Contains(text, Excerpt) && slices.ContainsFunc(commands, sedCommand.countsLines)
		if !isKnown || isMisplaced || computedLine().MatchString(text) {
			return Computed + "\n"
		}
		return p.runSed(slices.Clone(commands), text)
	}
	if !options.has("-i", "--in-place") {
		p.print(edit(p.input(files)))
		return
	}
	p.each(files, func(file string) {
		before := p.Read(file)
		if after := edit(before); p.requires(p.Has(file) != No && !p.isFolder(file)) && after != before {
			p.Put(file, after)
		}
	})
}

var inPlace = lazy.Regexp(`^-[nrEsuz]*i`)

type sedCommand struct {
	// from and to are nil where there is no address.
	from, to  *sedAddress
	isNegated bool
	verb      byte
	// text is what a, i and c write, or the replacement of s in the form that package regexp expands.
	text     string
	pattern  *regexp.Regexp
	isGlobal bool
	// isInRange is true between a line that matches from and one that matches to.
	isInRange bool
	// lastSeen is the latest line that reached the command, and that no earlier one had deleted.
	lastSeen int
}

// countsLines reports whether the command picks a line by its position. "$a" only adds to the end, wherever that is.
func (c sedCommand) countsLines() bool {
	isPosition := func(a *sedAddress) bool { return a != nil && a.pattern == nil && (a.number > 0 || c.verb != 'a') }
	return isPosition(c.from) || isPosition(c.to)
}

func (c *sedCommand) selects(line string, number int, isLast bool) bool {
	wasInRange := c.isInRange
	selects := c.from == nil || wasInRange || c.from.matches(line, number, isLast)
	// A range whose first line was deleted begins with the next.
	isLate := c.to != nil && c.lastSeen < c.from.number && c.from.number < number
	c.lastSeen = number
	selects = selects || isLate
	switch {
	case c.to == nil || !selects:
	case c.to.number > 0:
		c.isInRange = number < c.to.number
		selects = number <= c.to.number || !wasInRange && !isLate
	default:
		// A pattern is not tried on the range's first line.
		c.isInRange = !c.to.matches(line, number, isLast) || !wasInRange && c.to.pattern != nil
	}
	return selects != c.isNegated
}

// sedAddress is a pattern, a line's number, or else the last line.
type sedAddress struct {
	pattern *regexp.Regexp
	number  int
}

func (a *sedAddress) matches(line string, number int, isLast bool) bool {
	if a.pattern != nil {
		return a.pattern.MatchString(line)
	}
	return number == a.number || a.number == 0 && isLast
}

func (p *process) runSed(commands []sedCommand, text string) string {
	var output strings.Builder
	lines := slices.Collect(strings.Lines(text))
	for i, line := range lines {
		line, hasEnd := strings.CutSuffix(line, "\n")
		appended, isDeleted := "", false
		for j := 0; j < len(commands) && !isDeleted; j++ {
			command := &commands[j]
			if !p.spend((1 + len(line)) * (1 + len(command.text)/8)) {
				return Computed + "\n"
			}
			switch {
			case !command.selects(line, i+1, i == len(lines)-1):
			case command.verb == 's':
				line = command.substitute(line)
			case command.verb == 'a':
				appended += command.text + "\n"
			default:
				if command.verb == 'i' || command.verb == 'c' && !command.isInRange {
					output.WriteString(command.text + "\n")
				}
				isDeleted = command.verb != 'i'
			}
		}
		if !isDeleted && (hasEnd || appended != "") {
			line += "\n"
		}
		if !isDeleted {
			output.WriteString(line)
		}
		output.WriteString(appended)
	}
	return output.String()
}

func (c *sedCommand) substitute(line string) string {
	if c.isGlobal {
		return c.pattern.ReplaceAllString(line, c.text)
	}
	match := c.pattern.FindStringSubmatchIndex(line)
	if match == nil {
		return line
	}
	return line[:match[0]] + string(c.pattern.ExpandString(nil, c.text, line, match)) + line[match[1]:]
}

// sedParser reads a script. It sets hasFailed at anything that we do not model.
type sedParser struct {
	rest                  string
	isExtended, hasFailed bool
}

var (
	sedSeparator = lazy.Regexp(`^[\s;]*`)
	sedNumber    = lazy.Regexp(`^[1-9]\d*`)
	sedComma     = lazy.Regexp(`^ *, *`)
	sedVerb      = lazy.Regexp(`^ *!? *[sdaic]`)
	sedText      = lazy.Regexp(`^(?:\\(?s:.)|[^\\\n])+`)
	sedFlags     = lazy.Regexp(`^g? *($|[;\n])`)
	// sedUnit matches one unit of a pattern: a bracket expression, an escape or a character.
	sedUnit   = lazy.Regexp(`(?s)\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.|.`)
	sedEscape = lazy.Regexp(`(?s)\\.|[&$]`)
)

func (s *sedParser) take(pattern lazy.Pattern) string {
	taken := pattern().FindString(s.rest)
	s.rest = s.rest[len(taken):]
	return taken
}

func (s *sedParser) commands() (commands []sedCommand, isKnown bool) {
	for s.take(sedSeparator); s.rest != "" && !s.hasFailed; s.take(sedSeparator) {
		command := sedCommand{from: s.address()}
		if s.take(sedComma) != "" {
			command.to = s.address()
			s.hasFailed = s.hasFailed || command.from == nil || command.to == nil
		}
		verb := s.take(sedVerb)
		if verb == "" || s.rest == "" && !strings.HasSuffix(verb, "d") {
			return nil, false
		}
		command.isNegated = strings.Contains(verb, "!")
		command.verb = verb[len(verb)-1]
		switch command.verb {
		case 's':
			delimiter := s.rest[0]
			s.rest = s.rest[1:]
			command.pattern = s.compile(s.upTo(delimiter))
			command.text = s.unescape(s.upTo(delimiter), true)
			flags := s.take(sedFlags)
			command.isGlobal = strings.HasPrefix(flags, "g")
			s.hasFailed = s.hasFailed || flags == "" && s.rest != ""
		case 'a', 'i', 'c':
			text := strings.TrimPrefix(strings.TrimLeft(s.take(sedText), " \t"), `\`)
			command.text = s.unescape(strings.TrimPrefix(text, "\n"), false)
		}
		commands = append(commands, command)
	}
	return commands, !s.hasFailed
}

func (s *sedParser) address() *sedAddress {
	if number, err := strconv.Atoi(s.take(sedNumber)); err == nil {
		return &sedAddress{number: number}
	}
	var isFound bool
	if s.rest, isFound = strings.CutPrefix(s.rest, "$"); isFound {
		return &sedAddress{}
	}
	if s.rest, isFound = strings.CutPrefix(s.rest, "/"); isFound {
		return &sedAddress{pattern: s.compile(s.upTo('/'))}
	}
	return nil
}

// upTo takes the text before the next delimiter that has no backslash.
func (s *sedParser) upTo(delimiter byte) string {
	for i := 0; i < len(s.rest); i++ {
		if s.rest[i] == delimiter {
			text := strings.ReplaceAll(s.rest[:i], `\`+string(delimiter), string(delimiter))
			s.rest = s.rest[i+1:]
			return text
		}
		if s.rest[i] == '\\' {
			i++
		}
	}
	s.hasFailed = true
	return ""
}

// compile translates one of POSIX's regular expressions. In a basic one, a backslash makes ( or + special.
func (s *sedParser) compile(expression string) *regexp.Regexp {
	units := sedUnit().FindAllString(expression, -1)
	translated := slices.Clone(units)
	for i, unit := range units {
		bare := strings.TrimPrefix(unit, `\`)
		switch {
		case unit[0] == '[':
			translated[i] = strings.NewReplacer(`\t`, `\t`, `\n`, `\n`, `\`, `\\`).Replace(unit)
		case unit == `\<` || unit == `\>` || unit == `\d`:
			s.hasFailed = true
		case s.isExtended:
		case isPlainAt(units, i):
			translated[i] = `\` + unit
		case len(bare) == 1 && strings.ContainsAny(bare, basicPlain):
			translated[i] = bare
		}
	}
	pattern, err := regexp.Compile("(?s)" + strings.Join(translated, ""))
	if err != nil || expression == "" || IsComputed(expression) {
		s.hasFailed = true
		return nil
	}
	pattern.Longest()
	return pattern
}

// basicPlain has the signs that are plain characters anywhere in a basic expression.
const basicPlain = "(){}+?|"

// isPlainAt reports whether a sign is a plain character in a basic expression, as the $ in s/$NAME// is.
func isPlainAt(units []string, i int) bool {
	isFirst := i == 0 || units[i-1] == `\(` || units[i-1] == `\|`
	isLast := i == len(units)-1 || units[i+1] == `\)` || units[i+1] == `\|`
	switch units[i] {
	case "^":
		return !isFirst
	case "$":
		return !isLast
	case "*":
		return isFirst || i == 1 && units[0] == "^"
	}
	return len(units[i]) == 1 && strings.ContainsAny(units[i], basicPlain)
}

func (s *sedParser) unescape(text string, isReplacement bool) string {
	return sedEscape().ReplaceAllStringFunc(text, func(unit string) string {
		last := unit[len(unit)-1:]
		switch {
		case unit == `\n`:
			return "\n"
		case unit == `\t`:
			return "\t"
		case isReplacement && unit == "&":
			return "${0}"
		case isReplacement && last == "$":
			return "$$"
		case isReplacement && strings.ContainsAny(last, "0123456789"):
			return "${" + last + "}"
		}
		s.hasFailed = s.hasFailed || strings.ContainsAny(last, "LUluExr")
		return strings.TrimPrefix(unit, `\`)
	})
}
