package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assay-agent/assay/internal/config"
)

// serve is a slow server, for which each line that starts with "bad" is an error.
func serve(from io.Reader, to io.Writer, delay time.Duration) {
	for reader := bufio.NewReader(from); ; {
		m, err := readMessage(reader)
		if err != nil {
			return
		}
		var params struct {
			TextDocument   struct{ URI, Text string }
			ContentChanges []struct{ Text string }
		}
		_ = json.Unmarshal(m.Params, &params)
		switch m.Method {
		case "initialize":
			_ = writeMessage(to, message{ID: m.ID, Result: []byte("{}")})
		case "textDocument/didChange":
			params.TextDocument.Text = params.ContentChanges[0].Text
			fallthrough
		case "textDocument/didOpen":
			time.Sleep(delay)
			list := []string{`{"severity": 2, "message": "only a warning"}`}
			for i, line := range strings.Split(params.TextDocument.Text, "\n") {
				if strings.HasPrefix(line, "bad") {
					list = append(list, fmt.Sprintf(`{"severity": 1, "message": %q, "range": {"start": {"line": %d}}}`, line, i))
				}
			}
			_ = writeMessage(to, message{Method: "textDocument/publishDiagnostics",
				Params: fmt.Appendf(nil, `{"uri": %q, "diagnostics": [%s]}`, params.TextDocument.URI, strings.Join(list, ","))})
		}
	}
}

func TestOnlyNewErrorsAreToldAndLateOnesLater(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b.x")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for delay, want := range map[time.Duration]string{time.Millisecond: "3:bad new||", 3 * time.Second: "|3:bad new|"} {
		synctest.Test(t, func(t *testing.T) {
			ctx, stop := context.WithCancel(t.Context())
			project := Project{List: func(context.Context, []string) map[string]time.Time { return nil }}
			server := Server{Name: "x", Path: "x", extensions: []string{".x"}, wholeProject: true, reportsAll: true}
			s, k := New(project, config.LanguageServers{}), newChecker(ctx, server, project)
			s.known, s.running["x"] = []Server{server}, &running{k, stop}
			input, toServer := io.Pipe()
			fromServer, output := io.Pipe()
			defer func() { s.Close(); toServer.Close(); output.Close() }()
			go serve(input, output, delay)
			go func() { _ = k.read(fromServer) }()
			go func() { _ = k.write(toServer) }()
			go k.work()

			halfway := new("bad old\nbad for a moment\n")
			s.Check([]Change{{path, new("bad old\n"), halfway}, {path, halfway, new("fine\nbad old\nbad new\n")}})
			var got []string
			for range 3 {
				began, text := time.Now(), ""
				for _, e := range s.Fresh(ctx, 2*time.Second) {
					text += fmt.Sprint(e.Line, ":", e.Message)
				}
				if time.Since(began) > 2*time.Second {
					t.Errorf("it waited %v", time.Since(began))
				}
				got = append(got, text)
				time.Sleep(time.Minute)
			}
			if strings.Join(got, "|") != want {
				t.Errorf("with a delay of %v: got %q", delay, got)
			}
		})
	}
}

func TestSettingsAddAndTurnOffServers(t *testing.T) {
	own := map[string]config.LanguageServer{"gopls": {Disabled: true}, "zls": {Extensions: []string{"ZIG"}}}
	servers := Known(nil, config.LanguageServers{ByName: own})
	if !servers[0].knows("a.zig") || servers[1].Name != "pyright" || Known(nil, config.LanguageServers{Off: true}) != nil {
		t.Errorf("got %+v", servers)
	}
}
