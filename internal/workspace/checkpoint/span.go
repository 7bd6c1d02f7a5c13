package checkpoint

import (
	"maps"
	"slices"
	"time"
)

// clockTick is how far a file's time may lag behind the clock.
const clockTick = 10 * time.Millisecond

// span is a time in which something of the turn's ran.
type span struct {
	From time.Time `json:"from"`
	// To is zero while it runs.
	To   time.Time `json:"to,omitzero"`
	Kind spanKind  `json:"kind,omitempty"`
	// fromScan says that it has run ever since the last scan.
	fromScan bool
}

// spanKind says what ran. The numbers are stored.
type spanKind uint8

const (
	foreground spanKind = iota
	reading             // a command that seemed only to read
	background          // a job, beside which the user is likely to work
)

func (sp *span) writes() bool { return sp.Kind != reading }

func (sp *span) holds(at time.Time) bool {
	from := sp.From
	if sp.writes() {
		from = from.Add(-clockTick)
	}
	return (sp.fromScan || !at.Before(from)) && (sp.To.IsZero() || !at.After(sp.To))
}

// wroteAt goes by the times alone.
func (sp *span) wroteAt(at time.Time) bool {
	return sp.writes() && (&span{From: sp.From, To: sp.To}).holds(at)
}

// add starts a span. One that may write must outlast a crash, with the scan before it.
func (t *turn) add(sp *span) error {
	t.spans, t.unseen = append(t.spans, sp), append(t.unseen, sp)
	if !sp.writes() {
		return nil
	}
	if t.last != nil && !t.hasTreeFile {
		if err := saveTree(t.dir.path("open", t.tag+treeSuffix), t.last.node); err != nil {
			return err
		}
		t.hasTreeFile = true
	}
	return t.log(record{Spans: []*span{sp}})
}

// recoveredSpans returns the spans of a crashed turn. Nobody knows when one that
// was running ended, so it is as doubtful as a job.
func recoveredSpans(r *record) (spans []*span) {
	if r.Began.IsZero() { // format 1 has no times
		return []*span{{Kind: foreground}}
	}
	byStart := map[int64]*span{}
	for _, sp := range r.Spans {
		if sp.To.IsZero() {
			sp.Kind = background
		}
		byStart[sp.From.UnixNano()] = sp
	}
	return slices.Collect(maps.Values(byStart))
}

// author is who made a change.
type author int

const (
	theUser author = iota // or any other program
	either
	theTurn
)

// blame says who changed a path. A file's own time says when that was. That of a
// folder, or of what git rewrites unasked, says only that it was no later.
func (t *turn) blame(d difference) (who author, at time.Time) {
	changed, exact := d.after.changed, d.after.hasContent() && d.git == ""
	if t.last != nil && changed < t.last.began.Add(-clockTick).UnixNano() {
		at = time.Unix(0, changed)
		if exact && d.after.isLinkOf(d.before) && d.after.Stamp != d.before.Stamp && slices.ContainsFunc(t.spans, func(sp *span) bool { return sp.wroteAt(at) }) {
			return either, at // no watch reported it, so earlier scans missed it
		}
		changed, exact = d.above, false // it is gone, or came with a folder that was moved
	}
	at = time.Unix(0, changed)
	for _, sp := range t.unseen {
		switch {
		case sp.holds(at) && sp.Kind == foreground:
			return theTurn, at
		case sp.holds(at), !exact && sp.writes() && (changed == 0 || sp.From.Before(at)):
			who = either
		}
	}
	return who, at
}
