package winsys

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf16"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/process"
)

// Native is this machine.
type Native struct{}

const stopTimeout = 30 * time.Second

// Service reads the registry, because QueryServiceConfig stops at 8 KB.
func (n Native) Service(name string) (*Service, error) {
	values, err := n.Values(ServicesKey + `\` + name)
	if err != nil || values["ImagePath"].Type == 0 {
		return nil, err
	}
	return &Service{
		BinPath:      values["ImagePath"].Text,
		DisplayName:  values["DisplayName"].Text,
		Start:        StartType(values["Start"].Number),
		Dependencies: values["DependOnService"].List,
	}, nil
}

// SetService never deletes and recreates: a deleted service lingers while anyone holds it open.
func (n Native) SetService(name string, service *Service) error {
	if service == nil {
		return n.deleteService(name)
	}
	binPath, displayName := windows.StringToUTF16Ptr(service.BinPath), windows.StringToUTF16Ptr(service.DisplayName)
	// An empty list clears the dependencies, where nil would keep them.
	dependencies := &utf16.Encode([]rune(strings.Join(service.Dependencies, "\x00") + "\x00\x00"))[0]
	err := withService(name, windows.SERVICE_CHANGE_CONFIG, func(s *mgr.Service) error {
		return windows.ChangeServiceConfig(s.Handle, windows.SERVICE_NO_CHANGE, uint32(service.Start),
			windows.SERVICE_NO_CHANGE, binPath, nil, nil, dependencies, nil, nil, displayName)
	})
	if !errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return err
	}
	scm, err := windows.OpenSCManager(nil, nil, windows.SC_MANAGER_CREATE_SERVICE)
	if err != nil {
		return err
	}
	defer windows.CloseServiceHandle(scm)
	handle, err := windows.CreateService(scm, windows.StringToUTF16Ptr(name), displayName, windows.SERVICE_QUERY_STATUS,
		windows.SERVICE_WIN32_OWN_PROCESS, uint32(service.Start), windows.SERVICE_ERROR_NORMAL, binPath, nil, nil, dependencies, nil, nil)
	if err != nil {
		return err
	}
	return windows.CloseServiceHandle(handle)
}

func (n Native) deleteService(name string) error {
	if err := n.Stop(name); err != nil {
		return err
	}
	err := withService(name, windows.DELETE, (*mgr.Service).Delete)
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return nil
	}
	if err != nil && !errors.Is(err, windows.ERROR_SERVICE_MARKED_FOR_DELETE) {
		return err
	}
	if !process.Await(context.TODO(), stopTimeout, func() bool {
		_, err := State(name)
		return errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST)
	}) {
		return fmt.Errorf("service %s is marked for deletion but still open; close the Services console or reboot", name)
	}
	return nil
}

func (Native) Recovery(name string) (Recovery, error) {
	var recovery Recovery
	err := withService(name, windows.SERVICE_QUERY_CONFIG, func(s *mgr.Service) error {
		actions, err := s.RecoveryActions()
		if err != nil || len(actions) == 0 {
			return err
		}
		for _, action := range actions {
			recovery.Actions = append(recovery.Actions, Action(action))
		}
		recovery.ResetSeconds, err = s.ResetPeriod()
		return err
	})
	return recovery, settingError(err)
}

func (Native) SetRecovery(name string, recovery Recovery) error {
	return settingError(withService(name, windows.SERVICE_CHANGE_CONFIG|windows.SERVICE_START, func(s *mgr.Service) error {
		if len(recovery.Actions) == 0 {
			return s.ResetRecoveryActions()
		}
		actions := make([]mgr.RecoveryAction, len(recovery.Actions))
		for i, action := range recovery.Actions {
			actions[i] = mgr.RecoveryAction(action)
		}
		return s.SetRecoveryActions(actions, recovery.ResetSeconds)
	}))
}

// settingError treats an absent service as one without the setting.
func settingError(err error) error {
	switch {
	case errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST):
		return nil
	case errors.Is(err, windows.ERROR_INVALID_LEVEL):
		return errors.ErrUnsupported
	}
	return err
}

func queryStatus(name string) (windows.SERVICE_STATUS, error) {
	var status windows.SERVICE_STATUS
	err := withService(name, windows.SERVICE_QUERY_STATUS, func(s *mgr.Service) error {
		return windows.QueryServiceStatus(s.Handle, &status)
	})
	return status, err
}

// State returns a service's state as the SCM has it.
func State(name string) (svc.State, error) {
	status, err := queryStatus(name)
	return svc.State(status.CurrentState), err
}

func (Native) Crashed(name string) (bool, error) {
	status, err := queryStatus(name)
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return false, nil
	}
	aborted := windows.Errno(status.Win32ExitCode) == windows.ERROR_PROCESS_ABORTED
	return status.CurrentState == windows.SERVICE_STOPPED && aborted, err
}

func (Native) Running(name string) (bool, error) {
	state, err := State(name)
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return false, nil
	}
	return err == nil && state != svc.Stopped, err
}

func (Native) Start(name string) error {
	err := withService(name, windows.SERVICE_START, func(s *mgr.Service) error { return s.Start() })
	if errors.Is(err, windows.ERROR_SERVICE_ALREADY_RUNNING) {
		return nil
	}
	return err
}

func (n Native) Stop(name string) error {
	var err error
	asked := false
	stopped := process.Await(context.TODO(), stopTimeout, func() bool {
		running, queryErr := n.Running(name)
		if err = queryErr; running && !asked {
			// A service that is still starting refuses, so ask until it accepts.
			refusal := withService(name, windows.SERVICE_STOP, func(s *mgr.Service) error {
				_, err := s.Control(svc.Stop)
				return err
			})
			if asked = refusal == nil; errors.Is(refusal, windows.ERROR_DEPENDENT_SERVICES_RUNNING) {
				err = fmt.Errorf("%w; stop those first, or use verify_method = static", refusal)
			} else if errors.Is(refusal, windows.ERROR_ACCESS_DENIED) {
				err = refusal
			}
		}
		return !running || err != nil
	})
	if !stopped {
		return fmt.Errorf("stopping service %s: %w after %s", name, process.ErrTimeout, stopTimeout)
	}
	return err
}

// withService asks for no more access than it needs, so that reading works for any user.
func withService(name string, access uint32, use func(*mgr.Service) error) error {
	scm, err := windows.OpenSCManager(nil, nil, windows.SC_MANAGER_CONNECT)
	if err != nil {
		return fmt.Errorf("connecting to the service control manager: %w", err)
	}
	defer windows.CloseServiceHandle(scm)
	handle, err := windows.OpenService(scm, windows.StringToUTF16Ptr(name), access)
	if err == nil {
		defer windows.CloseServiceHandle(handle)
		err = use(&mgr.Service{Name: name, Handle: handle})
	}
	if err != nil {
		return fmt.Errorf("service %s: %w", name, err)
	}
	return nil
}
