package guard

import "testing"

func TestALimitOnlyEverTightensTheMode(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ users, outer, inner, want Mode }{
		{Full, "", "", Full},
		{Full, "", Ask, Ask},
		{Plan, "", Full, Plan},
		{Full, Plan, "", Plan},
		{Full, Plan, Auto, Plan},
		{Full, Auto, Plan, Plan},
	} {
		g := newWorld(t).guard()
		limited := g.AtMost(c.outer).AtMost(c.inner)
		g.SetMode(c.users)
		if limited.Mode() != c.want || g.Mode() != c.users {
			t.Errorf("%+v: got %s, and the user's is %s", c, limited.Mode(), g.Mode())
		}
	}
}
