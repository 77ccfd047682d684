package cli

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// registerFilters adds a flag for each filter, and returns the query that they fill in.
func registerFilters(cmd *cobra.Command) *a2anodev1.Query {
	q := &a2anodev1.Query{Skills: &a2anodev1.SkillFilter{}}
	flags := pflag.NewFlagSet("filters", pflag.ContinueOnError)
	flags.SortFlags = false
	floor := flags.Float64("min-confidence", 0, "with TEXT, its confidence is at least `P`, from 0 to 1")
	// Tags and extension URIs may contain commas, so those two are not split.
	flags.StringArrayVar(&q.Skills.Tags, "tag", nil, "one skill has this `TAG` (repeatable: all of them)")
	flags.StringVar(&q.Skills.Id, "skill", "", "that skill has this `ID`")
	flags.StringVar(&q.Version, "version", "", "the version is in this `RANGE`, such as '>=2.0.0'")
	flags.StringSliceVar(&q.Namespaces, "namespace", nil, "the agent is in this `NAMESPACE` (repeatable: any of them)")
	flags.StringSliceVar(&q.Fleets, "fleet", nil, "it is of the fleet with this `NAME`: this one, which is the default, or a partner (repeatable: any of them)")
	flags.StringSliceVar(&q.Regions, "region", nil, "it runs in this `REGION` (repeatable: any of them)")
	flags.StringArrayVar(&q.Capabilities, "capability", nil, "it has this `CAPABILITY`, such as streaming or an extension's URI (repeatable: all of them)")
	flags.StringSliceVar(&q.Auth, "auth", nil, "you can present this `KIND`: none, bearer, basic, apiKey, oauth2, openIdConnect or mtls (repeatable)")
	flags.StringVar(&q.Binding, "binding", "", "it offers this `BINDING`, such as JSONRPC, GRPC or HTTP+JSON")
	flags.StringVar(&q.ProtocolVersion, "protocol-version", "", "it speaks this `VERSION` of A2A")
	flags.StringVar(&q.InputMode, "input-mode", "", "it accepts this media `TYPE`")
	flags.StringVar(&q.OutputMode, "output-mode", "", "it produces this media `TYPE`")
	flags.StringSliceVar(&q.Statuses, "status", nil, "it has this `STATUS`: up, stale or down (repeatable; default up and stale)")
	flags.StringVar(&q.Affinity, "affinity", "", "choose the instance by `KEY`, as every node of this region would")
	flags.StringSliceVar(&q.Exclude, "exclude", nil, "leave out the instances of the node with this `ID` (repeatable)")
	cmd.Flags().AddFlagSet(flags)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *floor != 0 { // A node of the first release refuses the field, even at zero.
			q.MinConfidence = floor
		}
		return refuseBlank(flags)
	}
	return q
}

// searchText makes a command's arguments the text of its query.
func searchText(q *a2anodev1.Query) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		q.Text = strings.TrimSpace(strings.Join(args, " "))
		switch {
		case len(args) > 0 && q.Text == "":
			return errors.New("the search text is empty: say what the agent does, or leave it out")
		case !utf8.ValidString(q.Text):
			return errors.New("the search text is not UTF-8: set the terminal to that encoding")
		}
		return nil
	}
}

// refuseBlank keeps an unset shell variable from widening a query.
func refuseBlank(filters *pflag.FlagSet) (err error) {
	filters.VisitAll(func(flag *pflag.Flag) {
		value := flag.Value.String()
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			value = strings.Join(list.GetSlice(), "")
		}
		if flag.Changed && strings.TrimSpace(value) == "" {
			err = usagef("--%s is empty: give it a value, or leave it out", flag.Name)
		}
	})
	return err
}
