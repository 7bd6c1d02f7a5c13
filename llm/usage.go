package llm

// Usage counts the tokens of one or more requests. The fields do not overlap,
// however the provider counts: Input leaves out what the cache served or stored.
type Usage struct {
	Input      int `json:"input"`
	Output     int `json:"output"`
	CacheRead  int `json:"cacheRead"`
	CacheWrite int `json:"cacheWrite"`
	// Billed is what the provider says that it charged, in US dollars; zero if
	// it does not say.
	Billed float64 `json:"-"`
}

// Prompt returns the size of all that was sent.
func (u Usage) Prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// CacheShare returns the part of the prompt that the cache served, from 0 to 1.
func (u Usage) CacheShare() float64 {
	return float64(u.CacheRead) / float64(max(u.Prompt(), 1))
}

// Plus returns the sum of two counts.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Output + v.Output, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite, u.Billed + v.Billed}
}

// Cost is a price list, in US dollars per million tokens.
type Cost struct {
	Input       float64 `json:"input"`
	Output      float64 `json:"output"`
	CachedRead  float64 `json:"cachedRead"`
	CachedWrite float64 `json:"cachedWrite"`
	// Tier, if set, replaces these prices for a long request.
	Tier *Tier `json:"tier,omitempty"`
}

// Tier holds the prices for the whole of a request whose prompt has more than
// Above tokens.
type Tier struct {
	Above int `json:"above"`
	Cost
}

// Of returns the price of one request in US dollars: what was billed if that is
// known, else what the list makes it, else zero.
func (c *Cost) Of(u Usage) float64 {
	switch {
	case u.Billed > 0 || c == nil:
		return u.Billed
	case c.Tier != nil && u.Prompt() > c.Tier.Above:
		return c.Tier.Of(u)
	}
	return (c.Input*float64(u.Input) + c.Output*float64(u.Output) +
		c.CachedRead*float64(u.CacheRead) + c.CachedWrite*float64(u.CacheWrite)) / 1e6
}
