package audience

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	now       = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	someBars  = Bars{1}
	laterBars = Bars{2}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAnAudienceIsTheSameHoweverItIsListedAndHasThePublisher(t *testing.T) {
	for _, visibleTo := range [][]string{{"legal", "finance"}, {"finance", "hr", "legal", "finance"}} {
		if got := must(Of("hr", visibleTo...)); got != "finance,hr,legal" || !got.Has("hr") || got.Has("fin") || got.Has("") {
			t.Errorf("%q gives %q", visibleTo, got)
		}
	}
	if must(Of("hr")) != Public || Public.Has("") {
		t.Error("no namespace is not the public")
	}
}

func TestABadAudienceIsRefusedAndNeverTakenForThePublic(t *testing.T) {
	var many []string
	for i := range MaxNamespaces {
		many = append(many, fmt.Sprint("n", i))
	}
	for _, visibleTo := range [][]string{{""}, {"a,b"}, {"*"}, {"Finance"}, {"hr.globex"}, many} {
		if got, err := Of("hr", visibleTo...); err == nil {
			t.Errorf("%q gives %q", visibleTo, got)
		}
	}
	for _, text := range []string{"", "b,a", "a,a", "a,", "a,a,b"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q passes", text)
		}
	}
}

func TestWhatIsSealedOpensOnlyWithItsKeyPurposeAndNamespace(t *testing.T) {
	key := NewKey("finance,hr", someBars, now)
	sealed := key.Seal(Card, "hr", []byte("layoffs"))
	if got := must(key.Open(Card, "hr", sealed)); string(got) != "layoffs" || len(sealed) != len(got)+sealOverhead {
		t.Errorf("got %q from %d bytes", got, len(sealed))
	}
	if bytes.Equal(sealed, key.Seal(Card, "hr", []byte("layoffs"))) {
		t.Error("the same text seals to the same bytes")
	}
	wider := keyOf("finance,hr,shop", key.secret, now, someBars)
	for what, open := range map[string]func() ([]byte, error){
		"another key":       func() ([]byte, error) { return NewKey("finance,hr", someBars, now).Open(Card, "hr", sealed) },
		"another audience":  func() ([]byte, error) { return wider.Open(Card, "hr", sealed) },
		"another purpose":   func() ([]byte, error) { return key.Open(Header, "hr", sealed) },
		"another namespace": func() ([]byte, error) { return key.Open(Card, "finance", sealed) },
	} {
		if _, err := open(); err == nil {
			t.Errorf("it opens with %s", what)
		}
	}
}

func TestAKeySealsNewCardsOnlyUnderItsBarsAndForItsLife(t *testing.T) {
	var ring, restarted Ring
	key := NewKey("hr", someBars, now)
	ring.Add(key, NewKey("hr", someBars, now.Add(-time.Hour)), NewKey("hr", someBars, now.Add(365*24*time.Hour)))
	must(0, restarted.Load(ring.Encode()))
	for _, r := range []*Ring{&ring, &restarted} {
		if got := r.Current("hr", someBars, now); got.Ref != key.Ref {
			t.Errorf("the current key is the one of %s", got.madeAt)
		}
		if r.Current("hr", laterBars, now) != nil || r.Current("hr", someBars, now.Add(KeyLife)) != nil || r.Current("finance,hr", someBars, now) != nil {
			t.Error("a key is current after a revocation, after its life, or for another audience")
		}
	}
}

func TestAParcelGivesOnlyKeysThatItsSenderAndRecipientBothMayHave(t *testing.T) {
	recipient, sender := NewRecipient(), Sender{"hr", laterBars}
	current, old := NewKey("finance,hr", laterBars, now), NewKey("finance,hr", someBars, now.Add(time.Minute))
	planted := NewKey("finance,legal", laterBars, now)
	parcel := must(sender.Wrap([]*Key{current, old, planted, NewKey("hr", laterBars, now)}, recipient.GrantKey()))

	var ring Ring
	ring.Add(must(recipient.Unwrap(parcel, sender, "finance"))...)
	if ring.Version() != 2 || ring.Find(old.Ref) == nil || ring.Current("finance,hr", laterBars, now).Ref != current.Ref || ring.Current("finance,hr", someBars, now) != nil {
		t.Errorf("it gave %d keys, or the wrong one as current", ring.Version())
	}
	for _, other := range []Sender{{"hr", someBars}, {"legal", laterBars}} {
		if _, err := recipient.Unwrap(parcel, other, "finance"); err == nil {
			t.Errorf("it unwraps as from %+v", other)
		}
	}
	if _, err := NewRecipient().Unwrap(parcel, sender, "finance"); err == nil {
		t.Error("another node unwraps it")
	}
}

