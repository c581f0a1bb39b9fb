// Package pos says where something was read from.
package pos

import "fmt"

// Origin is the place that something was read from. For what lives in the
// Windows registry, File names the value and Line is 0.
type Origin struct {
	File string
	Line int
}

func (o Origin) String() string {
	if o.Line == 0 {
		return o.File
	}
	return fmt.Sprintf("%s:%d", o.File, o.Line)
}
