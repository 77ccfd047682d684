package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/signing"
)

const defaultFleetDir = "fleet"

func newInitCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "init NAME",
		Short: "Make a fleet and its root key",
		Long: `Make a fleet: a root key and its certificate, in a folder. Nodes never need that
folder, only the credentials that "issue" makes from it. A key that is already
there is never overwritten.`,
		Example: `  a2a-node init acme
  a2a-node init acme --fleet /secure/acme`,
		Args:              arguments("NAME"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			authority, err := signing.Init(dir, args[0], time.Now())
			if err != nil {
				return err
			}
			next := []string{"issue", "NAMESPACE"}
			if dir != defaultFleetDir {
				next = append(next, "--fleet", dir)
			}
			cmd.PrintErrf("Made fleet %q in %s. Keep that folder private: its key admits nodes.\n", authority.Fleet().Name(), dir)
			cmd.PrintErrf("Next, make a credential for each team:\n  %s\n", commandLine(next...))
			return nil
		},
	}
	cmd.Flags().StringVar(&dir, "fleet", defaultFleetDir, "make the fleet in `DIR`")
	return cmd
}
