package shell

import (
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
)

// startHolding starts a process that holds files, and writes to the job that it returns.
func startHolding(t *testing.T, files ...*os.File) *Job {
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	cmd := exec.CommandContext(t.Context(), "sleep", "60")
	cmd.Stdout, cmd.ExtraFiles, cmd.SysProcAttr = writer, files, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Wait(), reader.Close() })
	return &Job{pipe: reader}
}

func TestAPortBelongsToTheJobThatListens(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()

	server, other := startHolding(t, socket), startHolding(t)
	if got, want := server.Ports(), listener.Addr().(*net.TCPAddr).Port; !slices.Equal(got, []int{want}) {
		t.Errorf("the server has the ports %v, want %d", got, want)
	}
	if got := other.Ports(); got != nil {
		t.Errorf("another job has the ports %v", got)
	}
}
