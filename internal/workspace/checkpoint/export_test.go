package checkpoint

// LimitHistory lets past turns keep only so many bytes, and prunes after every turn.
func (s *Store) LimitHistory(bytes int64) { s.limits.history, s.limits.churn = bytes, 0 }
