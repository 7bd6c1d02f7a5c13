package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"mvdan.cc/sh/v3/shell"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/textfile"
)

// paste gives pasted text to the dialog or the draft. The pager has no use for it, and closes.
func (m *model) paste(text string) {
	m.hint, m.typing = "", time.Now()
	m.app.Typing()
	m.pager = nil
	if d := m.dialog(); d != nil {
		d.paste(text)
		return
	}
	m.menu.close()
	if images := readDrop(text, m.app.LoadImage); images != nil {
		images.attachTo(&m.draft)
	} else {
		m.draft.Paste(text)
	}
}

// pasteImage attaches the clipboard's image. Terminals paste only text.
func (m *model) pasteImage() {
	m.effects.aside(func() action {
		folder, err := os.MkdirTemp(m.options.Env.TempDir(), "assay-clipboard-")
		if err != nil {
			return func() { m.notice(app.Failure, err.Error()) }
		}
		defer os.RemoveAll(folder)
		if err := saveClipboard(m.ctx, m.options.Env, folder, "clipboard.png"); err != nil {
			return func() { m.hint = err.Error() }
		}
		image, err := m.app.LoadImage(filepath.Join(folder, "clipboard.png"))
		if err != nil {
			return func() { m.notice(app.Failure, err.Error()) }
		}
		return func() { m.draft.Attach(image, "") }
	})
}

// saveClipboard has the system's own tool write the clipboard's image to a file.
func saveClipboard(ctx context.Context, env environ.Env, folder, name string) error {
	path := filepath.Join(folder, name)
	argv, toStdout := []string{"xclip", "-selection", "clipboard", "-target", "image/png", "-out"}, true
	switch {
	case runtime.GOOS == "darwin":
		argv, toStdout = []string{"osascript", "-e", "on run argv", "-e",
			"write (the clipboard as «class PNGf») to (open for access POSIX file (item 1 of argv) with write permission)", "-e", "end run", path}, false
	case runtime.GOOS == "windows":
		argv, toStdout = []string{"powershell", "-NoProfile", "-Command", "(Get-Clipboard -Format Image).Save((Join-Path $PWD '" + name + "'))"}, false
	case env.Get("WAYLAND_DISPLAY") != "":
		argv = []string{"wl-paste", "--type", "image/png"}
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	cmd := env.Command(ctx, argv[0], argv[1:]...)
	cmd.Dir = folder
	data, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("pasting an image needs %s; or give its @path", argv[0])
	case err != nil:
		return errors.New("the clipboard holds no image")
	case toStdout:
		return os.WriteFile(path, data, 0o600)
	}
	return nil
}

// editOutside opens text in the user's editor, and gives done what is saved there.
func (m *model) editOutside(text string, done func(edited string)) {
	failed := func(err error) {
		m.notice(app.Failure, "Nothing was changed, for the editor failed: "+err.Error()+". Check $VISUAL and $EDITOR.")
	}
	cmd, path, err := prepareEditor(m.ctx, m.options.Env, text)
	if err != nil {
		failed(err)
		return
	}
	m.menu.close()
	m.leave(tea.ExecProcess(cmd, func(runErr error) tea.Msg {
		defer os.Remove(path)
		edited, err := os.ReadFile(path)
		if err := cmp.Or(runErr, err); err != nil {
			return action(func() { failed(err) })
		}
		return action(func() { done(strings.TrimRight(textfile.Decode(edited), "\n")) })
	}))
}

// prepareEditor writes text to a new file, and returns the command that edits it.
func prepareEditor(ctx context.Context, env environ.Env, text string) (cmd *exec.Cmd, path string, err error) {
	argv, err := editorCommand(env)
	if err != nil {
		return nil, "", err
	}
	file, err := os.CreateTemp(env.TempDir(), "assay-draft-*.md")
	if err != nil {
		return nil, "", err
	}
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, "", errors.Join(err, os.Remove(file.Name()))
	}
	cmd = env.Command(ctx, argv[0], append(argv[1:], file.Name())...)
	cmd.Stdout = os.Stdout // the terminal itself; a wrapper would become a pipe
	return cmd, file.Name(), nil
}

func editorCommand(env environ.Env) ([]string, error) {
	usual := "vi"
	if runtime.GOOS == "windows" {
		usual = "notepad"
	}
	line := cmp.Or(strings.TrimSpace(env.Get("VISUAL")), strings.TrimSpace(env.Get("EDITOR")), usual)
	if _, err := env.LookPath(line); err == nil {
		return []string{line}, nil // perhaps with spaces or backslashes in its path
	}
	argv, err := shell.Fields(line, env.Get)
	if err == nil && len(argv) == 0 {
		err = fmt.Errorf("%q names no program", line)
	}
	return argv, err
}
