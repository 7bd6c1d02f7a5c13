package rank

import "math"

func (k conceptKind) weight() float64 {
	return [...]float64{plainWord: 1, partOfName: 0.45, wholeName: 1.1, compound: 0.3, acronym: 0.3}[k]
}

// weigh sets the worth of each spelling from the number of files that have it.
func (q *Query) weigh(m Matches) {
	// Rarity is flattened for the headline: in code, the words of the subject are
	// the common ones. It is sharpened for a story, most of whose words are noise.
	flat, sharp := make([]float64, len(q.Terms)), make([]float64, len(q.Terms))
	q.rareness = make([]float64, len(q.Terms))
	for i, r := range rarities(m) {
		flat[i], sharp[i], q.rareness[i] = math.Pow(r, 0.7), math.Pow(r, 1.4), r/(leastRarity+math.Log(float64(m.Files)+1))
	}
	q.headline.weigh(flat)
	q.whole.weigh(sharp)
	q.worth = make([]float64, len(q.Terms))
	for _, c := range q.whole {
		q.worth[c.term()] = c.worth
	}
}

func (p passage) weigh(rarity []float64) {
	var total, evenTotal float64
	for i := range p {
		c := &p[i]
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
			s.worth *= c.kind.weight() * (1 + c.emphasis)
			c.worth = max(c.worth, s.worth)
		}
		total += c.worth
		if c.kind < compound {
			evenTotal += c.kind.weight()
		}
	}
	if total == 0 {
		return
	}
	for i := range p {
		c := &p[i]
		c.worth, c.even = c.worth/total, c.kind.weight()/math.Sqrt(evenTotal)
		for j := range c.spellings {
			c.spellings[j].worth /= total
		}
	}
}

const leastRarity = 0.3

// rarities returns BM25's inverse document frequency for each term, or 0 if no file has it.
func rarities(m Matches) []float64 {
	rarity := make([]float64, len(m.Holders))
	for i, n := range m.Holders {
		if n > 0 {
			rarity[i] = leastRarity + math.Log((float64(m.Files)+1)/(float64(n)+0.5))
		}
	}
	return rarity
}

// strengths say, for each of the headline's terms and from 0 to 1, how much a text has of it.
type strengths []float64

func (c *concept) earned(s strengths) (best float64) {
	for _, spelling := range c.spellings {
		if worth := spelling.worth * s[spelling.term]; worth > best {
			best = worth
		}
	}
	return best
}

// cover returns the share of the passage that a text answers.
func (p passage) cover(s strengths) (share float64) {
	for i := range p {
		share += p[i].earned(s)
	}
	return share
}

// coverEvenly is [passage.cover] with common words worth as much as rare ones.
func (p passage) coverEvenly(s strengths) (share float64) {
	for i := range p {
		if c := &p[i]; c.worth > 0 {
			share += c.even * c.earned(s) / c.worth
		}
	}
	return share
}

// opening returns how much a text has of one of the passage's words, for less the later that comes.
func (p passage) opening(s strengths) (best float64) {
	place := 0.0
	for i := range p {
		if c := &p[i]; c.isWord() && c.worth > 0 {
			place++
			best = max(best, c.earned(s)/c.worth/place)
		}
	}
	return best
}

// saturation turns an amount into a number from 0 to 1, which is one half for half.
func saturation(amount, half float64) float64 { return amount / (amount + half) }

// saturate turns counts into strengths, in place.
func saturate(counts []float64, half float64) strengths {
	for i, n := range counts {
		counts[i] = saturation(n, half)
	}
	return counts
}

// halfFor returns BM25's k for a text of a given size: the longer, the more hits it needs.
func halfFor(k, size, usualSize float64) float64 { return k * (1 + size/usualSize) / 2 }
