package cli

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

//go:embed starter
var starterFiles embed.FS

const firstSteps = `Wrote main.tf and specs/starter.hcl in %s. There, measure with one of:

  bench run specs --benchmark starter --out results/first
  terraform init && bench watch results -- terraform apply
`

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a starter spec and Terraform configuration",
		Long:  "Write a starter spec and Terraform configuration into DIR, by default this folder.\nIf one of the files is already there, nothing is written.",
		Args:  takes(0, 1, "at most one folder"),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := filepath.Abs(filepath.Join(args...))
			if err != nil {
				return err
			}
			if err := writeStarter(dir); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), firstSteps, dir)
			return err
		},
	}
}

func writeStarter(dir string) error {
	starter, err := fs.Sub(starterFiles, "starter")
	if err != nil {
		return err
	}
	// CopyFS never overwrites, but would stop half-way.
	err = fs.WalkDir(starter, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path := filepath.Join(dir, filepath.FromSlash(name))
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s is already there, so nothing was written: name an empty folder", path)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return os.CopyFS(dir, starter)
}
