package fold

import "strings"

var (
	// A place is a stack frame, or a step on a compiler's way to an error.
	isPlace = opening(`\s+at \S`, `\s+[\w. <>]+ \(\S+:\d+:\d+\)$`, `\s+File ".*", line \d`, `\t\S+:\d+(?: \+0x\w+)?$`, `\s+(?:from|#|❯) \S+.*:\d+`, `In file included from `,
		`\S+:\d+:\d+: +(?:note: |required |recursively required )`, `\S+: In (?:instantiation|substitution) of `, `\S+:\d+: in \S+$`)
	inLibrary = pattern(`(?:site|dist)-packages/`, `node_modules/`, `\bnode:[a-z]`, `/lib/python[\d.]+/`, `<frozen `, `/rustc/`, `\.cargo/registry/`,
		`/pkg/mod/`, `/go(?:lang)?[-\d.]*/src/(?:runtime|testing|reflect|net|sync|internal)/`, `/usr/(?:local/)?(?:include|lib)/`, `/gems/[^/]+-\d`, `\(<anonymous>\)$`,
		`\bat (?:java|javax|jdk|sun|junit|kotlin|scala|System|org\.(?:junit|testng|gradle|apache\.maven|opentest4j|assertj|mockito))\.`)
	// namesFunction matches the line that some traces put above a place.
	namesFunction = opening(`\s+\d+: \S`, `\S+\(.*\)$`, `created by `)
	isExcerpt     = opening(`\s+\d* \|`)
	// statesValues matches a compiler's note that holds what it got and wanted.
	statesValues = pattern(`: note: +(?:expected |the comparison reduces )`)
	isRaised     = pattern(`^\S*(?:Error|Exception)\b`, `^\s+\w*Error\b`, `^E  `, `^Caused by: `)
)

// markFrames finds the frames in libraries. One that stands next to the error
// stays, as that is where it was raised.
func markFrames(lines []line) {
	for i := 0; i < len(lines); i++ {
		text := lines[i].text
		if lines[i].kind != matter || !isPlace(text) || !inLibrary(text) || statesValues(text) {
			continue
		}
		first, end := i, i+1
		ownLine := strings.HasPrefix(text, "\t/") || strings.HasPrefix(gist(text), "at /")
		if ownLine && i > 0 && namesFunction(lines[i-1].text) {
			first--
		}
		quotes := strings.Contains(text, `", line `) || strings.Contains(text, ": in ")
		for end < len(lines) && (isExcerpt(lines[end].text) || quotes && indent(lines[end].text) > indent(text)) {
			end++
		}
		raisedHere := quotes && end < len(lines) && isRaised(lines[end].text) || !quotes && first > 0 && isRaised(lines[first-1].text)
		if !raisedHere {
			mark(lines[first:end], library)
		}
		i = end - 1
	}
}

// markListings shortens a long quote of source code that leads up to the line
// which failed, marked with ">".
func markListings(lines []line) {
	const long, near = 16, 6
	for i, l := range lines {
		if !strings.HasPrefix(l.text, ">   ") {
			continue
		}
		first := i
		for first > 0 && strings.HasPrefix(lines[first-1].text, "    ") {
			first--
		}
		if i-first > long {
			mark(lines[first+1:i-near], quoted)
		}
	}
}
