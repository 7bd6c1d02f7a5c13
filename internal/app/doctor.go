package app

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/tools/lsp"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

// Checkup is what `assay doctor` has found on one subject.
type Checkup struct {
	Subject string
	// Findings are as they should be at the level [Info]. Any other says how to mend it.
	Findings []Notice
}

// Diagnose checks the settings, the model's key, the sandbox and the language
// servers. It sends no prompt, and starts no hook or server of the user's.
func Diagnose(ctx context.Context, options Options) []Checkup {
	options.Headless, options.Fresh = true, true
	a, err := Open(options)
	if err != nil {
		return []Checkup{{"settings", []Notice{{Failure, err.Error()}}}}
	}
	defer a.release() // Close would run the hooks for the end of a session
	defer a.end()
	d := doctor{a}
	var checkups []Checkup
	for _, check := range []struct {
		subject string
		run     func(context.Context)
	}{
		{"settings", d.checkSettings}, {"model and key", d.checkModel}, {"sandbox", d.checkConfinement}, {"language servers", d.checkLanguageServers},
	} {
		check.run(ctx)
		checkup := Checkup{Subject: check.subject}
		for event, _ := a.console.pop(); event != nil; event, _ = a.console.pop() {
			if notice, ok := event.(Notice); ok {
				checkup.Findings = append(checkup.Findings, notice)
			}
		}
		checkups = append(checkups, checkup)
	}
	return checkups
}

// doctor examines an app that is never run, and tells its console what it finds.
type doctor struct{ *App }

// checkSettings adds to the warnings that loading them has given.
func (d doctor) checkSettings(ctx context.Context) {
	c := d.config
	d.console.inform("the settings in " + c.dirs.Home + " can be read")
	for _, line := range c.inUse() {
		d.console.inform("using " + line)
	}
	for _, line := range slices.Concat(c.others.Load().Unusable, d.commands.hidden()) {
		d.console.warn("not used: " + line)
	}
	_, err := d.reloading.settleTrust(ctx)
	d.console.report(err)
	servers, _ := c.servers() // loading has reported the error
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name]
		if server.Command == "" || server.Disabled || strings.ContainsAny(server.Command, "$/") {
			continue
		}
		if _, err := c.options.Env.LookPath(server.Command); err != nil {
			d.console.warn(fmt.Sprintf("the MCP server %q needs %s, which is not on PATH; install it", name, server.Command))
		}
	}
}

func (d doctor) checkModel(ctx context.Context) {
	models := d.parts.models
	if err := models.Ready(ctx); err != nil {
		d.console.report(err)
		return
	}
	model := models.Chosen().Model()
	d.console.inform(fmt.Sprintf("the model is %s from %s", model.ID, model.Provider))
	for _, p := range models.Providers() {
		if p.Problem != nil {
			d.console.warn(p.Problem.Error())
		}
	}
	origin, err := models.Check(ctx)
	d.console.report(err)
	if err == nil {
		d.console.inform("the provider answers; key: " + origin)
	}
}

func (d doctor) checkConfinement(context.Context) {
	remedy := "; run assay in WSL or a container to have one"
	if runtime.GOOS == "linux" {
		remedy = "; the full one needs Linux with Landlock, and user namespaces that are open to assay (see docs/sandbox.md)"
	}
	switch strength := d.parts.Sandbox.Strength(); strength.Level {
	case sandbox.Full:
		d.console.inform("commands run in the full sandbox")
	case sandbox.Partial:
		d.console.warn("the sandbox is partial: " + strength.Why + remedy)
	default:
		d.console.warn("there is no sandbox, so each command asks: " + strength.Why + remedy)
	}
}

func (d doctor) checkLanguageServers(context.Context) {
	settings := d.config.settings().LanguageServers
	if settings.Off {
		d.console.inform(`they are off; take "languageServers": false out of settings.json to have them`)
	}
	for _, server := range lsp.Known(d.config.options.Env, settings) {
		_, wanted := settings.ByName[server.Name]
		switch {
		case server.Path != "":
			d.console.inform(server.Language + ": " + server.Path)
		case wanted:
			d.console.warn(fmt.Sprintf(`%s is not on PATH; install it, or correct "languageServers.%s" in settings.json`, server.Command, server.Name))
		default:
			d.console.inform(fmt.Sprintf("%s: none, which is optional; for type errors after each edit, run %s", server.Language, server.Install))
		}
	}
}
