package survey

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A mesh runs Relays over lanes that keep their order, and deliver in a seeded one.
type mesh struct {
	random        *rand.Rand
	nodes         []*Relay
	lanes         [][]Peer // by node
	busy          []*lane  // one for each frame in flight
	frames, bytes int
	now           time.Duration
}

// A lane is one direction of a link.
type lane struct {
	mesh  *mesh
	to    int
	back  *lane
	queue []*peerv1.Frame
}

func (w *lane) SendSurveyFrame(frame *peerv1.Frame) {
	w.queue, w.mesh.busy = append(w.queue, proto.CloneOf(frame)), append(w.mesh.busy, w)
	w.mesh.frames++
	w.mesh.bytes += proto.Size(frame)
}

// newMesh has each node dial three earlier ones. Every tenth node lags.
func newMesh(size int) *mesh {
	m := &mesh{random: rand.New(rand.NewPCG(1, 2)), lanes: make([][]Peer, size)}
	for i := range size {
		m.nodes = append(m.nodes, &Relay{
			Answer: func(*peerv1.Survey) *peerv1.SurveyAnswer {
				return &peerv1.SurveyAnswer{Starts: []uint64{uint64(i)}, Met: i%10 != 0}
			},
			Links: func() []Peer { return slices.Clone(m.lanes[i]) },
			Nodes: func() int { return size },
		})
		for range min(i, 3) {
			out := &lane{mesh: m, to: m.random.IntN(i)}
			out.back = &lane{mesh: m, to: i, back: out}
			m.lanes[i], m.lanes[out.to] = append(m.lanes[i], out), append(m.lanes[out.to], out.back)
		}
	}
	return m
}

// deliver empties the lanes. A node that is nil is frozen.
func (m *mesh) deliver() {
	for len(m.busy) > 0 {
		at := m.random.IntN(len(m.busy))
		w := m.busy[at]
		frame := w.queue[0]
		m.busy, w.queue = slices.Delete(m.busy, at, at+1), w.queue[1:]
		if node := m.nodes[w.to]; node != nil {
			node.Receive(w.back, frame, m.now)
		}
	}
}

func (m *mesh) pass(d time.Duration) {
	for range d / TickInterval {
		m.now += TickInterval
		for _, node := range m.nodes {
			if node != nil {
				node.Tick(m.now)
			}
		}
		m.deliver()
	}
}

// A localCaller takes the echoes of a survey that it began.
type localCaller chan *peerv1.Echo

func (c localCaller) SendSurveyFrame(frame *peerv1.Frame) { c <- frame.GetEcho() }

func surveyFrame(id uint64) *peerv1.Frame {
	return &peerv1.Frame{Kind: &peerv1.Frame_Survey{Survey: &peerv1.Survey{Id: id, Agent: "payments/fraud-scorer"}}}
}

// ask returns who said what, and whether the last echo came.
func (m *mesh) ask(timeout time.Duration) (met map[uint64]bool, last bool) {
	echoes := make(localCaller, 100)
	m.nodes[0].Receive(echoes, surveyFrame(1), m.now)
	m.deliver()
	m.pass(timeout)
	close(echoes)
	met = make(map[uint64]bool)
	for echo := range echoes {
		last = echo.GetLast()
		for _, answer := range echo.GetAnswers() {
			for _, bootID := range answer.GetStarts() {
				met[bootID] = answer.GetMet()
			}
		}
	}
	return met, last
}

func TestSurveyOfAThousandNodesCostsOneFrameEachWayOnEachLink(t *testing.T) {
	m := newMesh(1000)
	met, last := m.ask(0)
	if len(met) != 1000 || !last {
		t.Fatalf("%d nodes answered, and the end came: %t", len(met), last)
	}
	for bootID, said := range met {
		if said != (bootID%10 != 0) {
			t.Errorf("node %d is reported as %t", bootID, said)
		}
	}
	if lanes := len(slices.Concat(m.lanes...)); m.frames != lanes {
		t.Errorf("%d frames crossed %d links", m.frames, lanes/2)
	}
	t.Logf("%d frames, %d bytes", m.frames, m.bytes)
}

func TestFrozenNodeHoldsBackNoOtherAnswer(t *testing.T) {
	m := newMesh(200)
	m.nodes[150] = nil
	met, last := m.ask(Timeout)
	if _, answered := met[150]; answered || last || len(met) != 199 {
		t.Errorf("%d nodes answered; the frozen one: %t; the end came: %t", len(met), answered, last)
	}
}

func TestOneLinkCannotFloodTheFleetWithSurveysOrDisplaceOthers(t *testing.T) {
	m := newMesh(20)
	for id := range uint64(10 * maxSurveys) {
		m.nodes[0].Receive(m.lanes[0][0], surveyFrame(2+id), m.now)
	}
	if open := len(m.nodes[0].open); open != maxSurveysPerLink {
		t.Errorf("%d surveys were passed on, want %d", open, maxSurveysPerLink)
	}
	m.deliver()
	if met, _ := m.ask(0); len(met) != 20 {
		t.Errorf("%d of 20 nodes answered another survey", len(met))
	}
	m.pass(Life)
	if slices.ContainsFunc(m.nodes, func(r *Relay) bool { return len(r.open) > 0 }) {
		t.Error("a survey is remembered past its life")
	}
}

func TestSilenceAndAnyNoCountAgainstANode(t *testing.T) {
	nodes := []*peerv1.Node{{Id: "self", Start: 1}, {Id: "silent", Start: 2}, {Id: "disputed", Start: 3}}
	findings := Findings(slices.Values(nodes), []*peerv1.SurveyAnswer{{Starts: []uint64{3, 4}}, {Starts: []uint64{1, 3, 5}, Met: true}})
	var lagging []string
	for _, f := range findings {
		if !f.Answer.GetMet() {
			lagging = append(lagging, f.Node.GetId())
		}
	}
	slices.Sort(lagging)
	if len(findings) != 4 || !slices.Equal(lagging, []string{"", "disputed", "silent"}) {
		t.Errorf("of %d nodes, %q lag", len(findings), lagging)
	}
}

// However often a frame is repeated, what it makes a node send stays bounded.
func FuzzSurveyFrames(f *testing.F) {
	answers := []*peerv1.SurveyAnswer{{Starts: make([]uint64, 500), Serves: []*peerv1.Served{{Version: "1.0.0"}}}}
	for _, frame := range []*peerv1.Frame{surveyFrame(1), surveyFrame(2), echoFrame(1, answers, false), echoFrame(1, answers, true)} {
		data, err := proto.Marshal(frame)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		frame := new(peerv1.Frame)
		if proto.Unmarshal(data, frame) != nil || frame.GetSurvey() == nil && frame.GetEcho() == nil {
			return
		}
		m, echoes := newMesh(2), make(localCaller, 100)
		m.nodes[0].Receive(echoes, surveyFrame(1), m.now)
		for range 20 {
			m.nodes[0].Receive(m.lanes[0][0], proto.CloneOf(frame), m.now)
		}
		m.pass(Life)
		close(echoes)
		size := 0
		for echo := range echoes {
			size += proto.Size(echo)
		}
		if limit := (3 + spareEchoNodes) * echoBytesPerNode; size == 0 || size > limit {
			t.Errorf("%d bytes were echoed, want 1 to %d", size, limit)
		}
	})
}
