package source

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
)

// counting serves what text makes of the number of the request.
func counting(text func(n int) string) http.HandlerFunc {
	var requests atomic.Int32
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text(int(requests.Add(1)))) }
}

func withMember(card, member string) string { return strings.Replace(card, "{", "{"+member+",", 1) }

func TestChangingFieldIsNamedAndSeldomPublishedWhileRealChangesGoOut(t *testing.T) {
	for field, member := range map[string]func(n int) string{
		"$.generatedAt":       func(n int) string { return fmt.Sprintf(`"generatedAt":%d`, n) },
		"$.x.uptime":          func(n int) string { return fmt.Sprintf(`"x":{"uptime":%d}`, n/3) },
		"$.requests":          func(n int) string { return fmt.Sprintf(`"requests":{"r%d":true}`, n) },
		"$.skills[0].tags[0]": func(n int) string { return fmt.Sprintf(`"skills":[{"id":"s","tags":["t%d","t%d"]}]`, n%2, 1-n%2) },
	} {
		t.Run(field, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				at := func(version string) http.Handler {
					return counting(func(n int) string { return withMember(cardAt("a", version), member(n)) })
				}
				m := newMeter(at("1"))
				r := newRig(t, Spec{Location: agentURL}).on(m).start()
				advance(volatileInterval)
				r.want("up a@1", "up a@1", "up a@1")
				wantError(t, r.err(), `"`+field+`"`)
				advance(volatileInterval)
				r.want("up a@1")

				m.use(at("2"))
				advance(nearInterval)
				r.want("up a@2")

				m.use(serving(withMember(cardAt("a", "2"), member(1000))))
				advance((fetchesToSteady + 1) * nearInterval)
				r.want("up a@2")
				check(t, r.err())
				if log := r.logged(); strings.Count(log, "\n") != 2 {
					t.Errorf("want the problem and its end, once each:\n%s", log)
				}
			})
		})
	}
}

func TestFreshSignaturesAreNotPublishedButLastingOnesAre(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, sign := newAuthor(t)
		_, signNext := newAuthor(t)
		// The last signature stands for one that an algorithm makes anew each time.
		signed := func(sign func(string) string, n int) string {
			return strings.Replace(sign(card("a")), `"}]`, fmt.Sprintf(`%d"}]`, n), 1)
		}
		m := newMeter(counting(func(n int) string { return signed(sign, n) }))
		r := newRig(t, Spec{Location: agentURL}).on(m).start()
		advance(time.Hour)
		r.want("up a@1")
		check(t, r.err())

		m.use(serving(signed(signNext, 1)))
		advance(nearInterval)
		r.want("up a@1")

		m.use(serving(signed(signNext, 2)))
		advance(signatureStableTime + nearInterval)
		r.want("up a@1")
	})
}

func FuzzFields(f *testing.F) {
	f.Add([]byte(card("a")), []byte(withMember(card("a"), `"x":[{"y":[]},null]`)))
	f.Add([]byte("["+card("a")+","+card("b")+"]"), []byte(withMember(card("a"), `"signatures":[{"protected":"e30"}]`)))
	f.Fuzz(func(t *testing.T, textA, textB []byte) {
		a, errA := agentcard.ReadAll(textA)
		b, errB := agentcard.ReadAll(textB)
		if errA != nil || errB != nil {
			return
		}
		same := slices.EqualFunc(a, b, func(a, b *agentcard.Card) bool { return a.Digest() == b.Digest() })
		if !same && len(fieldsOf(a).differingIn(fieldsOf(b))) == 0 {
			t.Error("the cards differ, and no field does")
		}
	})
}
