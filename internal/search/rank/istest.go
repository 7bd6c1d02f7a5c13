package rank

// IsTest reports whether a path from the project's top, with slashes, is that of
// a test or of its data.
func IsTest(file string) bool { return genreOf(file) == test }
