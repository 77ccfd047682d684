package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
)

// results is one run, as --json saves it.
type results struct {
	Setup setup `json:"setup"`
	Rows  []row `json:"rows"`
}

func (r results) print(out io.Writer) {
	fmt.Fprintf(out, "%s\n%s\n", r.Setup.Hardware, strings.Join(r.Setup.Versions, ", "))
	if r.Setup.Quick {
		fmt.Fprintln(out, "A quick run: its rounds are too few and too short to publish.")
	}
	fmt.Fprintf(out, "\n%s\n", heading())
	for _, row := range r.Rows {
		fmt.Fprintln(out, row)
	}
}

func (r results) save(path string) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}

func loadResults(path string) (results, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return results{}, err
	}
	var r results
	if err := json.Unmarshal(text, &r); err != nil {
		return results{}, fmt.Errorf("%s is not what --json saves: %w", path, err)
	}
	if len(r.Rows) == 0 {
		return results{}, fmt.Errorf("%s is not what --json saves: it has no rows", path)
	}
	for _, row := range r.Rows {
		if len(row.Ours) == 0 || (row.Peer != "" || len(row.Theirs) > 0) && len(row.Theirs) != len(row.Ours) {
			return results{}, fmt.Errorf("%s is not what --json saves: row %q lacks rounds", path, row.Name)
		}
	}
	return r, nil
}
