package app

// CallDelta is the next piece of the arguments of a call that the model is
// still writing. They are JSON, or a patch as it is.
type CallDelta struct{ ID, Name, Text string }

func (CallDelta) event() {}
