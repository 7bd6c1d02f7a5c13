package rank

import "math"

func (k conceptKind) weight() float64 {
	return [...]float64{plainWord: 1, partOfName: 0.45, wholeName: 1.1, compound: 0.3, acronym: 0.3}[k]
}

// weigh sets the worth of each spelling from the number of files that have it.
func (q *Query) weigh(m Matches) {
	rarity := rarities(m, len(q.Terms))
	var total, evenTotal float64
	for i := range q.concepts {
		c := &q.concepts[i]
		own := rarity[c.term()]
		for j := range c.spellings {
			s := &c.spellings[j]
			switch s.worth = rarity[s.term]; {
			case s.kind == sameForm && s.worth > 0:
				s.worth = 0.8*own + 0.3*s.worth
			case s.kind == abbreviated && own > 0:
				s.worth = min(s.worth, own) / 2
			case s.kind == abbreviated:
				s.worth /= 2
			}
			s.worth *= c.kind.weight()
			c.worth = max(c.worth, s.worth)
		}
		total += c.worth
		if c.kind < compound {
			evenTotal += c.kind.weight()
		}
	}
	for i := range q.concepts {
		c := &q.concepts[i]
		c.worth, c.even = c.worth/total, c.kind.weight()/math.Sqrt(evenTotal)
		for j := range c.spellings {
			c.spellings[j].worth /= total
		}
	}
}

// rarities returns BM25's inverse document frequency for each term, flattened: in
// code, the words of the subject are the common ones. It is 0 if no file has the term.
func rarities(m Matches, terms int) []float64 {
	holders := make([]int, terms)
	for _, doc := range m.Docs {
		for i, use := range doc.Uses {
			holders[i] += int(min(use, 1))
		}
	}
	rarity := make([]float64, terms)
	for i, n := range holders {
		if n > 0 {
			rarity[i] = math.Pow(0.3+math.Log((float64(m.Files)+1)/(float64(n)+0.5)), 0.7)
		}
	}
	return rarity
}

// strengths say, for each of a query's terms and from 0 to 1, how much a text has of it.
type strengths []float64

func (c *concept) earned(s strengths) (best float64) {
	for _, spelling := range c.spellings {
		if worth := spelling.worth * s[spelling.term]; worth > best {
			best = worth
		}
	}
	return best
}

// cover returns the share of the query that a text answers.
func (q *Query) cover(s strengths) (share float64) {
	for i := range q.concepts {
		share += q.concepts[i].earned(s)
	}
	return share
}

// coverEvenly is [Query.cover] with common words worth as much as rare ones.
func (q *Query) coverEvenly(s strengths) (share float64) {
	for i := range q.concepts {
		if c := &q.concepts[i]; c.worth > 0 {
			share += c.even * c.earned(s) / c.worth
		}
	}
	return share
}

// saturate turns counts into strengths, in place. A count of half gives one half.
func saturate(counts []float64, half float64) strengths {
	for i, n := range counts {
		counts[i] = n / (n + half)
	}
	return counts
}

// halfFor returns BM25's k for a text of a given size: the longer, the more hits it needs.
func halfFor(k, size, usualSize float64) float64 { return k * (1 + size/usualSize) / 2 }
