package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

const peersColumn = "Peers"

// featureTable has a row for each feature and size, and a column for each interface. The last has the peers.
func featureTable(rows []row) string {
	var lines, columns []string
	cells := make(map[[2]string]string)
	for _, f := range features() {
		for _, r := range rows {
			parts := strings.Split(r.Name, ", ")
			if len(parts) != 3 || parts[0] != f.name {
				continue
			}
			line, column := f.name+" | "+parts[2], parts[1]
			if r.Peer != bareName {
				cell := [2]string{line, peersColumn}
				cells[cell] = strings.TrimPrefix(fmt.Sprintf("%s, %s %s", cells[cell], r.Peer, twoDigits(median(r.Theirs))), ", ")
				continue
			}
			cells[[2]string{line, column}] = fmt.Sprintf("%s (%s×)", twoDigits(median(r.Ours)), twoDigits(median(r.scores())))
			if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
			if !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
		}
	}
	columns = append(columns, peersColumn)
	table := "| Feature | Agents | " + strings.Join(columns, " | ") + " |\n|---|---|" + strings.Repeat("---|", len(columns)) + "\n"
	for _, line := range lines {
		table += "| " + line + " |"
		for _, column := range columns {
			table += strings.TrimRight(" "+cells[[2]string{line, column}], " ") + " |"
		}
		table += "\n"
	}
	return table
}

func twoDigits(value float64) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.2g", value), 64) // It reads what it wrote.
	return humanize.Commaf(rounded)
}
