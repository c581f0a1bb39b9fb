package launcher

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher/logfile"
)

// storedV1 is version 1 of the settings file. Released images hold it, so it never changes.
type storedV1 struct {
	Version     int               `json:"version"`
	Kubelet     string            `json:"kubelet"`
	DefaultArgs []string          `json:"default_args"`
	FlagsFile   string            `json:"flags_file"`
	ExtraArgs   []string          `json:"extra_args,omitempty"`
	Environment map[string]string `json:"environment,omitempty"`
	Log         storedLogV1       `json:"log"`
}

// storedLogV1 is also the argument of the log command.
type storedLogV1 struct {
	Path     string `json:"path"`
	MaxBytes int64  `json:"max_bytes"`
	MaxFiles int    `json:"max_files"`
}

func storeLog(log logfile.Log) storedLogV1 {
	return storedLogV1{Path: log.Path, MaxBytes: log.MaxBytes, MaxFiles: log.MaxFiles}
}

func (s storedLogV1) log() logfile.Log {
	return logfile.Log{Path: s.Path, MaxBytes: s.MaxBytes, MaxFiles: s.MaxFiles}
}

// ParseSettings reads a settings file. With an error it still returns the fields that it could read.
func ParseSettings(data []byte) (Settings, error) {
	var stored storedV1
	source, err := text.Decode(data)
	if err == nil {
		err = json.Unmarshal([]byte(source), &stored)
	}
	settings := Settings{
		Kubelet:     stored.Kubelet,
		DefaultArgs: stored.DefaultArgs,
		FlagsFile:   stored.FlagsFile,
		ExtraArgs:   stored.ExtraArgs,
		Environment: stored.Environment,
		Log:         stored.Log.log(),
	}
	switch {
	case stored.Version > 1:
		return settings, fmt.Errorf("it is from a newer kubeletsvc (format %d)", stored.Version)
	case err != nil:
		return settings, fmt.Errorf("it is damaged: %w", err)
	case stored.Version < 1 || stored.Kubelet == "" || stored.FlagsFile == "":
		return settings, errors.New("it lacks version, kubelet or flags_file")
	}
	return settings, nil
}

// Encode returns the settings file, with one argument on each line.
func (s Settings) Encode() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(storedV1{
		Version:     1,
		Kubelet:     s.Kubelet,
		DefaultArgs: s.DefaultArgs,
		FlagsFile:   s.FlagsFile,
		ExtraArgs:   s.ExtraArgs,
		Environment: s.Environment,
		Log:         storeLog(s.Log),
	})
	if err != nil {
		panic(err) // Plain data always encodes.
	}
	return out.Bytes()
}
