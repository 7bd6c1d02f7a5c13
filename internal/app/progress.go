package app

// CallProgress says that the model is still writing a call of the named tool,
// and how many bytes of its arguments have arrived.
type CallProgress struct {
	Name  string
	Bytes int
}

func (CallProgress) event() {}
