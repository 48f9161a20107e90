package agent

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
)

// privateEnv leaves out the variables whose values bench itself has supplied, which configs are full of.
func (p *program) privateEnv() []string {
	supplied := []string{p.scope.Workdir, p.scope.SourceDir, p.scope.AccessLog, p.scope.Listen.Host, p.Listen.String()}
	if files := p.scope.TLS; files != nil {
		supplied = append(supplied, files.Cert, files.Key, files.PEM)
	}
	return slices.DeleteFunc(slices.Clone(p.env), func(entry string) bool {
		_, value, _ := strings.Cut(entry, "=")
		return slices.Contains(supplied, value)
	})
}

// publicOutput is for an origin, whose variables the controller is not told.
func (p *program) publicOutput(ctx context.Context) string {
	var secrets scrub.Secrets
	secrets.AddEnv(p.privateEnv()...)
	return secrets.Hide(p.Output(ctx))
}

// hideInherited takes out what a fetch, a pull or a build may have quoted of this process's variables, and of the given ones.
func (p *Prepared) hideInherited(given []string) {
	var secrets scrub.Secrets
	secrets.AddEnv(append(os.Environ(), given...)...)
	p.Failure, p.Output = secrets.Hide(p.Failure), secrets.Hide(p.Output)
}
