package fold

import (
	"regexp"
	"strings"
	"sync"
)

// pattern joins alternatives. It is compiled at its first use, to keep the start quick.
func pattern(alternatives ...string) func(text string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(alternatives, "|")) })
	return func(text string) bool { return compiled().MatchString(text) }
}

// opening is a [pattern] that must match at the start.
func opening(alternatives ...string) func(text string) bool {
	return pattern(`^(?:` + strings.Join(alternatives, "|") + `)`)
}

var (
	tally = pattern(`\b\d+ (?:passed|passing|tests?|examples?|specs?)\b`, `\b[Tt]ests? (?:run|passed|result)\b`,
		`^(?:#|ℹ) (?:pass|tests) \d`, `^(?:ok|FAIL) *\t`, `\bPassed: +\d`)

	opensPass = opening(`[✓✔√] `, `--- PASS: `, `ok \d+(?: |$)`, `PASS(?:ED)?:? +\S`, `\[ +OK +\] `, `\(pass\) `,
		`Passed \S+.* \[[<\d]`, `\[gw\d+\] \[ *\d+%\] PASSED `, `Tests run: \d+, Failures: 0, Errors: 0, .*Time elapsed`)
	closesPass = pattern(` PASSED(?: +\[ *[\d/]+%?\])?$`, `\.\.\.? ?(?:ok|OK)(?: \(.{1,12}\))?$`, `\.\.\. +Passed +[\d.]+ sec$`, `\.\.\.Passed$`)
	opensSkip  = opening(`[↓○﹣] `, `--- SKIP: `, `\? +\t.*\[no test files\]$`, `\[ +SKIPPED +\] .*ms\)$`, `\[gw\d+\] \[ *\d+%\] (?:SKIPPED|XFAIL) `)
	closesSkip = pattern(` (?:SKIPPED|XFAIL)(?: \(.*\))?(?: +\[ *[\d/]+%?\])?$`, ` \.\.\. (?:skipped|ignored|expected failure)\b`)
	opensStart = opening(`=== (?:RUN|PAUSE|CONT|NAME) `, `\[ RUN +\] `, `Start +\d+: `, `# Subtest: `, `▶ `, `Running [\w.$]+$`,
		`test\w* \([\w.]+\)$`, `\S+::\S+$`)
	opensTicks = opening(`\[-+\] `, `1\.\.\d+$`, `(?:\S+ )?[.sxXFE]+ +\[ *\d+%\]$`, `[.sSxFE*]{20,}$`, `[\d.]+s (?:call|setup|teardown) `)

	// What a test got or wanted can look like anything, such as the word PASSED.
	compares = opening(`E `, `FAILED `, `[-+] `, `(?:left|right): `,
		`[^\[]*\b(?:(?i:expected|got|want|actual|assert|received|but was)|\w*Error:|\w+\.\w+:\d+:)[ :]`)
	// announcesValue matches the end of a line under which such a value follows.
	announcesValue = pattern(`(?i)\b(?:got|want|wanted|expected|expecting|actual|received|was|equal|equal to|contain|diff)\b[^:]{0,20}:$`)

	opensDownload = opening(`(?:\w+: )?[Dd]ownload(?:ing|ed)? `, `(?:Get|Hit):\d+ `, `Progress[ :]`, `[━█▉#=]{10,}>? +[\d.]+ ?(?:%|/|[kMG]i?B)`,
		`\S*make(?:\[\d+\])?: (?:Entering|Leaving) directory `, `-{3,}(?:$|<.*>-+$|\[.*\]-+$)`, `--- \S+:\S+ .*@ \S+ ---$`,
		`> Task :\S+(?: UP-TO-DATE| NO-SOURCE| FROM-CACHE| SKIPPED)?$`)
	opensStep = opening(`(?:Compiling|Checking|Building|Linking|Generating|Scanning|Copying|Collecting|Obtaining|Fetching|Resolving|`+
		`Installing|Uninstalling|Unpacking|Preparing|Selecting|Processing|Updating|Locking|Adding|Getting|Fresh) `,
		`(?:Setting up|Using cached|Built target|Created wheel|Stored in|Requirement already satisfied|Attempting uninstall|Found existing)\b`,
		`\[ *\d+(?:%|/\d+)\] `, `-- (?:Detecting|Looking for|Check for|Performing Test|Installing:|Up-to-date:) `, `checking .*\.\.\. `,
		`(?:CC|CXX|CCLD|LD|AR|GEN) +\S+$`)
	opensCompile = opening(`\S*(?:cc|\+\+|clang)(?:-\d+)? (?:.* )?-[co] `)
	trouble      = pattern(`(?i)(?:^|[\s:(\[])(?:error|fail(?:s|ed|ure)?|warn(?:ing)?|fatal|cannot|denied|not found)(?:$|[:!.,)\]]| [^v\d])`)
)

