package requestlog

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/limit"
)

// metrics count calls. Every series is made at the start, so that a call looks
// no label up, and a rate sees the first of its kind.
type metrics struct {
	collectors []prometheus.Collector
	lookups    [transportCount][outcomeCount]prometheus.Counter
	latency    [transportCount]prometheus.Observer
	refusals   [outcomeCount]prometheus.Counter
}

func newMetrics(quotas *limit.Quotas) *metrics {
	lookups := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "a2a_node_lookups_total", Help: "Lookups, by face and outcome.",
	}, []string{"face", "outcome"})
	latency := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "a2a_node_lookup_duration_seconds", Help: "Time to answer a lookup.",
		Buckets: []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .1, 1},
	}, []string{"face"})
	refusals := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "a2a_node_api_refusals_total", Help: "API calls of any kind that did not succeed, by reason.",
	}, []string{"reason"})

	m := &metrics{collectors: []prometheus.Collector{lookups, latency, refusals}}
	for f := range transportCount {
		m.latency[f] = latency.WithLabelValues(f.String())
		for o := range outcomeCount {
			m.lookups[f][o] = lookups.WithLabelValues(f.String(), o.String())
		}
	}
	for o := succeeded + 1; o < outcomeCount; o++ {
		m.refusals[o] = refusals.WithLabelValues(o.String())
	}
	for _, q := range quotas.All() {
		m.collectors = append(m.collectors, quotaCollectors(q)...)
	}
	return m
}

func (m *metrics) count(op *rpc.Operation, transport Transport, result outcome, took time.Duration) {
	if result != succeeded {
		m.refusals[result].Inc()
	}
	if op.Name == rpc.OpFind.Name {
		m.lookups[transport][result].Inc()
		m.latency[transport].Observe(took.Seconds())
	}
}

func quotaCollectors(q *limit.Quota) []prometheus.Collector {
	labels := prometheus.Labels{"limit": q.Name()}
	return []prometheus.Collector{
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "a2a_node_api_limit", Help: "The size of each of the API's limits, in places or bytes.", ConstLabels: labels,
		}, func() float64 { return float64(q.Size()) }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "a2a_node_api_limit_used", Help: "How much of each limit is in use.", ConstLabels: labels,
		}, func() float64 { return float64(q.Used()) }),
		prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "a2a_node_api_limit_refusals_total", Help: "Calls and connections that did not fit in each limit.", ConstLabels: labels,
		}, func() float64 { return float64(q.Refusals()) }),
	}
}

// Collectors are the API's metrics, for the caller to register.
func (l *Log) Collectors() []prometheus.Collector { return l.metrics.collectors }
