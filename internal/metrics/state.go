package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

// state collects what the node knows at the moment of a scrape.
type state struct{ Config }

// Describe is silent, which makes the collector an unchecked one.
func (state) Describe(chan<- *prometheus.Desc) {}

func (s state) Collect(ch chan<- prometheus.Metric) {
	out, status := samples(ch), s.Status()
	s.collectNode(out, status)
	s.collectCache(out, status)
	s.collectPeers(out, status)
	s.collectLedger(out)
	s.Enrolment().collect(out)
}

func (s state) collectNode(out samples, status *a2anodev1.Status) {
	out.gauge("info", "The node's version, region and namespace.", 1,
		prometheus.Labels{"version": status.GetVersion(), "region": status.GetRegion(), "node_namespace": status.GetNamespace()})
	out.flag("ready", "Whether /readyz succeeds.", s.Ready() == nil)
	out.flag("disk_failing", "Whether writes to the cache's file fail.", s.Store.DiskError() != nil)
	out.gauge("problems", "Problems that status names.", len(status.GetProblems()), nil)
	out.gauge("credential_expiry_timestamp_seconds", "When the credential expires, in Unix time.", int(status.GetCredentialExpires().GetSeconds()), nil)
	for _, cert := range s.Certificates() {
		labels := prometheus.Labels{"certificate": cert.Role}
		out.gauge("certificate_start_timestamp_seconds", "When a certificate of the credential's chain was issued, in Unix time.", int(cert.IssuedAt.Unix()), labels)
		out.gauge("certificate_expiry_timestamp_seconds", "When a certificate of the credential's chain expires, in Unix time.", int(cert.NotAfter.Unix()), labels)
	}
}

func (s state) collectCache(out samples, status *a2anodev1.Status) {
	for best, agents := range s.Store.Counts().ByStatus {
		out.gauge("agents", "Agents that lookups can return, by the status of the best instance.", agents, prometheus.Labels{"status": catalog.Status(best).String()})
	}
	for _, p := range s.Store.View(cardstore.Caller{}).Partners() {
		if p.InForce {
			labels := prometheus.Labels{"partner": p.Record.Key.Name}
			linked := slices.DeleteFunc(p.Gateways, func(g cardstore.Gateway) bool { return !g.Linked })
			out.gauge("imported_agents", "Agents that are held of a partner.", p.Agents, labels)
			out.gauge("partner_gateways_linked", "Gateways in contact that are linked to a partner.", len(linked), labels)
		}
	}
	const privateHelp = "Private instances, by whether this node has read them."
	out.gauge("private_instances", privateHelp, int(status.GetCounts().GetPrivateInstances()), prometheus.Labels{"state": "read"})
	out.gauge("private_instances", privateHelp, int(status.GetCounts().GetSealedInstances()), prometheus.Labels{"state": "sealed"})
	out.gauge("published_agents", "Agents that this node publishes.", int(status.GetCounts().GetPublished()), nil)

	refusals := s.Store.Refusals()
	for _, reason := range record.Reasons() {
		out.counter("records_refused_total", "Records that the gate refused, by reason.", int64(refusals[reason]), prometheus.Labels{"reason": string(reason)})
	}
}

func (s state) collectPeers(out samples, status *a2anodev1.Status) {
	out.gauge("links", "Links to peers.", int(status.GetCounts().GetLinks()), nil)
	out.counter("peers_dropped_total", "Links ended for a hostile record.", int64(status.GetCounts().GetDroppedPeers()), nil)
	out.counter("peer_sent_bytes_total", "Bytes sent to peers.", s.Traffic.sent.Load(), nil)
	out.counter("peer_received_bytes_total", "Bytes received from peers.", s.Traffic.received.Load(), nil)
	for _, p := range status.GetPartners() {
		out.gauge("gateway_links", "This gateway's links to a partner in --partner.", int(p.GetLinks()), prometheus.Labels{"partner": p.GetPartner()})
	}
	for region, c := range contactByRegion(s.Store.Peers(), status.GetRegion()) {
		labels := prometheus.Labels{"peer_region": region}
		out.gauge("region_nodes", "Nodes known in a region, this one included.", c.nodes, labels)
		out.gauge("region_nodes_in_contact", "Nodes of a region that are in contact.", c.inContact, labels)
	}
}

func (s state) collectLedger(out samples) {
	summary := s.Ledger()
	out.flag("ledger_founded", "Whether the fleet has a ledger.", summary.Founded)
	out.flag("ledger_leader", "Whether this node leads the ledger.", summary.Leader)
	out.gauge("ledger_voters", "The ledger's voters, as far as this node knows.", summary.Voters, nil)
	out.gauge("ledger_voters_in_contact", "Voters that are in contact.", summary.VotersInContact, nil)
	out.gauge("ledger_entries", "Entries in the longest history that a voter has signed.", int(summary.Entries), nil)
	version := 0
	if policy := s.Store.Policy(); policy != nil {
		version = int(policy.GetSequence())
	}
	out.gauge("policy_version", "The version of the policy in force here, or 0.", version, nil)
}

// samples takes the metrics of one scrape.
type samples chan<- prometheus.Metric

func (s samples) gauge(name, help string, value int, labels prometheus.Labels) {
	s.add(prometheus.GaugeValue, name, help, float64(value), labels)
}

func (s samples) counter(name, help string, value int64, labels prometheus.Labels) {
	s.add(prometheus.CounterValue, name, help, float64(value), labels)
}

func (s samples) flag(name, help string, set bool) {
	value := 0
	if set {
		value = 1
	}
	s.gauge(name, help, value, nil)
}

func (s samples) add(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels) {
	desc := prometheus.NewDesc("a2a_node_"+name, help, nil, labels)
	metric, err := prometheus.NewConstMetric(desc, kind, value)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	s <- metric
}
