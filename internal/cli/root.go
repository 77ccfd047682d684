// Package cli holds the commands of a2a-node.
//
// It parses flags and prints, and the commands that govern a fleet also decide what
// its root signs. Data goes to stdout and all else to stderr, and no text from a
// card, a peer or a node reaches a terminal unescaped.
package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

const programName = "a2a-node"

const (
	exitSuccess = 0
	exitFailure = 1
	exitUsage   = 2
)

// A usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// Main runs one command line and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	// Cobra's errors have no types. All that come before this hook has passed
	// are about the command line.
	understood := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(applyEnvironment(cmd.Flags()), cmd.ValidateFlagGroups())
		understood = err == nil
		return err
	}

	cmd, err := root.ExecuteC()
	if err == nil {
		return exitSuccess
	}
	fmt.Fprintf(stderr, "%s: %s\n", programName, printableLines(err.Error()))
	if understood && !errors.As(err, new(usageError)) {
		return exitFailure
	}
	fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	return exitUsage
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   programName,
		Short: "Discovery for A2A agents, with no central registry",
		Long: `a2a-node runs beside an A2A agent. It signs the agent's card, trades verified
cards with the other nodes of its fleet, and answers lookups on localhost.`,
		Example: `  a2a-node demo

  a2a-node init acme
  a2a-node issue payments
  a2a-node run --credential payments.pem --card http://127.0.0.1:8000
  a2a-node find --tag fraud`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	addGroup(root, "Set up and run:", newDemoCommand(), newInitCommand(), newIssueCommand(), newInviteCommand(), newRunCommand(), newModelCommand())
	addGroup(root, "Talk to a running node:", newFindCommand(), newTagsCommand(), newGetCommand(), newWhyCommand(), newWatchCommand(), newWaitCommand(), newCallCommand(),
		newPublishCommand(), newWithdrawCommand(), newDrainCommand(), newPruneCommand(), newPeersCommand(), newStatusCommand(), newAuditCommand(), newMCPCommand())
	addGroup(root, "Work on a card, with no node:", newCheckCommand(), newSignCommand(), newVerifyCommand())
	addGroup(root, "Govern the fleet:", newRevokeCommand(), newRootKeyCommand(), newPartnerCommand(), newPolicyCommand(), newLedgerCommand())
	root.AddCommand(newVersionCommand(), newCompletionCommand())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		cmd.Flags().SortFlags = false
		root.AddCommand(cmd)
	}
}

// withSubcommands makes parent a command that only groups others. Cobra would
// answer a mistyped one with the help, and exit 0.
func withSubcommands(parent *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	names := make([]string, len(commands))
	for i, cmd := range commands {
		names[i], cmd.Flags().SortFlags = cmd.Name(), false
	}
	parent.AddCommand(commands...)
	parent.Args = cobra.NoArgs
	parent.RunE = func(cmd *cobra.Command, _ []string) error {
		return usagef("%s needs one of: %s", cmd.Name(), strings.Join(names, ", "))
	}
	return parent
}
