package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/signing/ca"
)

type initOptions struct {
	dir  string
	keys keyOptions
}

func newInitCommand() *cobra.Command {
	var o initOptions
	cmd := &cobra.Command{
		Use:   "init NAME",
		Short: "Make a fleet and its root key",
		Long: `Make a fleet: a root key and its certificate, in a folder. Nodes never need that
folder, only the credentials that "issue" makes from it. A key that is already
there is never overwritten.

With --key the root is an ECDSA P-256 key that you have: NAME://KEY in a KMS,
through the sigstore plugin sigstore-kms-NAME, or a file such as cosign.key.
A password is read from ` + passwordVariable + `, or else from the terminal.

With --spare no other key can ever succeed this root. Kept elsewhere, the spare
takes the fleet back if the root is stolen: see "root rotate".`,
		Example: `  a2a-node init acme
  a2a-node init acme --fleet /secure/acme --encrypt
  a2a-node init acme --key myhsm://acme-root`,
		Args:              arguments("NAME"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.dir, "fleet", defaultFleetDir, "make the fleet in `DIR`")
	o.keys.register(cmd)
	return cmd
}

func (o *initOptions) run(cmd *cobra.Command, name string) error {
	keys, err := o.keys.keys(cmd)
	if err != nil {
		return err
	}
	if _, err := ca.InitWith(cmd.Context(), o.dir, name, keys, time.Now()); err != nil {
		return err
	}
	if keys.Ref != "" {
		cmd.PrintErrf("Made fleet %q in %s. Its key stays at %s.\n", name, o.dir, keys.Ref)
	} else {
		cmd.PrintErrf("Made fleet %q in %s. Keep that folder private: its key admits nodes.\n", name, o.dir)
	}
	o.keys.describeSpare(cmd)
	next := []string{"issue", "NAMESPACE"}
	if o.dir != defaultFleetDir {
		next = append(next, "--fleet", o.dir)
	}
	cmd.PrintErrf("Next, make a credential for each team:\n  %s\n", commandLine(next...))
	return nil
}
