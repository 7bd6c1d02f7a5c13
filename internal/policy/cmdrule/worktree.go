package cmdrule

// NewWorktrees returns the folders in which the script would have git make a work tree.
func (s *Script) NewWorktrees() (paths []string) {
	for _, c := range s.all {
		if name, a := gitCommand(c.args()); c.program() == "git" && name == "worktree" && a.first() == "add" {
			// The last place is the one after each cd.
			if places := s.places(a.rest().afterOptions("bB", "reason").first()); len(places) > 0 {
				paths = append(paths, places[len(places)-1])
			}
		}
	}
	return paths
}
