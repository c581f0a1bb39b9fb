package process

import (
	"fmt"
	"os"
)

// OwnProgram returns the content of the running program's file.
func OwnProgram() ([]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding this program's file: %w", err)
	}
	return os.ReadFile(path)
}