func TestAFloodOfKeysIsBoundedAndDropsNoneInUseOrFromAnotherNamespace(t *testing.T) {
	var flooded, ring Ring
	used, honest := NewKey("hr,shop", someBars, now.Add(-time.Hour)), NewKey("finance,hr", someBars, now.Add(-time.Hour))
	flood := []*Key{used}
	for i := range 2 * maxKeys {
		flood = append(flood, NewKey(Audience(fmt.Sprint("finance,hr,shop,x", i)), someBars, now))
	}
	recipient := NewRecipient()
	for namespace, keys := range map[string][]*Key{"shop": flood, "finance": {honest}} {
		sender := Sender{namespace, someBars}
		flooded.Add(must(recipient.Unwrap(must(sender.Wrap(keys, recipient.GrantKey())), sender, "hr"))...)
	}
	must(0, ring.Load(flooded.Encode()))
	ring.Trim(func(key Ref) bool { return key == used.Ref })
	if len(ring.byID) > maxKeys || len(ring.byAudience) != len(ring.byID) || ring.Find(used.Ref) == nil || ring.Find(honest.Ref) == nil {
		t.Errorf("it keeps %d keys of %d audiences, or has dropped a good one", len(ring.byID), len(ring.byAudience))
	}
}

func TestAHandleNamesItsAgentOnlyToAHolderOfItsKey(t *testing.T) {
	var member, outsider Ring
	key := NewKey("hr", someBars, now)
	member.Add(key)
	for _, agent := range []string{"hr/a", "hr/layoff-planner", "hr/" + strings.Repeat("é", 16)} {
		handle := key.HandleOf(agent)
		if got, ok := member.AgentOf(handle); !ok || got != agent {
			t.Errorf("the handle of %s names %q", agent, got)
		}
		_, isKnown := outsider.AgentOf(handle)
		_, isMoved := member.AgentOf("finance" + handle[2:])
		if _, isWhole := ParseHandle(handle[:len(handle)-4]); isKnown || isMoved || isWhole {
			t.Errorf("an outsider reads it: %t; it serves another namespace: %t; it passes cut short: %t", isKnown, isMoved, isWhole)
		}
	}
	if len(key.HandleOf("hr/a")) != len(key.HandleOf("hr/layoff-planner")) {
		t.Error("a handle shows the length of a name")
	}
}

func FuzzAudience(f *testing.F) {
	f.Add("finance,hr")
	f.Add("a,,b")
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := Parse(text); err == nil && must(Of(parsed.Namespaces()[0], parsed.Namespaces()...)) != parsed {
			t.Errorf("%q is a second spelling of an audience", text)
		}
	})
}

func FuzzHandle(f *testing.F) {
	var ring Ring
	key := keyOf("hr", make([]byte, secretSize), now, someBars)
	ring.Add(key)
	f.Add(key.HandleOf("hr/planner"))
	f.Add("hr/private:")
	f.Fuzz(func(t *testing.T, text string) {
		if agent, ok := ring.AgentOf(text); ok && agent != "hr/planner" {
			t.Errorf("%q names %q", text, agent)
		}
	})
}

func FuzzKeyring(f *testing.F) {
	var seed Ring
	seed.Add(NewKey("hr", someBars, now), NewKey("finance,hr", laterBars, now))
	f.Add(seed.Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Ring
		if first.Load(data) != nil {
			return
		}
		must(0, second.Load(first.Encode()))
		for audience, keys := range first.byAudience {
			if !slices.EqualFunc(keys, second.byAudience[audience], func(a, b *Key) bool { return a.Ref == b.Ref && a.bars == b.bars }) {
				t.Errorf("the keys of %s change on being stored", audience)
			}
		}
	})
}
