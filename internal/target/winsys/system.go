// Package winsys is the only way to Windows' service control manager (SCM),
// registry, firewall and file rights. Profiles store its types, so their JSON names never change.
package winsys

import (
	"context"
	"strings"
	"time"
)

// System is a Windows machine. A method returns errors.ErrUnsupported where the
// machine has no such setting.
type System interface {
	Reader
	Writer
	Services
}

// Reader reads a machine's settings, and cannot change them.
type Reader interface {
	// Service returns nil if there is no such service.
	Service(name string) (*Service, error)
	Recovery(name string) (Recovery, error)
	// Values reads a key under HKEY_LOCAL_MACHINE, and returns nil if it is absent or only holds subkeys.
	Values(key string) (Values, error)
	HasFirewallRule(name string) (bool, error)
	ACL(path string) (ACL, error)
}

// Writer changes a machine's settings.
type Writer interface {
	// SetService creates a service or updates it in place; nil deletes it.
	SetService(ctx context.Context, name string, service *Service) error
	SetRecovery(name string, recovery Recovery) error
	// SetValues makes a key hold exactly these values; nil deletes the key.
	SetValues(key string, values Values) error
	// SetFirewallRule allows inbound TCP on a port; 0 deletes the rule.
	SetFirewallRule(ctx context.Context, name string, port int) error
	// SetACL changes the rights of this file or folder alone, never of its children.
	SetACL(path string, acl ACL) error
}

// Services starts, stops and watches the services of a running machine.
type Services interface {
	// Running reports whether the service is in any state but Stopped.
	Running(name string) (bool, error)
	// Crashed reports whether the service is Stopped because its process died.
	// The SCM may then have queued a recovery action, which nothing can cancel.
	Crashed(name string) (bool, error)
	Start(ctx context.Context, name string) error
	// Stop returns once the service is Stopped.
	Stop(ctx context.Context, name string) error
}

// ServicesKey holds one key for each service.
const ServicesKey = `SYSTEM\CurrentControlSet\Services`

// StartType says when the SCM starts a service.
type StartType uint32

// The start types, as Windows numbers them.
const (
	Automatic StartType = 2
	Manual    StartType = 3
	Disabled  StartType = 4
)

func (t StartType) String() string {
	return map[StartType]string{Automatic: "Automatic", Manual: "Manual", Disabled: "Disabled"}[t]
}

// Service is a service's configuration.
type Service struct {
	BinPath      string    `json:"bin_path"`
	DisplayName  string    `json:"display_name"`
	Start        StartType `json:"start"`
	Dependencies []string  `json:"dependencies,omitempty"`
}

// ServiceOf returns the service that a key under ServicesKey describes, or nil if it describes none.
func ServiceOf(values Values) *Service {
	if values.Get("ImagePath").Type == 0 {
		return nil
	}
	return &Service{
		BinPath:      values.Get("ImagePath").Text,
		DisplayName:  values.Get("DisplayName").Text,
		Start:        StartType(values.Get("Start").Number),
		Dependencies: values.Get("DependOnService").List,
	}
}

// Recovery is what the SCM does when a service dies. The last action repeats.
type Recovery struct {
	Actions      []Action `json:"actions,omitempty"`
	ResetSeconds uint32   `json:"reset_seconds,omitempty"`
}

// Action is one step of recovery.
type Action struct {
	Type  int           `json:"type"`
	Delay time.Duration `json:"delay_ns"`
}

// Restart is the Action type that starts the service again.
const Restart = 1

// RestartsForever reports whether the SCM never gives up on the service.
func (r Recovery) RestartsForever() bool {
	return len(r.Actions) > 0 && r.Actions[len(r.Actions)-1].Type == Restart
}

// Values are a registry key's values, by name.
type Values map[string]Value

// Get finds a value as Windows does, whatever the case of its name. One that is absent is empty.
func (v Values) Get(name string) Value { return v[v.Spelling(name)] }

// Spelling returns a name in the case that it has in the key.
func (v Values) Spelling(name string) string {
	for stored := range v {
		if strings.EqualFold(stored, name) {
			return stored
		}
	}
	return name
}

// Value is a registry value. Type says which other field holds it.
type Value struct {
	Type   uint32   `json:"type"`
	Text   string   `json:"text,omitempty"`
	List   []string `json:"list,omitempty"`
	Number uint64   `json:"number,omitempty"`
	Bytes  []byte   `json:"-"`
}

// The registry's value types, as Windows numbers them.
const (
	String       = 1
	ExpandString = 2
	DWord        = 4
	MultiString  = 7
	QWord        = 11
)