// isTally reports whether text sums up a run of tests.
func isTally(text string) bool {
	hinted := strings.Contains(text, "ass") || strings.Contains(text, "est") || strings.Contains(text, "\t") ||
		strings.Contains(text, " example") || strings.Contains(text, " spec")
	return hinted && len(text) < 200 && tally(text)
}

// gist returns a line without its indentation, and without the level of a log that finds nothing wrong.
func gist(text string) string {
	return strings.TrimSpace(strings.TrimPrefix(text, "[INFO]"))
}

// markTests finds the tests that started, passed or were skipped.
func markTests(lines []line) {
	// A few skips stay: the test that the reader cares about may be among them.
	const skipsKept, closing = 3, 60
	skips := 0
	for i := range lines {
		l := &lines[i]
		text := gist(l.text)
		end := text[max(len(text)-closing, 0):]
		switch {
		case l.kind != matter:
		case opensPass(text) || l.text == "PASSED" || l.text == "ok" || closesPass(end) && !compares(text):
			l.kind = passed
			markDetails(lines[i+1:])
		case opensSkip(text) || closesSkip(end) && (strings.Contains(text, "expected failure") || !compares(text)):
			skips++
			if skips > skipsKept {
				l.kind = skipped
			}
		case opensStart(text) && (indent(l.text) == 0 || !strings.Contains(text, "::")) && !isRaised(text):
			l.kind = started
		case opensTicks(text):
			l.kind = progress
		}
	}
	markHeadings(lines)
}

// markDetails marks the block of facts, from "---" to "...", that may follow a pass.
func markDetails(lines []line) {
	const longest = 6
	if len(lines) == 0 || gist(lines[0].text) != "---" {
		return
	}
	for end, l := range lines[:min(len(lines), longest)] {
		if gist(l.text) == "..." {
			mark(lines[:end+1], filler)
			return
		}
	}
}

// markHeadings marks the indented titles under which every test passed.
func markHeadings(lines []line) {
	for i := len(lines) - 2; i >= 0; i-- {
		text := lines[i].text
		depth := indent(text)
		if lines[i].kind != matter || depth == 0 || isBlank(text) || strings.ContainsAny(text, "=:") {
			continue
		}
		end := i + 1
		for end < len(lines) && indent(lines[end].text) > depth && lines[end].kind != matter {
			end++
		}
		if end > i+1 && (end == len(lines) || indent(lines[end].text) <= depth) && lines[i+1].kind != started && !trouble(text) {
			lines[i].kind = filler
		}
	}
}

// markProgress finds the steps of builds and installs.
func markProgress(lines []line) {
	testing := false // from then on, "Checking x" is more likely what a test printed
	for i := range lines {
		l := &lines[i]
		testing = testing || l.kind == passed || l.kind == started && !opensCompile(gist(l.text))
		switch text := gist(l.text); {
		case l.kind != matter:
		case text == "" && !isBlank(l.text):
			l.kind = filler
		case opensDownload(text) && (text[0] != '-' || text != l.text && indent(l.text) == 0), !testing && opensStep(text):
			if !trouble(text) && !compares(text) {
				l.kind = progress
			}
		case opensCompile(text):
			l.kind = started
		}
	}
}

// keepLabels keeps the announcement of a test or step that went on to print something.
func keepLabels(lines []line) {
	for i := range len(lines) - 1 {
		if next := lines[i+1]; lines[i].kind == started && next.kind == matter && !isBlank(next.text) {
			lines[i].kind = matter
		}
	}
}

// keepValues keeps a value that stands under its label, as far as a blank line
// or the runner's next word.
func keepValues(lines []line) {
	const longest = 40
	for i, label := range lines {
		if label.kind != matter || !strings.HasSuffix(label.text, ":") || !announcesValue(label.text) {
			continue
		}
		value := lines[i+1 : min(i+1+longest, len(lines))]
		for j, l := range value {
			if isBlank(l.text) || indent(l.text) < indent(label.text) {
				break
			}
			value[j].kind = matter
		}
	}
}

func mark(lines []line, k kind) {
	for i := range lines {
		lines[i].kind = k
	}
}
