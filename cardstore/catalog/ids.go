package catalog

import "slices"

// IDs lists, in order, the first few agents after an id that may meet a filter, whatever its text.
func (c *Catalog) IDs(f *Filter, after string, limit int) (ids []string) {
	m := c.newMatcher(f)
	defer m.release()
	for p := range c.eachPart {
		ids = append(ids, m.idsIn(p, after, limit, nil)...)
	}
	return firstIDs(ids, limit)
}

// IDsWithWords is [Catalog.IDs] for the agents that have some word of the filter's text.
func (c *Catalog) IDsWithWords(f *Filter, after string, limit int, storage Storage) (ids []string, _ error) {
	ranking, err := c.Rank(f, nil, storage)
	if err != nil {
		return nil, err
	}
	m := c.newMatcher(f)
	defer m.release()
	for p := range c.eachPart {
		text, err := storage.Text(p.number)
		if err != nil {
			return nil, err
		}
		m.scoreWords(p, text, ranking.Words)
		ids = append(ids, m.idsIn(p, after, limit, m.scores)...)
	}
	return firstIDs(ids, limit), nil
}

// idsIn leaves out the documents whose score is zero, unless scores is nil.
func (m *matcher) idsIn(p *part, after string, limit int, scores []float32) (ids []string) {
	first := p.Seek(after + "\x00")
	if int(first) == p.Len() || !m.matchPart(p) {
		return nil
	}
	for row := range m.rows.Among(nil, p.Row(first)) {
		if int(row) >= p.Rows() || len(ids) == limit {
			break
		}
		doc := p.Doc(row)
		if row == p.Row(doc) && p.agents[doc] != 0 && (scores == nil || scores[doc] > 0) && (len(ids) == 0 || ids[len(ids)-1] != p.ID(doc)) {
			ids = append(ids, p.ID(doc))
		}
	}
	return ids
}

func firstIDs(ids []string, limit int) []string {
	slices.Sort(ids)
	ids = slices.Compact(ids)
	return slices.Clone(ids[:min(limit, len(ids))])
}
