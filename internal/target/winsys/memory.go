package winsys

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"strings"
)

// Memory is a System that holds its changes in memory. It reads every other
// setting from its base. Without a base it is an empty machine.
type Memory struct {
	base     Reader
	services map[string]*Service
	recovery map[string]Recovery
	keys     map[string]Values
	rules    map[string]bool
	acls     map[string]ACL
}

// NewMemory returns a Memory over base, which may be nil.
func NewMemory(base Reader) *Memory {
	return &Memory{
		base:     base,
		services: map[string]*Service{},
		recovery: map[string]Recovery{},
		keys:     map[string]Values{},
		rules:    map[string]bool{},
		acls:     map[string]ACL{},
	}
}

// recall prefers what was set, then the base, then the zero value.
func recall[T any](m *Memory, set map[string]T, name string, read func(Reader, string) (T, error)) (T, error) {
	value, ok := set[strings.ToLower(name)]
	if ok || m.base == nil {
		return value, nil
	}
	return read(m.base, name)
}

func remember[T any](set map[string]T, name string, value T) error {
	set[strings.ToLower(name)] = value
	return nil
}

func (m *Memory) Service(name string) (*Service, error) {
	return recall(m, m.services, name, Reader.Service)
}

func (m *Memory) SetService(_ context.Context, name string, service *Service) error {
	if service == nil {
		_ = m.SetRecovery(name, Recovery{})
	}
	return remember(m.services, name, service)
}

func (m *Memory) Recovery(name string) (Recovery, error) {
	return recall(m, m.recovery, name, Reader.Recovery)
}

func (m *Memory) SetRecovery(name string, recovery Recovery) error {
	return remember(m.recovery, name, recovery)
}

func (m *Memory) Running(string) (bool, error)        { return false, nil }
func (m *Memory) Crashed(string) (bool, error)        { return false, nil }
func (m *Memory) Start(context.Context, string) error { return errors.ErrUnsupported }
func (m *Memory) Stop(context.Context, string) error  { return nil }

func (m *Memory) Values(key string) (Values, error) {
	values, err := recall(m, m.keys, key, Reader.Values)
	return maps.Clone(values), err
}

func (m *Memory) SetValues(key string, values Values) error {
	return remember(m.keys, key, maps.Clone(values))
}

func (m *Memory) HasFirewallRule(name string) (bool, error) {
	return recall(m, m.rules, name, Reader.HasFirewallRule)
}

func (m *Memory) SetFirewallRule(_ context.Context, name string, port int) error {
	return remember(m.rules, name, port != 0)
}

func (m *Memory) ACL(path string) (ACL, error) {
	acl, err := recall(m, m.acls, path, Reader.ACL)
	if errors.Is(err, fs.ErrNotExist) {
		return ACL{}, nil // The file exists only in the overlay of a dry run.
	}
	return acl, err
}

func (m *Memory) SetACL(path string, acl ACL) error { return remember(m.acls, path, acl) }
