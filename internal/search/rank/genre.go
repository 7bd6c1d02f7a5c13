package rank

import (
	"path"
	"slices"
	"strings"
)

// splitPath returns a file's folder, and its name without the extension. A file
// that stands for its folder is named after it.
func splitPath(file string) (folder, name string) {
	folder, name = path.Split(file)
	if bare := strings.TrimSuffix(name, path.Ext(name)); bare != "" {
		name = bare
	}
	if folder != "" && (name == "mod" || name == "index" || name == "__init__") {
		return path.Split(folder[:len(folder)-1])
	}
	return folder, name
}

// genre is what a file is for. Of two that apply, the later one holds.
type genre int

const (
	source genre = iota
	header
	variant // for one system, for old callers, or for the build
	data
	prose
	history
	example
	test
	foreign // vendored or generated
)

// priorOf is [Query.prior], unless the headline names the file.
func (q *Query) priorOf(path string, g genre) float64 {
	return max(q.prior(g), q.named[path].inHeadline)
}

// prior returns the factor for the score of a file. Most questions are about the
// code itself, and the others say so.
func (q *Query) prior(g genre) float64 {
	switch {
	case g == source,
		g == header && q.lookup, // a prototype does not count as a definition anyway
		g == variant && slices.ContainsFunc(q.words, isVariant),
		g == data && (q.has("workflow", "ci") || q.has("json", "yaml", "yml", "toml", "xml") && q.has("file", "config")),
		g == prose && q.seeks("docs", "documentation", "readme", "guide"),
		g == history && q.has("changelog"),
		g == example && q.seeks("example", "examples", "benchmark", "benchmarks"),
		g == test && q.seeks("test", "tests", "tested", "spec", "specs"):
		return 1
	}
	return [...]float64{header: 0.8, variant: 0.8, data: 0.55, prose: 0.55, history: 0.4, example: 0.45, test: 0.45, foreign: 0.4}[g]
}

func isVariant(word string) bool {
	switch word {
	case "win", "win32", "windows", "darwin", "macos", "freebsd", "netbsd", "openbsd", "solaris", "sunos", "aix", "plan9", "haiku", "cygwin",
		"compat", "legacy", "deprecated", "locales":
		return true
	}
	return false
}

func genreOf(file string) genre {
	folder, name := path.Split(file)
	g := genreOfName(name)
	if top, _, _ := strings.Cut(folder, "/"); top == "tools" || top == "scripts" || top == "contrib" {
		g = max(g, variant)
	}
	for part := range strings.SplitSeq(folder, "/") {
		g = max(g, genreOfFolder(part))
	}
	return g
}

func genreOfName(name string) (g genre) {
	ext := path.Ext(name)
	name = strings.TrimSuffix(name, ext)
	switch strings.ToLower(ext) {
	case ".h", ".hh", ".hpp", ".pyi":
		g = header
	case ".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc", ".html", ".1", ".5", ".8", ".po":
		g = prose
	case ".json", ".yaml", ".yml", ".xml", ".toml", ".csv", ".svg", ".conf", ".ini", ".properties", ".api":
		g = data
	case ".feature", ".snap", ".bats":
		return test
	case ".lock", ".sum", ".map":
		return foreign
	}
	switch first, last := edgeWords(strings.ToLower(name)); {
	case first != last && (last == "min" || last == "pb" || last == "pb2" || last == "generated" || last == "lock" && g == data):
		return foreign
	case (g == prose || ext == "") && (first == "changelog" || first == "changes" || first == "history" || first == "news" || first == "releases"):
		return history
	case first != last && (first == "test" || last == "test" || last == "spec" || last == "unittest"), last == "tests",
		strings.HasSuffix(name, "Test"), strings.HasSuffix(name, "Tests"):
		return test
	case first != last && (last == "bench" || last == "benchmark" || last == "fuzz"):
		return example
	case strings.HasSuffix(name, ".d"):
		return header
	case isVariant(first), isVariant(last):
		return max(g, variant)
	}
	return g
}

func genreOfFolder(name string) genre {
	if strings.HasSuffix(name, "Test") || strings.HasSuffix(name, "Tests") {
		return test
	}
	_, last := edgeWords(strings.ToLower(name))
	switch last {
	case "vendor", "vendored", "bundled", "party", "thirdparty", "3rdparty", "deps", "dist", "generated":
		return foreign
	case "test", "tests", "testdata", "selftests", "spec", "e2e", "regress", "testing", "fixtures", "mocks":
		return test
	case "examples", "sample", "samples", "demos", "playground", "benchmark", "benchmarks", "benches":
		return example
	case "doc", "docs", "documentation":
		return prose
	}
	if isVariant(last) {
		return variant
	}
	return source
}

// edgeWords returns the first and last words of a name.
func edgeWords(name string) (first, last string) {
	const separators = "._-"
	name = strings.Trim(name, separators)
	first = name
	if i := strings.IndexAny(name, separators); i >= 0 {
		first = name[:i]
	}
	return first, name[strings.LastIndexAny(name, separators)+1:]
}
