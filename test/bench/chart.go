package main

import (
	"errors"
	"fmt"
	"html"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// The chart has no background, and colours that show on both light and dark pages.
const (
	inkColour  = "#777f89"
	ourColour  = "#2f81f7"
	peerColour = "#9aa2ac"

	chartWidth, labelWidth, barsWidth = 720, 130, 490
	lineHeight, barHeight             = 22, 14
)

// A panel compares one figure with its peers, on a scale of its own that starts at zero.
type panel struct {
	title, unit     string
	measures, peers []string
}

func panels() []panel {
	rates := []string{"lookup", "central"}
	return []panel{
		{"HTTP lookups a second, among 10,000 agents (more is better)", "/s", rates, []string{"bare net/http", "Redis registry", "etcd gateway"}},
		{"gRPC lookups a second (more is better)", "/s", rates, []string{"bare gRPC", "etcd gRPC"}},
		{"Milliseconds for a change to reach 30 processes (less is better)", "ms", []string{"spread"}, []string{"Serf"}},
		{"Milliseconds for all to see a kill -9", "ms", []string{"kill"}, []string{"Serf"}},
		{"Milliseconds for all to see a host fall silent", "ms", []string{"silence"}, []string{"Serf"}},
	}
}

type bar struct {
	label, colour string
	value         float64
}

// bars returns ours first, or nothing if the run left this panel out.
func (p panel) bars(rows []row) (bars []bar) {
	for _, r := range rows {
		if r.Unit != p.unit || !slices.Contains(p.measures, r.Measure) || !slices.Contains(p.peers, r.Peer) {
			continue
		}
		if bars == nil {
			bars = append(bars, bar{"a2a-node", ourColour, median(r.Ours)})
		}
		bars = append(bars, bar{r.Peer, peerColour, median(r.Theirs)})
	}
	return bars
}

func (r results) saveChart(path string) error {
	var body strings.Builder
	y := 0
	for _, p := range panels() {
		if bars := p.bars(r.Rows); bars != nil {
			y = drawPanel(&body, y, p.title, bars)
		}
	}
	if y == 0 {
		return errors.New("nothing to chart: it takes one of lookup, central, spread, kill and silence")
	}
	y += lineHeight
	fmt.Fprintf(&body, `<text y="%d" font-size="12">Medians, on loopback. %s.</text>`+"\n", y, html.EscapeString(r.Setup.Hardware))
	svg := fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" `+
		`font-family="system-ui, sans-serif" font-size="14" fill="%[3]s">`+"\n<title>a2a-node beside its peers</title>\n%[4]s</svg>\n",
		chartWidth, y+lineHeight/2, inkColour, &body)
	return os.WriteFile(path, []byte(svg), 0o644)
}

// drawPanel draws below y, and returns where it ends.
func drawPanel(svg *strings.Builder, y int, title string, bars []bar) int {
	const gap = 8
	y += lineHeight
	fmt.Fprintf(svg, `<text y="%d" font-weight="600">%s</text>`+"\n", y, title)
	longest := math.SmallestNonzeroFloat64
	for _, b := range bars {
		longest = max(longest, b.value)
	}
	for _, b := range bars {
		y += lineHeight
		width := max(1, int(math.Round(b.value/longest*barsWidth)))
		fmt.Fprintf(svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, labelWidth-gap, y, b.label)
		fmt.Fprintf(svg, `<rect x="%d" y="%d" width="%d" height="%d" rx="2" fill="%s"/>`, labelWidth, y-barHeight+2, width, barHeight, b.colour)
		fmt.Fprintf(svg, `<text x="%d" y="%d">%s</text>`+"\n", labelWidth+width+gap, y, humanize.Comma(int64(math.Round(b.value))))
	}
	return y + lineHeight/2
}
