package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/apijson"
)

func newWatchCommand() *cobra.Command {
	var api apiOptions
	cmd := &cobra.Command{
		Use:   "watch [TEXT...]",
		Short: "Follow a lookup as its answer changes",
		Long: `Print a "put" line for each agent that matches, then "synced", then "put" and
"delete" as the answer changes, until Ctrl-C. If the node stops, this fails.`,
		Example: `  a2a-node watch --tag fraud
  a2a-node watch --namespace payments --status up,stale,down --json`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	query := registerFilters(cmd)
	cmd.Args = searchText(query)
	api.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := untilStopped(cmd.Context())
		defer stop()
		show := (&eventPrinter{w: cmd.OutOrStdout()}).print
		if api.json {
			show = func(event *a2anodev1.WatchEvent) error { return printEventJSON(cmd.OutOrStdout(), event) }
		}
		return invalidAsUsageError(api.connect(func(c *client.Client) error {
			for event, err := range c.Watch(ctx, query) {
				if err != nil {
					return unlessStopped(ctx, err)
				}
				if err := show(event); err != nil {
					return err
				}
			}
			return nil
		}))
	}
	return cmd
}

func eventName(event *a2anodev1.WatchEvent) string {
	return strings.ToLower(strings.TrimPrefix(event.GetKind().String(), "KIND_"))
}

// printEventJSON prints the two fields of a server-sent event as a line of JSON.
func printEventJSON(w io.Writer, event *a2anodev1.WatchEvent) error {
	data, err := apijson.Marshal(event)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(guardTerminal(w), `{"event":%q,"data":%s}`+"\n", eventName(event), data)
	return err
}

// An eventPrinter holds the first matches back until "synced", to align them.
// Later lines keep those columns, and widen them when they must.
type eventPrinter struct {
	w      io.Writer
	table  table
	synced bool
}

func (p *eventPrinter) print(event *a2anodev1.WatchEvent) error {
	kind := eventName(event)
	switch a := event.GetAgent(); event.GetKind() {
	case a2anodev1.WatchEvent_KIND_PUT:
		row := []string{kind, a.GetId(), a.GetStatus(), orDash(a.GetVersion()), a.GetRegion(), a.GetNode(), a.GetUrl()}
		if a.Confidence != nil {
			row = append(row, formatConfidence(a))
		}
		if len(a.GetVisibleTo()) > 0 {
			row = append(row, "(private)")
		}
		p.table.add(row...)
	case a2anodev1.WatchEvent_KIND_DELETE:
		p.table.add(kind, a.GetId())
	case a2anodev1.WatchEvent_KIND_SYNCED:
		p.table.add(kind)
		p.synced = true
	}
	if !p.synced {
		return nil
	}
	err := printTables(p.w, &p.table)
	p.table.rows = nil
	return err
}
