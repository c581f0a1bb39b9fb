package launcher

import (
	"encoding/json"
	"os"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher/logfile"
)

// LogCommand is the subcommand that writes kubelet's log where the launcher
// itself has become kubelet: "log POLICY".
const LogCommand = "log"

// CopyLog logs standard input until kubelet closes it.
func CopyLog(policy string) error {
	var log logfile.Log
	if err := json.Unmarshal([]byte(policy), &log); err != nil {
		return err
	}
	// Leaving before kubelet would break its standard error, which kills a Go program.
	outliveKubelet()
	log.Copy(os.Stdin)
	return nil
}
