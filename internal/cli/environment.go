package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// variableAnnotation holds the name of the variable that can set a flag.
const variableAnnotation = "variable"

// variableFor turns "data-dir" into "A2A_NODE_DATA_DIR".
func variableFor(flag string) string {
	return "A2A_NODE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// allowVariable lets the environment set a flag.
func allowVariable(flag *pflag.Flag) {
	flag.Annotations = map[string][]string{variableAnnotation: {variableFor(flag.Name)}}
}

// applyEnvironment sets the flags that the command line left alone.
func applyEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, variable := range flag.Annotations[variableAnnotation] {
			if err == nil && !flag.Changed {
				err = applyVariable(flag, variable)
			}
		}
	})
	return err
}

func applyVariable(flag *pflag.Flag, variable string) error {
	values := []string{os.Getenv(variable)}
	if _, isList := flag.Value.(pflag.SliceValue); isList {
		values = strings.Split(values[0], ",")
	}
	for _, value := range values {
		if value = strings.TrimSpace(value); value == "" {
			continue
		}
		if err := flag.Value.Set(value); err != nil {
			return fmt.Errorf("%s is %q: %w", variable, value, err)
		}
	}
	return nil
}
