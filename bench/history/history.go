// Package history keeps the reports of many runs in a folder or a bucket, as a
// static site with their trends. It imports the data types, judge, the page and the site, and the helpers of store.
package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
)

// Store is a history. Nothing in this package removes a run from one.
type Store struct {
	location string
	files    files
	// secrets are values that must never be published, whatever they look like.
	secrets []string
	now     func() time.Time
}

// files is where a history is kept. Names are slash-separated.
type files interface {
	// read returns fs.ErrNotExist only if the file is known to be absent.
	read(ctx context.Context, name string) ([]byte, error)
	// write replaces a file in one step.
	write(ctx context.Context, name string, data []byte) error
	// list returns the base names of the files in a folder, which need not exist.
	list(ctx context.Context, folder string) ([]string, error)
	// checkPath refuses a name that writing to would follow a link or enter a mount.
	checkPath(name string) error
}

// Open opens the history at a folder's path, or at s3://BUCKET/PREFIX. A
// bucket's endpoint, region and credentials come from the usual AWS variables.
// It writes nothing: a history begins with its first run.
func Open(ctx context.Context, location string) (*Store, error) {
	s := &Store{location: location, now: time.Now, secrets: []string{os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN")}}
	var err error
	switch scheme, rest, isURL := strings.Cut(location, "://"); {
	case location == "":
		err = errors.New("it needs a folder or s3://BUCKET/PREFIX")
	case !isURL:
		s.files, err = openFolder(location)
	case scheme == "s3":
		s.files, s.secrets, err = openBucket(rest)
	default:
		err = fmt.Errorf("it can be a folder or s3://BUCKET/PREFIX, not %s://", scrub.URL(scheme))
	}
	if err != nil {
		return nil, fmt.Errorf("read the history: %w", err)
	}
	if err := s.checkLayout(ctx); err != nil {
		return nil, fmt.Errorf("read the history at %s: %w", location, err)
	}
	return s, nil
}

// Reports returns the newest runs that are not dated in the future, at most limit, oldest first. They hold figures and no curves.
func (s *Store) Reports(ctx context.Context, limit int) ([]analysis.Report, error) {
	if limit < 1 {
		return nil, fmt.Errorf("read the history: the limit is %d runs, and must be at least 1", limit)
	}
	records, _, err := s.load(ctx)
	records = slices.DeleteFunc(records, s.postdated)
	var reports []analysis.Report
	if err == nil {
		reports, err = inParallel(ctx, records[max(len(records)-limit, 0):], func(ctx context.Context, r record) (analysis.Report, error) {
			report, err := s.readReport(ctx, r.ID)
			for i := range report.Results {
				report.Results[i].Curve, report.Results[i].Spectrum = nil, nil
			}
			for i := range report.Pairs {
				report.Pairs[i].Steps = nil
			}
			return report, err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("read the history at %s: %w", s.location, err)
	}
	return reports, nil
}

// readIfThere returns nil for a file that is known to be absent.
func (s *Store) readIfThere(ctx context.Context, name string) ([]byte, error) {
	data, err := s.files.read(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// inParallel returns what do makes of each item. It overlaps the round trips to a bucket.
func inParallel[T, U any](ctx context.Context, items []T, do func(context.Context, T) (U, error)) ([]U, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	results := make([]U, len(items))
	for i, item := range items {
		group.Go(func() (err error) {
			results[i], err = do(ctx, item)
			return err
		})
	}
	return results, group.Wait()
}
