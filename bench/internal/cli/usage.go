package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"
)

// addGroup adds commands under a heading of the help.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
		explainMisuse(cmd)
		root.AddCommand(cmd)
	}
}

// explainMisuse shows how a command is called when an argument or a flag is missing, which cobra only names.
func explainMisuse(cmd *cobra.Command) {
	checkArgs := cmd.Args
	if checkArgs == nil {
		checkArgs = cobra.ArbitraryArgs
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(checkArgs(cmd, args), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
			return fmt.Errorf("%w\nUsage: bench %s\nSee '%s --help'", err, cmd.Use, cmd.CommandPath())
		}
		return nil
	}
}

// takes checks the number of arguments, and says in words what they are.
func takes(fewest, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < fewest || len(args) > most {
			return fmt.Errorf("%s takes %s, and was given %d", cmd.Name(), what, len(args))
		}
		return nil
	}
}
