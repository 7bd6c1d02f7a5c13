package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// manual returns the text of each page by its path.
func manual(t *testing.T) map[string]string {
	paths, err := filepath.Glob("../docs/*.md")
	must(t, err)
	pages := map[string]string{}
	for _, path := range append(paths, "../README.md", "../CONTRIBUTING.md", "../CHANGELOG.md") {
		text, err := os.ReadFile(path)
		must(t, err)
		pages[filepath.Clean(path)] = string(text)
	}
	return pages
}

// captures returns what the pattern's first group matches, each time.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// anchors returns the names by which GitHub links to a page's headings.
func anchors(page string) (names []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range captures(`(?m)^#+ (.+)$`, page) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return names
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages := manual(t)
	for path, page := range pages {
		for _, link := range captures(`\]\(([^):]+)\)`, page) {
			file, anchor, _ := strings.Cut(link, "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors(pages[target]), anchor) {
				t.Errorf("%s links to %s, which is not there", path, link)
			}
		}
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(pages[filepath.Clean("../README.md")], name+")") {
			t.Errorf("the README does not link to %s", name)
		}
	}
}

func TestManualNamesEveryFlagAndCommand(t *testing.T) {
	w := newWorld(t)
	usage := manual(t)[filepath.Clean("../docs/usage.md")]
	help := w.run("--help").exits(0).stdout
	for _, names := range [][]string{
		captures(`(?m)^  (?:-\w,|   ) (--[\w-]+)`, help),
		captures(`(?m)^(/[\w-]+)`, w.plain("/help\n").exits(0).stdout),
	} {
		if len(names) == 0 {
			t.Fatal("found no names in the help")
		}
		for _, name := range names {
			if !regexp.MustCompile("[` ]" + name + "[` ]").MatchString(usage) {
				t.Errorf("docs/usage.md does not name %s", name)
			}
		}
	}
}
