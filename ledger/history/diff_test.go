package history

import (
	"fmt"
	"strings"
	"testing"
)

func TestCardsDifferByPath(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`{"a":1.0,"b":2,"signatures":[]}`, "\ufeff" + `{"b":2, "a":1}`, `[]`},
		{`{"s":[{"t":["a","b"]}]}`, `{"s":[{"t":["x","a","b"]}]}`, `[$.s[0].t[0]: >"x"]`},
		{`{"t":["a","b","c"]}`, `{"t":["a","c"]}`, `[$.t[1]: "b">]`},
		{`{"a":null}`, `{"b.c":{"d":[]}}`, `[$.a: null> $["b.c"]: >{"d":[]}]`},
		{`{"a":[]}`, `{"a":{}}`, `[$.a: []>{}]`},
	} {
		d, err := compareCards([]byte(c.before), []byte(c.after))
		var got []string
		for _, change := range d.changes {
			got = append(got, fmt.Sprintf("%s: %s>%s", change.Path, []byte(change.Old), []byte(change.New)))
		}
		if err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("%s to %s: got %s, %v, want %s", c.before, c.after, got, err, c.want)
		}
	}
}

func TestChangesPastTheLimitAreCounted(t *testing.T) {
	d, err := compareCards([]byte(`{"a":[]}`), []byte(`{"a":[`+strings.Repeat("0,", maxChanges+4)+`0]}`))
	if err != nil || len(d.changes) != maxChanges || d.more != 5 {
		t.Errorf("got %d changes and %d more, %v", len(d.changes), d.more, err)
	}
}

func TestMemoryKeepsTheLatestWithinItsBudget(t *testing.T) {
	r := recent[int, int]{budget: 10}
	for i := range 100 {
		r.put(i, i, 1)
		_, first := r.get(0)
		_, lately := r.get(max(i-10, 0))
		if !lately || first == r.forgetful || len(r.newer)+len(r.older) > 20 {
			t.Fatalf("after %d: %+v", i, r)
		}
	}
}
