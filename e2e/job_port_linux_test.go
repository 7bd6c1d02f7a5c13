package e2e

import (
	"strings"
	"testing"
)

func TestANewJobGivesItsPort(t *testing.T) {
	needs(t, "python3")
	w := newWorld(t)
	w.needsSandbox()
	// The second job starts while the first one's port is open.
	const serve = `python3 -S -c 'import socket, time; s = socket.create_server(("127.0.0.1", 0)); open("port", "w").write(str(s.getsockname()[1])); time.sleep(60)'`
	results := w.task(call("bash", args{"command": serve, "background": true}), bash("until test -s port; do sleep 0.05; done"),
		call("bash", args{"command": "echo ready; sleep 60", "background": true}))
	lacks(t, results[2], "listening")
	if !strings.HasPrefix(results[0], "[listening on port "+w.read("port")+"]\n") {
		t.Errorf("the port is %s, and the result %q", w.read("port"), results[0])
	}
}
