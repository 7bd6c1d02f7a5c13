package app

// Typing says that the user is writing, so that the connection to the model can
// be open by the time the input comes. It never blocks.
func (a *App) Typing() { a.parts.models.Chosen().Warm() }
