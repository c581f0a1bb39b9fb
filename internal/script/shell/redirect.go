package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// redirect opens a command's files, and stops at the first that cannot be opened.
func (sh *Shell) redirect(redirects []*syntax.Redirect) Status {
	for _, redirect := range redirects {
		if status := sh.open(redirect); status != Success {
			return status
		}
	}
	return Success
}

func (sh *Shell) open(redirect *syntax.Redirect) Status {
	targets := sh.fields(redirect.Word)
	// Shells differ on a target that splits into several words, and on descriptors over 9.
	if len(targets) != 1 || targets[0].unknown || redirect.N != nil && len(redirect.N.Value) > 1 {
		return sh.GiveUp("a redirection that we do not follow")
	}
	name := targets[0].text
	switch redirect.Op {
	case syntax.DplIn, syntax.DplOut:
		if slices.Contains([]string{"0", "1", "2"}, name) {
			return Success
		}
	case syntax.RdrIn:
		switch sh.Stat(name).Kind {
		case Absent:
			return sh.Fail("the shell takes < for a redirection from %q, which does not exist", name)
		case Undecided:
			return Unsure
		}
		return Success
	case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll:
		status := sh.Create(name, Regular)
		if file := sh.Stat(name); file.Kind == Regular {
			sh.record(file, Regular)
		}
		return status
	}
	return sh.GiveUp("a redirection that we do not follow")
}
