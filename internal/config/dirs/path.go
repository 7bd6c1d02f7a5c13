package dirs

import (
	"os"
	"path/filepath"
)

// maxLinks ends a loop of links; Linux gives up at the same number.
const maxLinks = 40

// Within reports whether path is dir or lies below it. Both must be absolute.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// Resolve returns the absolute path that a write to path would reach: links
// are followed, dangling ones too, and what does not exist yet is kept as it is.
func Resolve(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	links := maxLinks
	return resolve(path, &links)
}

func resolve(path string, links *int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	parent = resolve(parent, links)
	path = filepath.Join(parent, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil || *links == 0 {
		return path
	}
	*links--
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	return resolve(target, links)
}
