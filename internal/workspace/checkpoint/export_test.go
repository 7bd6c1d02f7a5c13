package checkpoint

import "time"

// LimitHistory lets past turns keep only so many bytes, and prunes after every turn.
func (s *Store) LimitHistory(bytes int64) { s.limits.history, s.limits.churn = bytes, 0 }

// ScanSeldom treats the project as one that is too large to scan round each command.
func (s *Store) ScanSeldom() { s.limits.quick, s.limits.entryCost = -1, time.Minute }

// LimitIgnored lets scans copy only so many bytes of what git ignores.
func (s *Store) LimitIgnored(bytes int64) {
	s.limits.floor, s.limits.ignored, s.limits.patience = bytes, bytes, time.Hour
}

// WaitForAll lets a command wait for its checkpoint however long that takes.
func (s *Store) WaitForAll() { s.limits.patience = time.Hour }

// StopAndWait closes the store, and returns once nothing more is written to it.
func (s *Store) StopAndWait() {
	s.Close()
	for s.catchingUp.Load() {
		time.Sleep(time.Millisecond)
	}
}

// CopyNoHistory treats all of git's objects as those past the limit on copies.
func (s *Store) CopyNoHistory() { s.limits.mirrored = 0 }
