package winsvc

import (
	"fmt"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"
)

// With asks for no more access than it needs, so that reading works for any user.
func With(name string, access uint32, use func(*mgr.Service) error) error {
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

// Status returns all that the SCM says of a service's state.
func Status(name string) (windows.SERVICE_STATUS, error) {
	var status windows.SERVICE_STATUS
	err := With(name, windows.SERVICE_QUERY_STATUS, func(s *mgr.Service) error {
		return windows.QueryServiceStatus(s.Handle, &status)
	})
	return status, err
}

// State returns a service's state as the SCM has it.
func State(name string) (svc.State, error) {
	status, err := Status(name)
	return svc.State(status.CurrentState), err
}
