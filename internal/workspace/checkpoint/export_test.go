package checkpoint

import "time"

// LimitHistory lets past turns keep only so many bytes, and prunes after every turn.
func (s *Store) LimitHistory(bytes int64) { s.limits.past, s.limits.churn = bytes, 0 }

// AsLarge treats the project as one that is too large to scan whole round each
// command, on a system that has watches or on one that has none.
func (s *Store) AsLarge(watched bool) { s.limits.quick, s.scanner.watch.mayStart = -1, watched }

// Listed returns how many entries the latest scan looked at, and whether it had a watch.
func (s *Store) Listed() (entries int64, watched bool) {
	return s.scanner.listed.Load(), s.scanner.watch.active()
}

// LimitIgnored lets scans copy only so many bytes of what git ignores.
func (s *Store) LimitIgnored(bytes int64) {
	s.limits.floor, s.limits.ignored, s.limits.patience = bytes, bytes, time.Hour
}

// CopyNoHistory treats all of git's objects as those past the limit on copies.
func (s *Store) CopyNoHistory() { s.limits.mirrored = 0 }
