package cli

import (
	"io"
	"strings"

	"github.com/rivo/uniseg"
)

const (
	columnGap = 2
	// A longer cell is printed whole but does not widen its column, so one card
	// cannot pad every row.
	maxColumnWidth = 60
)

// A table aligns untrusted text in columns. Unlike text/tabwriter, it measures
// text as a terminal shows it, where 对 takes two places and an accent none.
type table struct {
	rows   [][]string
	widths []int
}

func (t *table) add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if i == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		row[i] = printable(cell)
		if width := uniseg.StringWidth(row[i]); width <= maxColumnWidth {
			t.widths[i] = max(t.widths[i], width)
		}
	}
	t.rows = append(t.rows, row)
}

func (t *table) String() string {
	var b strings.Builder
	for _, row := range t.rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell)
			line.WriteString(strings.Repeat(" ", max(t.widths[i]-uniseg.StringWidth(cell), 0)+columnGap))
		}
		b.WriteString(strings.TrimRight(line.String(), " "))
		b.WriteByte('\n')
	}
	return b.String()
}

func newTable(header ...string) *table {
	t := new(table)
	t.add(header...)
	return t
}

// printTables writes tables with a blank line between them.
func printTables(w io.Writer, tables ...*table) error {
	blocks := make([]string, len(tables))
	for i, t := range tables {
		blocks[i] = t.String()
	}
	_, err := io.WriteString(w, strings.Join(blocks, "\n"))
	return err
}

// orDash keeps an empty cell from shifting the fields that awk and cut see.
func orDash(cell string) string {
	if cell == "" {
		return "-"
	}
	return cell
}
