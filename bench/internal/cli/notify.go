package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/notify"
	"github.com/rampbench/terraform-provider-bench/bench/report"
)

type notifyFlags struct {
	rules                      gateFlags
	summaryFile, link, failure string
	dryRun                     bool
}

func notifyCommand() *cobra.Command {
	var f notifyFlags
	cmd := &cobra.Command{
		Use:   "notify DIR [SPEC...]",
		Short: "Tell Discord, Slack and a GitHub job how a run went",
		Long: "Judge a run as gate does, and post a summary to the webhooks in DISCORD_WEBHOOK_URL and SLACK_WEBHOOK_URL.\n" +
			"It exits with 1 if a summary was not delivered, whatever the verdict.",
		Example: `  bench notify results/latest --history site --summary "$GITHUB_STEP_SUMMARY"`,
		Args:    f.rules.checkArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			hooks := notify.Webhooks()
			s, err := f.summarise(cmd, args[0], args[1:], hooks)
			if err != nil {
				return err
			}
			return failed(f.deliver(cmd.Context(), cmd.OutOrStdout(), s, hooks))
		},
	}
	f.rules.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.summaryFile, "summary", "", "a `FILE` to append the summary to, as Markdown")
	flags.StringVar(&f.link, "link", "", "a `URL` with more, such as the job's or the site's")
	flags.StringVar(&f.failure, "failure", "", "`TEXT` that says what else went wrong; DIR may then hold no results")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print each service's message, and send nothing")
	return cmd
}

// summarise turns a spec, baseline or history that cannot be read into a failure to tell of.
func (f notifyFlags) summarise(cmd *cobra.Command, dir string, paths []string, hooks []notify.Webhook) (report.Summary, error) {
	gate, specErr := f.rules.resolve(cmd, paths)
	if err := gate.Validate(); err != nil {
		return report.Summary{}, err
	}
	link, err := notify.Link(f.link)
	if err != nil && f.link != "" {
		return report.Summary{}, fmt.Errorf("--link: %w", err)
	}
	s := report.Summary{Link: link}
	var failures []analysis.Reason
	fail := func(text string) { failures = append(failures, analysis.Reason{Message: text}) }
	if text := strings.TrimSpace(f.failure); text != "" {
		fail(text)
	}
	if specErr != nil {
		// The error quotes the spec, which may be private.
		fmt.Fprintln(cmd.ErrOrStderr(), "bench:", specErr)
		fail(fmt.Sprintf("benchmark %q cannot be read, so its gate was not applied", f.rules.benchmark))
	}
	own, err := bench.ReadReport(dir)
	s.Report = judge.Public(own)
	if err != nil {
		if len(failures) == 0 {
			return s, err
		}
		// The error has a path of this machine, which tells a chat's readers nothing.
		fmt.Fprintln(cmd.ErrOrStderr(), "bench:", err)
		fail("there is no readable report of this run")
	} else if s.Ruling, err = gate.Judge(cmd.Context(), s.Report); err != nil {
		fail("the gate cannot judge regressions: " + err.Error())
		rules := gate.Rules()
		s.Ruling = compare.Gate(analysis.Gate{Require: rules.Require, Thresholds: rules.Thresholds}, s.Report, nil, nil)
	}
	s.Ruling.Failures = append(failures, s.Ruling.Failures...)
	for _, hook := range hooks {
		for i, failure := range s.Ruling.Failures {
			s.Ruling.Failures[i].Message = hook.Hide(failure.Message)
		}
	}
	return s, nil
}

// deliver tries every destination, whichever of them fail.
func (f notifyFlags) deliver(ctx context.Context, out io.Writer, s report.Summary, hooks []notify.Webhook) (errs error) {
	if f.summaryFile != "" {
		if err := appendTo(f.summaryFile, s.Markdown()+"\n"); err != nil {
			errs = fmt.Errorf("write the summary: %w", err)
		}
	}
	if f.dryRun {
		for _, service := range notify.Services() {
			fmt.Fprintf(out, "%s:\n%s", service.Name, service.Payload(s))
		}
		return errs
	}
	if len(hooks) == 0 {
		fmt.Fprintln(out, "No message was sent: neither DISCORD_WEBHOOK_URL nor SLACK_WEBHOOK_URL is set.")
	}
	for _, hook := range hooks {
		err := hook.Send(ctx, s)
		errs = errors.Join(errs, err)
		if err == nil {
			fmt.Fprintf(out, "Sent to %s: %s.\n", hook.Name, s.Title())
		}
	}
	return errs
}

func appendTo(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
