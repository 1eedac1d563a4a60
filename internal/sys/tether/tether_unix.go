//go:build unix

package tether

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// killAll is a script that kills the process group $1, and the groups that it has started: Pulumi gives
// each plugin one of its own. It finds them by parent and, where there is a /proc, by session, which
// also finds orphans.
const killAll = `
leader=$1
for child in $(pgrep -P "$leader"); do kill -s KILL -- "-$child"; done
kill -s KILL -- "-$leader"
for stat in /proc/[0-9]*/stat; do
	line=
	while read -r next; do line=$next; done < "$stat" # the last, since a program's name may hold a newline
	set -- ${line##*) } # state, parent, group, session
	[ "$4" = "$leader" ] && kill -s KILL -- "-$3"
done`

func shell(script, argument string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", script, "planls-tether", argument)
	cmd.Dir, cmd.Env = "/", []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a signal to our group must spare it
	return cmd
}

// Kill ends what is left of a child that leads a session, and of all that it has started.
func Kill(child *os.Process) {
	_ = shell(killAll, strconv.Itoa(child.Pid)).Run() // its status is that of its last test
}

// tie does not use Linux's own signal on a parent's death, which would reach the child but not its children.
func tie(group int) (release func(), err error) { return afterwards(killAll, strconv.Itoa(group)) }

// removeAfterwards tries twice, since a child that is being killed may still be writing there.
func removeAfterwards(dir string) (release func(), err error) {
	return afterwards(`PATH=/usr/bin:/bin:$PATH; rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }`, dir)
}

// afterwards starts a shell that reads a pipe, which closes when this process ends in whatever way,
// and then runs a script.
func afterwards(script, argument string) (release func(), err error) {
	watcher := shell("read -r line\n"+script, argument)
	if _, err := watcher.StdinPipe(); err != nil {
		return nil, err
	}
	if err := watcher.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = watcher.Process.Kill() // before Wait closes the pipe
		_ = watcher.Wait()
	}, nil
}

func alive(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
