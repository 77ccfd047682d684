package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version returns what the Go toolchain recorded: a tag, or a pseudo-version
// that names the commit.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}

func newVersionCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print build information",
		Example: "  a2a-node version",
		Args:    arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			format := programName + " %s %s %s\n"
			if asJSON {
				format = `{"version":%q,"go":%q,"platform":%q}` + "\n"
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), format, version(), runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
