package provider

import (
	"testing"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/policy/secrets"
)

// BenchmarkReady is what choosing the model adds to the time before the first request.
func BenchmarkReady(b *testing.B) {
	folder := b.TempDir()
	options := Options{
		Dirs: dirs.Dirs{Cwd: folder, Project: folder, Home: folder, Cache: folder}, Env: environ.Env{"ANTHROPIC_API_KEY=made-up"},
		Redactor: new(secrets.Redactor), Notify: func(bool, string) {},
	}
	for name, flags := range map[string]Flags{"default": {}, "own server": {Base: "http://localhost:1/v1", Model: "m"}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := NewChooser(NewRegistry(options), Start{Flags: flags}).Ready(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
