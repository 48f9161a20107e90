package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
)

// expiryTag is on everything that examples/aws/modules/fleet makes.
const expiryTag = "bench:expires"

// removalOrder has each kind before those that it holds on to. Disks and network interfaces end with their instance.
var removalOrder = []string{"instance", "security-group", "subnet", "route-table", "internet-gateway", "vpc"}

// ec2 runs one command of that service, and returns its JSON.
type ec2 func(ctx context.Context, args ...string) ([]byte, error)

func awsCommand(ctx context.Context, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "aws", slices.Concat([]string{"ec2"}, args, []string{"--output", "json"})...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("aws ec2 %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}

// A leftover is a resource, as describe-tags gives it with its expiry.
type leftover struct {
	ID      string `json:"ResourceId"`
	Kind    string `json:"ResourceType"`
	Expires string `json:"Value"`
}

// sweep removes all that it can of what has expired, and nothing else.
func sweep(ctx context.Context, out io.Writer, aws ec2, now time.Time) error {
	var listed struct{ Tags []leftover }
	if err := aws.read(ctx, &listed, "describe-tags", "--filters", "Name=key,Values="+expiryTag); err != nil {
		return err
	}
	var errs []error
	expired := map[string][]leftover{}
	for _, l := range listed.Tags {
		if expires, err := time.Parse(time.RFC3339, l.Expires); err != nil {
			errs = append(errs, fmt.Errorf("%s was not removed, because its %s tag %q is not a time: correct the tag, or remove it by hand", l.ID, expiryTag, l.Expires))
		} else if expires.Before(now) {
			expired[l.Kind] = append(expired[l.Kind], l)
		}
	}
	removed := 0
	for _, kind := range removalOrder {
		// One security group can name another, so what fails is tried again after the rest of its kind.
		var refused []leftover
		for _, l := range expired[kind] {
			if aws.remove(ctx, l) != nil {
				refused = append(refused, l)
			}
		}
		removed += len(expired[kind])
		for _, l := range refused {
			if err := aws.remove(ctx, l); err != nil {
				errs = append(errs, err)
				removed--
			}
		}
	}
	fmt.Fprintf(out, "Removed %s.\n", phrase.Count(removed, "expired resource"))
	return errors.Join(errs...)
}

func (aws ec2) remove(ctx context.Context, l leftover) error {
	var err error
	switch l.Kind {
	case "instance":
		if _, err = aws(ctx, "terminate-instances", "--instance-ids", l.ID); err == nil {
			_, err = aws(ctx, "wait", "instance-terminated", "--instance-ids", l.ID)
		}
	case "security-group":
		_, err = aws(ctx, "delete-security-group", "--group-id", l.ID)
	case "internet-gateway":
		if err = aws.detach(ctx, l.ID); err != nil {
			break
		}
		fallthrough
	default:
		_, err = aws(ctx, "delete-"+l.Kind, "--"+l.Kind+"-id", l.ID)
	}
	// Tags are listed for a while after their resource has gone.
	if err != nil && strings.Contains(err.Error(), ".NotFound)") {
		return nil
	}
	return err
}

func (aws ec2) detach(ctx context.Context, gateway string) error {
	var networks []string
	err := aws.read(ctx, &networks, "describe-internet-gateways", "--internet-gateway-ids", gateway, "--query", "InternetGateways[].Attachments[].VpcId")
	for _, network := range networks {
		_, failed := aws(ctx, "detach-internet-gateway", "--internet-gateway-id", gateway, "--vpc-id", network)
		err = cmp.Or(err, failed)
	}
	return err
}

func (aws ec2) read(ctx context.Context, into any, args ...string) error {
	data, err := aws(ctx, args...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("read the reply to %s: %w", args[0], err)
	}
	return nil
}
