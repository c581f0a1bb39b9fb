package canary

import "slices"

// Start is what one start of the service showed.
type Start struct {
	// Argv is nil if kubelet was never run.
	Argv []string
	// Failure is the manager's reason for a failed start. With no Argv and no Failure, time ran out.
	Failure string
}

// Worked reports whether kubelet was run and the service came up.
func (s Start) Worked() bool { return s.Argv != nil && s.Failure == "" }

// Starter starts the service, really or in a model, with the given flags file.
type Starter func(flagsFile []byte) (Start, error)

// FindMangled returns the tricky values that do not arrive. It tries them all at
// once, and then one at a time if that breaks more than the values themselves.
func (c Canary) FindMangled(start Starter) ([]Tricky, error) {
	together, err := start(c.File(c.Tricky...))
	if err != nil || c.DeliveredWhole(together.Argv) {
		return Mangled(c.Tricky, together.Argv), err
	}
	var mangled []Tricky
	for _, value := range c.Tricky {
		alone, err := start(c.File(value))
		if err != nil {
			return nil, err
		}
		if !c.Delivered(alone.Argv) || !slices.Contains(alone.Argv, value.Arg) {
			mangled = append(mangled, value)
		}
	}
	return mangled, nil
}

// Trials is what real starts of the service showed.
type Trials struct {
	// First is a start on the ordinary flags if OfWrapper is set, and otherwise on the whole canary.
	First Start
	// OfWrapper reports whether the service was tried as a script must be, with several starts.
	OfWrapper bool
	Mangled   []Tricky
	// Own is a wrapper's start on the target's own flags file, if it has one.
	Own *Start
	// Blocked says why the recorder could not run, in which case nothing was learnt.
	Blocked string
}

// TryCommand needs only one start, to confirm what a definition says.
func (c Canary) TryCommand(start Starter) (Trials, error) {
	first, err := start(c.File(c.Tricky...))
	return Trials{First: first}, err
}

// TryWrapper tries the ordinary flags first, since a tricky value can stop a
// script altogether. ownFile is nil if the target has no flags file.
func (c Canary) TryWrapper(start Starter, ownFile []byte) (Trials, error) {
	first, err := start(c.File())
	trials := Trials{First: first, OfWrapper: true}
	if err != nil || !first.Worked() || !c.Delivered(first.Argv) {
		return trials, err
	}
	trials.Mangled, err = c.FindMangled(start)
	if err != nil || ownFile == nil {
		return trials, err
	}
	own, err := start(ownFile)
	trials.Own = &own
	return trials, err
}
