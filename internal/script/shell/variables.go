package shell

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

type variable struct {
	value Value
	// at is where the variable was last assigned.
	at                        pos.Origin
	isSet, exported, readOnly bool
	// mayBeUnset means that only a branch which we guessed at has set the variable, or that one has unset it.
	mayBeUnset bool
	// assignment is nil for an inherited variable.
	assignment *assignment
}

// assignment records whether anything read a value that the script assigned.
type assignment struct {
	Assignment
	wasRead bool
}

// Assignment is a value that a script gave to a variable, and the place where it did so.
type Assignment struct {
	Name string
	flags.Word
}

// The machine, the service manager or the shell itself may set variables with these names and prefixes.
var (
	ambientNames = strings.Fields(`_ COLUMNS CREDENTIALS_DIRECTORY EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME GROUPS HOME
		HOSTNAME HOSTTYPE IFS INVOCATION_ID JOURNAL_STREAM LANG LANGUAGE LINENO LINES LOGNAME MACHTYPE
		MAINPID MANAGERPID
		NOTIFY_SOCKET OLDPWD OPTARG OPTERR OPTIND OSTYPE PIDFILE PIPESTATUS POSIXLY_CORRECT PPID PS1 PS2 PS4 PWD RANDOM
		SECONDS SHELL SHELLOPTS SHLVL SRANDOM TERM TMPDIR UID USER
		CACHE_DIRECTORY CONFIGURATION_DIRECTORY LOGS_DIRECTORY RUNTIME_DIRECTORY STATE_DIRECTORY`)
	ambientPrefixes = strings.Fields("BASH EINFO_ LC_ LISTEN_ MEMORY_PRESSURE_ RC_ SYSTEMD_ WATCHDOG_ XDG_")
)

func isAmbient(name string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return slices.Contains(ambientNames, name) || slices.ContainsFunc(ambientPrefixes, hasPrefix)
}

// Lookup returns a variable's value, with the place of its assignment. An unknown value is Computed.
func (sh *Shell) Lookup(name string) (word flags.Word, isSet bool) {
	v := sh.variables[name]
	return flags.Word{Text: v.value.text, Origin: v.at, Computed: v.value.unknown}, v.isSet
}

// Unread lists the assignments whose values the script never used.
func (sh *Shell) Unread() []Assignment {
	var unread []Assignment
	for _, a := range sh.assignments {
		if !a.wasRead {
			unread = append(unread, a.Assignment)
		}
	}
	return unread
}

// parameter reads a variable, a positional parameter or a special parameter other than $@ and $*.
func (sh *Shell) parameter(name string) (value Value, isSet bool) {
	switch name {
	case "#":
		return literal(strconv.Itoa(len(sh.args)), sh.at), true
	case "?":
		if sh.status == Success {
			return literal("0", sh.at), true
		}
		return unknown("$?", sh.at), true
	case "0", "$", "!", "-":
		return unknown("$"+name, sh.at), true
	}
	if position, err := strconv.Atoi(name); err == nil {
		if position < 1 || position > len(sh.args) {
			return Value{}, false
		}
		return sh.args[position-1], true
	}
	v := sh.variables[name]
	if !v.isSet && isAmbient(name) {
		return unknown("$"+name, sh.at), true
	}
	if v.assignment != nil {
		v.assignment.wasRead = true
	}
	return v.value, v.isSet
}

// mayBeUnset reports whether only the booted machine can tell if a parameter is set.
func (sh *Shell) mayBeUnset(name string) bool {
	v := sh.variables[name]
	isAlwaysSet := name == "IFS" || name == "PPID" || name == "PWD"
	return v.mayBeUnset || name == "!" || !v.isSet && isAmbient(name) && !isAlwaysSet
}

func (sh *Shell) assign(name string, value Value) {
	v := sh.variables[name]
	if v.readOnly {
		sh.GiveUp("an assignment to the read-only variable %s", name)
	}
	if sh.guessing {
		value.unknown = true
		value.outline = anything
	}
	v.value = value
	v.at = sh.at
	v.mayBeUnset = sh.guessing && (!v.isSet || v.mayBeUnset)
	v.isSet = true
	v.exported = v.exported || sh.exportAll
	word := flags.Word{Text: value.text, Origin: sh.at, Computed: value.unknown}
	v.assignment = &assignment{Assignment: Assignment{name, word}}
	sh.assignments = append(sh.assignments, v.assignment)
	sh.variables[name] = v
}

// environment returns the variables that a program would inherit.
func (sh *Shell) environment() map[string]flags.Word {
	environment := map[string]flags.Word{}
	for name, v := range sh.variables {
		if v.exported && v.isSet {
			environment[name] = v.value.word()
		}
	}
	return environment
}
