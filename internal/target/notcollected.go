package target

import "slices"

// NotCollected lists what has been asked of a profile, and is not in it. A check may have taken such a thing for
// absent, so whoever runs checks must look here afterwards. The methods do nothing on nil, which other targets have.
type NotCollected struct{ names []string }

// Add notes a path, or a Windows setting.
func (n *NotCollected) Add(name string) {
	if !slices.Contains(n.names, name) {
		n.names = append(n.names, name)
	}
}

// Take returns the list, and empties it.
func (n *NotCollected) Take() []string {
	if n == nil {
		return nil
	}
	names := n.names
	n.names = nil
	return names
}

// Overlook runs a function whose requests decide nothing, and notes none of them.
func (n *NotCollected) Overlook(ask func()) {
	if n != nil {
		defer func(before []string) { n.names = before }(n.names)
	}
	ask()
}
