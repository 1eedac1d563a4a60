package tether

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/windows"
)

// tie puts the child in a job, which Windows ends when its last handle closes.
func tie(pid int) (release func(), err error) {
	child, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return nil, err
	}
	defer func() { _ = windows.CloseHandle(child) }()
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	release = func() {
		_ = setLimits(job, 0) // an agent that a login helper has left may stay
		_ = windows.CloseHandle(job)
	}
	if err = setLimits(job, windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err == nil {
		err = windows.AssignProcessToJobObject(job, child)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func removeAfterwards(string) (release func(), err error) { return nil, errors.ErrUnsupported }

func setLimits(job windows.Handle, flags uint32) error {
	var info windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	info.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(job,
		windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	return err
}

func alive(pid int) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return !errors.Is(err, windows.ERROR_INVALID_PARAMETER) // another user's process cannot be opened
	}
	defer func() { _ = windows.CloseHandle(process) }()
	event, _ := windows.WaitForSingleObject(process, 0)
	return event != windows.WAIT_OBJECT_0
}
