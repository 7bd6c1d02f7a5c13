package replica

// removeAtDeath leaves the work to the next [Sweep].
func removeAtDeath(string) (dismiss func()) { return func() {} }
