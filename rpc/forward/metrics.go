package forward

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
)

// An outcome is how a call ended.
type outcome int

const (
	// unreachable means that no instance got it.
	unreachable outcome = iota
	answered
	failed
	// cancelled means that its caller soon stopped waiting for the answer to begin.
	cancelled
	outcomeCount
)

func (o outcome) String() string {
	return [...]string{"unreachable", "answered", "failed", "cancelled"}[o]
}

// otherAgents is the label of the agents past maxAgentLabels, and of private ones, since metrics are
// served to anyone. No id is like it.
const otherAgents = "other"

func labelOf(i *catalog.Instance) string {
	if i.Key.Audience != audience.Public {
		return otherAgents
	}
	return i.Agent
}

// label is for a call that no instance can take.
func (c *Call) label() string {
	for _, i := range c.service.Instances(c.caller, c.agent) {
		if label := labelOf(&i); label != otherAgents {
			return label
		}
	}
	return otherAgents
}

type metrics struct {
	calls, retries *prometheus.CounterVec
	inFlight       *prometheus.GaugeVec
	duration       *prometheus.HistogramVec

	mu      sync.Mutex
	byAgent map[string]*series
}

// series are the metrics of one agent.
type series struct {
	calls    [outcomeCount]prometheus.Counter
	retries  prometheus.Counter
	inFlight prometheus.Gauge
	duration prometheus.Observer
}

func newMetrics() *metrics {
	agent := []string{"agent"}
	m := &metrics{
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "a2a_node_calls_total", Help: "Forwarded calls, by agent and outcome.",
		}, []string{"agent", "outcome"}),
		retries: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "a2a_node_call_retries_total", Help: "Times that a call went on to another instance, since it could not reach one.",
		}, agent),
		inFlight: prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "a2a_node_calls_in_flight", Help: "Forwarded calls that have not ended."}, agent),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "a2a_node_call_duration_seconds", Help: "Time until a forwarded call's answer ends.", Buckets: []float64{.01, .1, .5, 2.5, 10, 60, 300},
		}, agent),
		byAgent: make(map[string]*series),
	}
	m.add(otherAgents) // So that a scrape shows each metric before the first call.
	return m
}

// Collectors are the metrics of calls, for the caller to register.
func (f *Forwarder) Collectors() []prometheus.Collector {
	m := f.metrics
	return []prometheus.Collector{m.calls, m.retries, m.inFlight, m.duration}
}

// begin counts a call to an agent as in flight.
func (m *metrics) begin(agent string) *series {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.byAgent[agent]
	if s == nil && len(m.byAgent) > maxAgentLabels {
		s = m.byAgent[otherAgents]
	} else if s == nil {
		s = m.add(agent)
	}
	s.inFlight.Inc()
	return s
}

func (m *metrics) add(agent string) *series {
	s := &series{retries: m.retries.WithLabelValues(agent), inFlight: m.inFlight.WithLabelValues(agent), duration: m.duration.WithLabelValues(agent)}
	for o := range outcomeCount {
		s.calls[o] = m.calls.WithLabelValues(agent, o.String())
	}
	m.byAgent[agent] = s
	return s
}

// finish takes nil for a call that was not begun.
func (s *series) finish(o outcome, took time.Duration) {
	if s != nil {
		s.inFlight.Dec()
		s.calls[o].Inc()
		s.duration.Observe(took.Seconds())
	}
}
