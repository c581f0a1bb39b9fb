package launcher

import (
	"encoding/json"
	"os"
)

// LogCommand is the subcommand that writes kubelet's log where the launcher
// itself has become kubelet: "log POLICY".
const LogCommand = "log"

// CopyLog logs standard input until kubelet closes it.
func CopyLog(policy string) error {
	var stored storedLogV1
	if err := json.Unmarshal([]byte(policy), &stored); err != nil {
		return err
	}
	// Leaving before kubelet would break its standard error, which kills a Go program.
	outliveKubelet()
	stored.log().Copy(os.Stdin)
	return nil
}
