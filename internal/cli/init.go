package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/signing/ca"
)

const defaultFleetDir = "fleet"

type initOptions struct {
	dir     string
	key     string
	encrypt bool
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
A password is read from ` + passwordVariable + `, or else from the terminal.`,
		Example: `  a2a-node init acme
  a2a-node init acme --fleet /secure/acme --encrypt
  a2a-node init acme --key myhsm://acme-root`,
		Args:              arguments("NAME"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.dir, "fleet", defaultFleetDir, "make the fleet in `DIR`")
	flags.StringVar(&o.key, "key", "", "use the key at `REF`, a KMS reference or a file, and leave it there")
	flags.BoolVar(&o.encrypt, "encrypt", false, "protect the new key with a password")
	cmd.MarkFlagsMutuallyExclusive("key", "encrypt")
	return cmd
}

func (o *initOptions) run(cmd *cobra.Command, name string) error {
	// An unset shell variable must not quietly put a KMS's root on the disk.
	if cmd.Flags().Changed("key") && o.key == "" {
		return usagef("--key is empty; give it a KMS reference or a file")
	}
	if err := o.createFleet(cmd, name); err != nil {
		return err
	}
	if o.key != "" {
		cmd.PrintErrf("Made fleet %q in %s. Its key stays at %s.\n", name, o.dir, o.key)
	} else {
		cmd.PrintErrf("Made fleet %q in %s. Keep that folder private: its key admits nodes.\n", name, o.dir)
	}
	next := []string{"issue", "NAMESPACE"}
	if o.dir != defaultFleetDir {
		next = append(next, "--fleet", o.dir)
	}
	cmd.PrintErrf("Next, make a credential for each team:\n  %s\n", commandLine(next...))
	return nil
}

func (o *initOptions) createFleet(cmd *cobra.Command, name string) (err error) {
	switch {
	case o.key != "":
		_, err = ca.InitWithKey(cmd.Context(), o.dir, name, o.key, keyPassword(cmd), time.Now())
	case o.encrypt:
		_, err = ca.InitEncrypted(o.dir, name, newKeyPassword(cmd), time.Now())
	default:
		_, err = ca.Init(o.dir, name, time.Now())
	}
	return err
}
