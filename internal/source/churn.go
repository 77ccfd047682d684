package source

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/agentcard/secret"
)

// churn keeps a URL whose card differs at every fetch from being republished at
// every fetch. It holds back a change to nothing but volatile fields, such as a
// timestamp, or to nothing but signatures, which some agents make for each request.
type churn struct {
	latest      document
	fields      fields    // of latest
	sameSince   time.Time // when latest first came
	recent      map[string]changes
	publishedAt time.Time
	published   fields
}

// changes is the recent history of a field that has changed lately.
type changes struct {
	count int
	quiet int // fetches since the last
}

// observe takes in the good document of one fetch.
func (c *churn) observe(doc document, now time.Time) {
	recent := make(map[string]changes, len(c.recent))
	for field, was := range c.recent {
		if was.quiet+1 < fetchesToSteady {
			recent[field] = changes{was.count, was.quiet + 1}
		}
	}
	if doc.sum != c.latest.sum {
		next := fieldsOf(doc.cards)
		for _, field := range c.fields.differingIn(next) {
			recent[field] = changes{count: c.recent[field].count + 1}
		}
		c.latest, c.fields, c.sameSince = doc, next, now
	}
	c.recent = recent
}

// notePublished records that the latest document has been published.
func (c *churn) notePublished(now time.Time) { c.published, c.publishedAt = c.fields, now }

// holdsBack reports whether the latest document, which is not the published one,
// should wait.
func (c *churn) holdsBack(now time.Time) bool {
	if c.published == nil {
		return false
	}
	differing := c.published.differingIn(c.fields)
	if len(differing) == 0 {
		return now.Sub(c.sameSince) < signatureStableTime
	}
	return now.Sub(c.publishedAt) < volatileInterval && !slices.ContainsFunc(differing, c.isSteady)
}

func (c *churn) isSteady(field string) bool { return c.recent[field].count < changesToVolatile }

// problem names the volatile fields, or is nil if there are none.
func (c *churn) problem() error {
	volatile := slices.DeleteFunc(slices.Sorted(maps.Keys(c.recent)), c.isSteady)
	if len(volatile) == 0 {
		return nil
	}
	var names []string
	for _, field := range volatile[:min(len(volatile), maxFieldsShown)] {
		names = append(names, fmt.Sprintf("%.80q", secret.Redact(field)))
	}
	return fmt.Errorf("the card at %s keeps changing in %s, so a change to only that is published every %.0f minutes\n"+
		"  take timestamps, counters and random order out of the card", c.latest.origin, strings.Join(names, ", "), volatileInterval.Minutes())
}
