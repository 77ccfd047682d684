package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/enrol/invitation"
)

// arguments accepts exactly the named arguments, and names the one that is
// missing or too many.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			example, _, _ := strings.Cut(strings.TrimSpace(cmd.Example), "\n")
			return fmt.Errorf("%s needs %s, as in:\n  %s", cmd.Name(), names[len(args)], example)
		case len(args) > len(names) && strings.Contains(args[len(names)], invitation.Prefix):
			return errors.New("an invitation, which is a secret, goes after --enroll")
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q; the usage is: %s", args[len(names)], cmd.UseLine())
		}
		return nil
	}
}

func optionalArgument(name string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return arguments(name)(cmd, args)
	}
}

// openInput opens a FILE|- argument.
func openInput(path string, stdin io.Reader) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(stdin), nil
	}
	return os.Open(path)
}

func inputName(path string) string {
	if path == "-" {
		return "stdin"
	}
	return path
}
