package rank

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// mention is a word of the query that may be the path of a file.
type mention struct {
	text       string // with slashes
	inHeadline bool
	frame
}

// frame is a place in a file, as a stack trace or a compiler gives it.
type frame struct {
	line     int // 0 if there is none
	function string
	// depth is 1 for the innermost frame that is in the corpus, and less for its callers.
	depth float64
}

// naming says how surely the query names a file, in each way from 0 to 1.
type naming struct {
	inHeadline float64
	// byPath is the less, the more files the query names.
	byPath float64
	frames []frame
}

func (n naming) sum() float64 { return n.inHeadline + n.byPath }

// mentionPattern matches a name with separators, and then a line as in a.go:7,
// a.cs(7,1), a.cs:line 7, a.py#L7 or Python's `a.py", line 7, in f`.
var mentionPattern = sync.OnceValue(func() *regexp.Regexp {
	const word, route = `[\pL\d_@+-]+`, `(?:/[\[(][\w.\[]+[\])]+)` // as in app/[id]/page.tsx
	return regexp.MustCompile(`((?:\B\.)?` + word + `(?:` + route + `*[/\\.]+` + word + `)+)(?:(?::|\(|#L|"?[,:] ?line )(\d+)(?:, in (\w+))?)?`)
})

// readMentions finds the mentions in text, of which headline is a part.
func (q *Query) readMentions(text, headline string) {
	start := strings.Index(text, headline)
	var s splitter
	for _, m := range mentionPattern().FindAllStringSubmatchIndex(text, maxTerms) {
		found := mention{text: strings.ReplaceAll(text[m[2]:m[3]], `\`, "/"), inHeadline: start <= m[0] && m[0] < start+len(headline)}
		if m[4] >= 0 {
			found.line, _ = strconv.Atoi(text[m[4]:m[5]]) // too large a number is in no file
		}
		if m[6] >= 0 {
			found.function = text[m[6]:m[7]]
		}
		if _, name := splitPath(found.text); len(q.Terms) < maxTerms/2 && (found.line > 0 || strings.Contains(found.text, "/")) {
			q.place(s.nameTerm(name)) // so that the file matches, whatever else there is no room for
			q.sieve.add(s.wholeRoot())
		}
		q.mentions = append(q.mentions, found)
	}
	if strings.Contains(text, "most recent call last") {
		slices.Reverse(q.mentions)
	}
}

// findMentioned settles which of the files the mentions mean.
func (q *Query) findMentioned(docs []Doc) {
	if len(q.mentions) == 0 {
		return
	}
	byBase := map[string][]string{}
	for _, m := range q.mentions {
		byBase[path.Base(m.text)] = nil
	}
	for _, doc := range docs {
		base := doc.Path[strings.LastIndexByte(doc.Path, '/')+1:]
		if files, ok := byBase[base]; ok {
			byBase[base] = append(files, doc.Path)
		}
	}

	q.named = map[string]naming{}
	frames := 0
	for _, m := range q.mentions {
		files := closest(m.text, byBase[path.Base(m.text)])
		if len(files) > 0 && m.line > 0 {
			frames++
		}
		for _, file := range files {
			n, sure := q.named[file], 1/float64(len(files))
			n.byPath = max(n.byPath, sure)
			if m.line > 0 {
				sure /= float64(frames)
				m.depth = sure
				n.frames = append(n.frames, m.frame)
			}
			if m.inHeadline {
				n.inHeadline = max(n.inHeadline, sure)
			}
			q.named[file] = n
		}
	}
	total := 0.0
	for _, n := range q.named {
		total += n.byPath
	}
	for file, n := range q.named {
		n.byPath /= max(math.Round(total), 1) // rounded, since the order of the sum varies
		q.named[file] = n
	}
}

// closest returns those of the files whose paths end the most like a mentioned
// one. A trace has the paths of another machine, so their starts may differ; but
// the same name in another folder is another file.
func closest(mentioned string, files []string) (best []string) {
	want, most := strings.Split(mentioned, "/"), 1
	for _, file := range files {
		have, shared := strings.Split(file, "/"), 0
		for shared < min(len(want), len(have)) && endsAs(have[len(have)-1-shared], want[len(want)-1-shared]) {
			shared++
		}
		likeness := 2 * shared
		if shared == len(have) {
			likeness++
		} else if shared == 1 && len(want) > 1 {
			continue
		}
		if likeness > most {
			best, most = nil, likeness
		}
		if likeness == most {
			best = append(best, file)
		}
	}
	return best
}

// endsAs reports whether a mention may mean a folder. It starts after any blank in the name.
func endsAs(folder, mentioned string) bool {
	return folder[strings.LastIndexByte(folder, ' ')+1:] == mentioned
}
