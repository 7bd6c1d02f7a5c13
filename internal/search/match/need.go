package match

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// Need is a condition on the literals that a text holds. At most one of its
// fields is set; the zero Need is met by every text.
type Need struct {
	Literal Literal
	All     []Need
	Any     []Need
}

// Literal is a run of bytes.
type Literal struct {
	Text string
	// Fold lets ASCII letters match in either case.
	Fold bool
}

// Trivial reports whether every text meets n.
func (n Need) Trivial() bool { return n.Literal.Text == "" && n.All == nil && n.Any == nil }

func allOf(needs []Need) Need {
	switch needs = slices.DeleteFunc(needs, Need.Trivial); len(needs) {
	case 0:
		return Need{}
	case 1:
		return needs[0]
	}
	return Need{All: needs}
}

func anyOf(needs []Need) Need {
	switch {
	case len(needs) == 0, slices.ContainsFunc(needs, Need.Trivial):
		return Need{}
	case len(needs) == 1:
		return needs[0]
	}
	return Need{Any: needs}
}

// maxSpellings bounds the texts that one stretch of a pattern is multiplied out to.
const maxSpellings = 8

// spellings are all the texts that a piece of a pattern matches; nil if there are too many.
type spellings []Literal

func (s spellings) need() Need {
	needs := make([]Need, len(s))
	for i, literal := range s {
		needs[i].Literal = literal
	}
	return anyOf(needs)
}

func (s spellings) followedBy(next spellings) spellings {
	if len(s)*len(next) > maxSpellings {
		return nil
	}
	var product spellings
	for _, a := range s {
		for _, b := range next {
			product = append(product, Literal{Text: a.Text + b.Text, Fold: a.Fold || b.Fold})
		}
	}
	return product
}

// analysis works out what a simplified expression needs.
type analysis struct {
	// lookalikes are the two characters beyond ASCII that equal an ASCII letter
	// when case is ignored, K (kelvin) and ſ. A text that holds one is looked at
	// in any case, which is far cheaper than spelling out each k and s.
	lookalikes spellings
}

func needOf(re *syntax.Regexp) Need {
	var a analysis
	_, need := a.describe(re)
	if a.lookalikes == nil {
		return need
	}
	return anyOf([]Need{need, a.lookalikes.need()})
}

// describe returns the spellings of re, if there are few, and its need.
func (a *analysis) describe(re *syntax.Regexp) (spellings, Need) {
	var all spellings
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		all = spellings{{}}
	case syntax.OpCapture:
		return a.describe(re.Sub[0])
	case syntax.OpLiteral, syntax.OpConcat, syntax.OpPlus:
		s := sequence{run: spellings{{}}}
		a.extend(&s, re)
		if s.needs != nil {
			return nil, allOf(append(s.needs, s.run.need()))
		}
		all = s.run
	case syntax.OpCharClass:
		all = spellClass(re.Rune)
	case syntax.OpQuest:
		if sub, _ := a.describe(re.Sub[0]); sub != nil {
			all = slices.Concat(sub, []Literal{{}})
		}
	case syntax.OpAlternate:
		needs, spelled := make([]Need, len(re.Sub)), true
		for i, branch := range re.Sub {
			var sub spellings
			sub, needs[i] = a.describe(branch)
			all, spelled = append(all, sub...), spelled && sub != nil
		}
		if !spelled || len(all) > maxSpellings {
			return nil, anyOf(needs)
		}
	}
	return all, all.need()
}

// sequence gathers the needs of pieces that follow one another.
type sequence struct {
	needs []Need    // of the stretches that have ended
	run   spellings // of the stretch that is still growing
}

// maxRun keeps the work on a huge literal linear.
const maxRun = 256

func (s *sequence) add(piece spellings, need Need) {
	if longer := s.run.followedBy(piece); longer != nil && len(longer[0].Text) <= maxRun {
		s.run = longer
		return
	}
	s.cut()
	if piece != nil {
		s.run = piece
	} else {
		s.needs = append(s.needs, need)
	}
}

func (s *sequence) cut() { s.needs, s.run = append(s.needs, s.run.need()), spellings{{}} }

func (a *analysis) extend(s *sequence, re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			s.add(a.spellRune(r, re.Flags&syntax.FoldCase != 0), Need{})
		}
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			a.extend(s, sub)
		}
	case syntax.OpPlus: // ab+c needs ab and bc
		piece, need := a.describe(re.Sub[0])
		s.add(piece, need)
		if s.cut(); piece != nil {
			s.run = piece
		}
	default:
		s.add(a.describe(re))
	}
}

func (a *analysis) spellRune(r rune, fold bool) spellings {
	all := encodings(r)
	for other := unicode.SimpleFold(r); fold && other != r; other = unicode.SimpleFold(other) {
		switch {
		case r >= utf8.RuneSelf:
			all = append(all, encodings(other)...)
		case other < utf8.RuneSelf:
			all[0].Fold = true
		case !slices.Contains(a.lookalikes, Literal{Text: string(other)}):
			a.lookalikes = append(a.lookalikes, Literal{Text: string(other)})
		}
	}
	return all
}

func spellClass(ranges []rune) (all spellings) {
	for ; len(ranges) > 0; ranges = ranges[2:] {
		for r := ranges[0]; r <= ranges[1]; r++ {
			all = append(all, encodings(r)...)
			if len(all) > maxSpellings/2 {
				return nil
			}
		}
	}
	return all
}

// encodings returns r in UTF-8, and in Latin-1 where that differs.
func encodings(r rune) spellings {
	if r >= utf8.RuneSelf && r <= unicode.MaxLatin1 {
		return spellings{{Text: string(r)}, {Text: string([]byte{byte(r)})}}
	}
	return spellings{{Text: string(r)}}
}
