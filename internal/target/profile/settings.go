package profile

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// A Setting's name is one of these words and then the name of the thing, in lower case.
const (
	serviceSetting  = "service "
	recoverySetting = "recovery "
	keySetting      = "key "
	rightsSetting   = "rights "
)

// settings is a winsys.Reader that answers from a profile.
type settings struct {
	byName map[string]*Setting
	files  *files
}

func (s settings) find(name string) (Setting, error) {
	setting := s.byName[strings.ToLower(name)]
	switch {
	case setting == nil:
		return Setting{}, s.files.unanswered(name)
	case setting.Unsupported:
		return Setting{}, errors.ErrUnsupported
	}
	return *setting, nil
}

func (s settings) Service(name string) (*winsys.Service, error) {
	setting, err := s.find(serviceSetting + name)
	return setting.Service, err
}

func (s settings) Recovery(name string) (winsys.Recovery, error) {
	setting, err := s.find(recoverySetting + name)
	if setting.Recovery == nil {
		return winsys.Recovery{}, err
	}
	return *setting.Recovery, nil
}

func (s settings) Values(key string) (winsys.Values, error) {
	setting, err := s.find(keySetting + key)
	return maps.Clone(setting.Values), err
}

// HasFirewallRule is asked only by an install.
func (s settings) HasFirewallRule(name string) (bool, error) {
	return false, s.files.unanswered("firewall rule " + name)
}

func (s settings) ACL(path string) (winsys.ACL, error) {
	// If one file's rights could not be asked for, this is a disk image, from which none are read.
	for name, setting := range s.byName {
		if strings.HasPrefix(name, rightsSetting) && setting != nil && setting.Unsupported {
			return winsys.ACL{}, errors.ErrUnsupported
		}
	}
	if s.files.kindAt(path) == Absent {
		return winsys.ACL{}, fs.ErrNotExist
	}
	setting, err := s.find(rightsSetting + path)
	if setting.Rights == nil {
		return winsys.ACL{}, cmp.Or(err, fs.ErrNotExist)
	}
	return *setting.Rights, nil
}

// settingsRecorder is a winsys.Reader that keeps every answer of another.
type settingsRecorder struct {
	winsys.Reader
	kept map[string]*Setting
}

// keep leaves out a setting that could not be read, which is then not collected.
func (r settingsRecorder) keep(name string, setting Setting, err error) {
	name = strings.ToLower(name)
	switch {
	case err == nil:
		r.kept[name] = &setting
	case errors.Is(err, errors.ErrUnsupported):
		r.kept[name] = &Setting{Unsupported: true}
	case errors.Is(err, fs.ErrNotExist):
		r.kept[name] = &Setting{}
	}
}

func (r settingsRecorder) Service(name string) (*winsys.Service, error) {
	service, err := r.Reader.Service(name)
	r.keep(serviceSetting+name, Setting{Service: service}, err)
	return service, err
}

func (r settingsRecorder) Recovery(name string) (winsys.Recovery, error) {
	recovery, err := r.Reader.Recovery(name)
	r.keep(recoverySetting+name, Setting{Recovery: &recovery}, err)
	return recovery, err
}

func (r settingsRecorder) Values(key string) (winsys.Values, error) {
	values, err := r.Reader.Values(key)
	r.keep(keySetting+key, Setting{Values: maps.Clone(values)}, err)
	return values, err
}

func (r settingsRecorder) ACL(path string) (winsys.ACL, error) {
	acl, err := r.Reader.ACL(path)
	r.keep(rightsSetting+path, Setting{Rights: &acl}, err)
	return acl, err
}
