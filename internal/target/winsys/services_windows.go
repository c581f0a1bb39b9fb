package winsys

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc/mgr"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/winsvc"
)

// Native is this machine.
type Native struct{}

// Service reads the registry, because QueryServiceConfig stops at 8 KB.
func (n Native) Service(name string) (*Service, error) {
	values, err := n.Values(ServicesKey + `\` + name)
	if err != nil {
		return nil, err
	}
	return ServiceOf(values), nil
}

// SetService never deletes and recreates: a deleted service lingers while anyone holds it open.
func (n Native) SetService(ctx context.Context, name string, service *Service) error {
	if service == nil {
		return n.deleteService(ctx, name)
	}
	binPath := windows.StringToUTF16Ptr(service.BinPath)
	displayName := windows.StringToUTF16Ptr(service.DisplayName)
	// An empty list clears the dependencies, where nil would keep them.
	dependencies := &utf16.Encode([]rune(strings.Join(service.Dependencies, "\x00") + "\x00\x00"))[0]
	err := winsvc.With(name, windows.SERVICE_CHANGE_CONFIG, func(s *mgr.Service) error {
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
	handle, err := windows.CreateService(scm, windows.StringToUTF16Ptr(name), displayName,
		windows.SERVICE_QUERY_STATUS, windows.SERVICE_WIN32_OWN_PROCESS, uint32(service.Start),
		windows.SERVICE_ERROR_NORMAL, binPath, nil, nil, dependencies, nil, nil)
	if err != nil {
		return err
	}
	return windows.CloseServiceHandle(handle)
}

func (n Native) deleteService(ctx context.Context, name string) error {
	if err := n.Stop(ctx, name); err != nil {
		return err
	}
	err := winsvc.With(name, windows.DELETE, (*mgr.Service).Delete)
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return nil
	}
	if err != nil && !errors.Is(err, windows.ERROR_SERVICE_MARKED_FOR_DELETE) {
		return err
	}
	isGone := process.Await(ctx, stopTimeout, func() bool {
		_, err := winsvc.State(name)
		return errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST)
	})
	switch {
	case isGone:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return fmt.Errorf("service %s is marked for deletion but still open; close the Services console or reboot", name)
}

func (Native) Recovery(name string) (Recovery, error) {
	var recovery Recovery
	err := winsvc.With(name, windows.SERVICE_QUERY_CONFIG, func(s *mgr.Service) error {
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
	// Windows asks for the right to start a service before it lets one set a restart action.
	const access = windows.SERVICE_CHANGE_CONFIG | windows.SERVICE_START
	return settingError(winsvc.With(name, access, func(s *mgr.Service) error {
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
