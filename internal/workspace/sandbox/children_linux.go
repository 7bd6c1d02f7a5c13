package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// grace is how long a process has between SIGTERM and SIGKILL.
const grace = 400 * time.Millisecond

// children are a helper's commands. The helper adopts their orphans, so that
// all that they start, daemons too, stays below it.
type children struct {
	mu     sync.Mutex
	exits  map[int]chan syscall.WaitStatus
	forked chan struct{}
}

type child struct {
	pid  int
	exit <-chan syscall.WaitStatus
}

func (c *children) startReaping() {
	c.exits, c.forked = map[int]chan syscall.WaitStatus{}, make(chan struct{}, 1)
	go func() {
		for {
			var status syscall.WaitStatus
			pid, err := syscall.Wait4(-1, &status, 0, nil)
			if errors.Is(err, unix.ECHILD) {
				<-c.forked
			}
			c.mu.Lock()
			if exit, ok := c.exits[pid]; ok {
				exit <- status
				delete(c.exits, pid)
			}
			c.mu.Unlock()
		}
	}()
}

// fork starts a program in a session of its own, as confined as the calling thread.
// The first three files are its stdout, its stderr and its stdin.
func (c *children) fork(path string, args, env []string, dir string, files []int) (child, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	pid, err := syscall.ForkExec(path, args, &syscall.ProcAttr{
		Dir: dir, Env: env, Files: []uintptr{uintptr(files[2]), uintptr(files[0]), uintptr(files[1])},
		Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return child{}, fmt.Errorf("%s in %s: %w", path, dir, err)
	}
	exit := make(chan syscall.WaitStatus, 1)
	c.exits[pid] = exit
	select {
	case c.forked <- struct{}{}:
	default:
	}
	return child{pid, exit}, nil
}

func anyChild() bool {
	return !errors.Is(unix.Waitid(unix.P_ALL, 0, nil, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil), unix.ECHILD)
}

// stop ends a command's session, and the sessions that its processes have started.
func (c *children) stop(leader int) {
	sessions := map[int]bool{leader: true}
	terminate(func(p process, parentChosen bool) bool {
		if parentChosen {
			sessions[p.session] = true
		}
		return sessions[p.session]
	})
}

// stopAll ends every process, and lets no new one start.
func (c *children) stopAll() {
	c.mu.Lock()
	terminate(func(process, bool) bool { return true })
}

// terminate ends the chosen among this process's descendants. It gives up on
// those that outlast SIGKILL, such as what sudo started.
func terminate(choose func(p process, parentChosen bool) bool) {
	for began, first := time.Now(), true; anyChild() && time.Since(began) < 2*grace; first = false {
		byParent := processes()
		var chosen []int
		var walk func(parent int, parentChosen bool)
		walk = func(parent int, parentChosen bool) {
			for _, p := range byParent[parent] {
				yes := choose(p, parentChosen)
				if yes && !p.zombie {
					chosen = append(chosen, p.pid)
				}
				walk(p.pid, yes)
			}
		}
		if walk(os.Getpid(), false); len(chosen) == 0 {
			return
		}
		for _, pid := range chosen {
			if first {
				_ = unix.Kill(pid, unix.SIGTERM)
			} else if time.Since(began) > grace {
				_ = unix.Kill(pid, unix.SIGKILL)
			}
		}
		time.Sleep(time.Millisecond + time.Since(began)/8)
	}
}

type process struct {
	pid, session int
	zombie       bool
}

// processes returns all processes, by parent.
func processes() map[int][]process {
	byParent := map[int][]process{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// After the name, which may hold anything: state, parent, group, session; threads are 18th.
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) < 18 {
			continue
		}
		parent, _ := strconv.Atoi(string(fields[1]))
		session, _ := strconv.Atoi(string(fields[3]))
		byParent[parent] = append(byParent[parent], process{pid, session, fields[0][0] == 'Z' && string(fields[17]) == "1"})
	}
	return byParent
}
