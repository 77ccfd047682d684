package gossip

import "testing"

func TestOnlyAChangeThatMayMoveContactIsAnnouncedAtOnce(t *testing.T) {
	const rest = " b-c b-d b-e b-held c-held d-held e-frail b-eu.x c-eu.x d-eu.x"
	for name, tc := range map[string]struct {
		before, after string
		want          bool
	}{
		"a link breaks":                     {"a-b a-c", "a-b", true},
		"a neighbour leaves":                {"a-b a-left", "a-b", false},
		"a link to a node that others hold": {"a-b", "a-b a-held", false},
		"a link to a node with few":         {"a-b", "a-b a-frail", true},
		"a link to a new node":              {"a-b", "a-b a>new", true},
		"a link to another region":          {"a-b", "a-b a-eu.x", true},
	} {
		s := draw(tc.after + rest)
		s.node("left").Left = true
		if got := s.seenBy("a").needsAnnouncing(draw(tc.before)["a"]); got != tc.want {
			t.Errorf("%s: news is %t, want %t", name, got, tc.want)
		}
	}
}
