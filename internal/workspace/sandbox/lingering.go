package sandbox

// Lingering reports whether any confined process, such as a daemon, was still
// alive when the last command ended.
func (s *Sandbox) Lingering() bool {
	s.lock()
	defer s.mu.Unlock()
	return s.watcher.lingering
}
