package windows

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/watch"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// registry is the winsys.Reader for a machine of which we have only the SYSTEM hive.
type registry struct {
	system *hive
	// controlSet is the key that CurrentControlSet will stand for at the next boot, such as ControlSet001.
	controlSet string
	// keys remembers what was read, because a service is resolved many times.
	keys map[string]winsys.Values
	// image hears of each failure, because a check may pass over it.
	image *target.Target
}

func newRegistry(system *hive, image *target.Target) (*registry, error) {
	controlSet, err := defaultControlSet(system)
	if err != nil && system.isDirty {
		return nil, fmt.Errorf("%s is dirty, and cannot be read without its logs. %s", hivePath, shutDownFix)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", hivePath, err)
	}
	return &registry{system, controlSet, map[string]winsys.Values{}, image}, nil
}

func defaultControlSet(system *hive) (string, error) {
	selection, err := system.values("Select")
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("ControlSet%03d", selection.Get("Default").Number)
	services, err := system.key(name + `\Services`)
	if err == nil && services == nil {
		err = damagedHive(`Select\Default names no control set with services`)
	}
	return name, err
}

func (r *registry) Values(key string) (winsys.Values, error) {
	path, isInHive := strings.CutPrefix(strings.ToLower(key)+`\`, `system\`)
	if !isInHive {
		return nil, errors.ErrUnsupported
	}
	if rest, isCurrent := strings.CutPrefix(path, `currentcontrolset\`); isCurrent {
		path = r.controlSet + `\` + rest
	}
	values, isKnown := r.keys[path]
	if !isKnown {
		var err error
		if values, err = r.system.values(path); err != nil {
			err = fmt.Errorf("%s: %w", hivePath, err)
			watch.Note(r.image, hivePath, err)
			return nil, err
		}
		r.keys[path] = values
	}
	return maps.Clone(values), nil
}

func (r *registry) Service(name string) (*winsys.Service, error) {
	values, err := r.Values(winsys.ServicesKey + `\` + name)
	return winsys.ServiceOf(values), err
}

// Recovery reads FailureActions. That is a SERVICE_FAILURE_ACTIONS structure of five 32-bit fields, whose pointers
// mean nothing, followed by a type and a delay in milliseconds for each action.
func (r *registry) Recovery(name string) (winsys.Recovery, error) {
	const (
		countOffset = 12
		headerSize  = 20
		actionSize  = 8
	)
	var recovery winsys.Recovery
	values, err := r.Values(winsys.ServicesKey + `\` + name)
	stored := values.Get("FailureActions").Bytes
	if err != nil || len(stored) < headerSize {
		return recovery, err
	}
	count := int64(binary.LittleEndian.Uint32(stored[countOffset:]))
	// Windows can do nothing with a value that is shorter than it claims.
	if count == 0 || headerSize+count*actionSize > int64(len(stored)) {
		return recovery, nil
	}
	recovery.ResetSeconds = binary.LittleEndian.Uint32(stored)
	for i := range count {
		action := stored[headerSize+i*actionSize:]
		recovery.Actions = append(recovery.Actions, winsys.Action{
			Type:  int(binary.LittleEndian.Uint32(action)),
			Delay: time.Duration(binary.LittleEndian.Uint32(action[4:])) * time.Millisecond,
		})
	}
	return recovery, nil
}

// HasFirewallRule is not answered, because only an install asks.
func (*registry) HasFirewallRule(string) (bool, error) { return false, errors.ErrUnsupported }

// ACL is not answered, because no Source carries access rights. The result says so.
func (*registry) ACL(string) (winsys.ACL, error) { return winsys.ACL{}, errors.ErrUnsupported }
