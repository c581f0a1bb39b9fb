package profile

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// A Setting's name is one of these words and then the name of the thing.
const (
	serviceSetting  = "service "
	recoverySetting = "recovery "
	keySetting      = "key "
	rightsSetting   = "rights "
)

// settings is a winsys.Reader that answers from a profile.
type settings struct {
	byKey map[string]*Setting
	files *files
	// lacksRights is true of a disk image, from which no file's rights are read.
	lacksRights bool
}

func newSettings(stored map[string]*Setting, described *files) settings {
	s := settings{byKey: map[string]*Setting{}, files: described}
	for name, setting := range stored {
		s.byKey[strings.ToLower(name)] = setting
		s.lacksRights = s.lacksRights || strings.HasPrefix(name, rightsSetting) && setting != nil && setting.Unsupported
	}
	return s
}

func (s settings) find(name string) (Setting, error) {
	setting := s.byKey[strings.ToLower(name)]
	switch {
	case setting == nil:
		return Setting{}, unanswered(s.files.missed, name)
	case setting.Unsupported:
		return Setting{}, errors.ErrUnsupported
	}
	return *setting, nil
}

func (s settings) Service(name string) (*winsys.Service, error) {
	setting, err := s.find(serviceSetting + name)
	stored := setting.Service
	if stored == nil {
		return nil, err
	}
	return &winsys.Service{
		BinPath:      stored.BinPath,
		DisplayName:  stored.DisplayName,
		Start:        winsys.StartType(stored.Start),
		Dependencies: stored.Dependencies,
	}, nil
}

func (s settings) Recovery(name string) (winsys.Recovery, error) {
	setting, err := s.find(recoverySetting + name)
	if setting.Recovery == nil {
		return winsys.Recovery{}, err
	}
	recovery := winsys.Recovery{ResetSeconds: setting.Recovery.ResetSeconds}
	for _, action := range setting.Recovery.Actions {
		recovery.Actions = append(recovery.Actions, winsys.Action(action))
	}
	return recovery, nil
}

func (s settings) Values(key string) (winsys.Values, error) {
	setting, err := s.find(keySetting + key)
	if setting.Values == nil {
		return nil, err
	}
	values := winsys.Values{}
	for name, value := range setting.Values {
		values[name] = winsys.Value{Type: value.Type, Text: value.Text, List: value.List, Number: value.Number}
	}
	return values, nil
}

// HasFirewallRule is asked only by an install.
func (s settings) HasFirewallRule(name string) (bool, error) {
	return false, unanswered(s.files.missed, "firewall rule "+name)
}

func (s settings) ACL(path string) (winsys.ACL, error) {
	if s.lacksRights {
		return winsys.ACL{}, errors.ErrUnsupported
	}
	if kindAt(s.files.byKey, s.files.style, path) == Absent {
		return winsys.ACL{}, fs.ErrNotExist
	}
	setting, err := s.find(rightsSetting + path)
	switch {
	case err != nil:
		return winsys.ACL{}, err
	case setting.Rights == nil:
		return winsys.ACL{}, fs.ErrNotExist
	}
	acl := winsys.ACL{Protected: setting.Rights.Protected, Owner: setting.Rights.Owner}
	for _, grant := range setting.Rights.Entries {
		acl.Entries = append(acl.Entries, winsys.ACE(grant))
	}
	return acl, nil
}

// settingsRecorder is a winsys.Reader that keeps every answer of another.
type settingsRecorder struct {
	winsys.Reader
	kept map[string]*Setting
}

// keep leaves out a setting that could not be read, which is then not collected.
func (r settingsRecorder) keep(name string, setting Setting, err error) {
	setting.Unsupported = errors.Is(err, errors.ErrUnsupported)
	if err == nil || setting.Unsupported || errors.Is(err, fs.ErrNotExist) {
		r.kept[strings.ToLower(name)] = &setting
	}
}

func (r settingsRecorder) Service(name string) (*winsys.Service, error) {
	service, err := r.Reader.Service(name)
	var setting Setting
	if service != nil {
		setting.Service = &Service{
			BinPath:      service.BinPath,
			DisplayName:  service.DisplayName,
			Start:        uint32(service.Start),
			Dependencies: service.Dependencies,
		}
	}
	r.keep(serviceSetting+name, setting, err)
	return service, err
}

func (r settingsRecorder) Recovery(name string) (winsys.Recovery, error) {
	recovery, err := r.Reader.Recovery(name)
	stored := &Recovery{ResetSeconds: recovery.ResetSeconds}
	for _, action := range recovery.Actions {
		stored.Actions = append(stored.Actions, Action(action))
	}
	r.keep(recoverySetting+name, Setting{Recovery: stored}, err)
	return recovery, err
}

func (r settingsRecorder) Values(key string) (winsys.Values, error) {
	values, err := r.Reader.Values(key)
	var setting Setting
	if values != nil {
		setting.Values = map[string]Value{}
	}
	for name, value := range values {
		setting.Values[name] = Value{Type: value.Type, Text: value.Text, List: value.List, Number: value.Number}
	}
	r.keep(keySetting+key, setting, err)
	return values, err
}

func (r settingsRecorder) ACL(path string) (winsys.ACL, error) {
	acl, err := r.Reader.ACL(path)
	var setting Setting
	if err == nil {
		setting.Rights = &Rights{Protected: acl.Protected, Owner: acl.Owner}
		for _, entry := range acl.Entries {
			setting.Rights.Entries = append(setting.Rights.Entries, Grant(entry))
		}
	}
	r.keep(rightsSetting+path, setting, err)
	return acl, err
}
