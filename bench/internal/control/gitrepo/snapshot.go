package gitrepo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/source"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// maxPacked fits in one message to an agent, in base64.
const maxPacked = 160 << 20

var errTooLarge = fmt.Errorf("its files take more than %s when compressed: have git ignore what the build does not need, or push the commit and set source.git to a URL",
	humanize.IBytes(maxPacked))

// Snapshot packs a ref of the repository in a folder, with the submodules that are checked out there.
func Snapshot(ctx context.Context, dir, ref string) (*source.Snapshot, error) {
	r, err := open(ctx, dir)
	if err != nil {
		return nil, err
	}
	return r.snapshot(ctx, ref, new(maxPacked))
}

// snapshot takes the size of its packs from room.
func (r repository) snapshot(ctx context.Context, ref string, room *int) (*source.Snapshot, error) {
	commit, err := r.resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	s := &source.Snapshot{Commit: commit}
	if ref == source.WorkingTree {
		scratch, err := os.MkdirTemp("", "bench-snapshot-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(scratch)
		if r, err = r.withOwnIndex(ctx, scratch); err != nil {
			return nil, err
		}
		if s.Tree, err = r.changedTree(ctx, commit); err != nil {
			return nil, err
		}
	}
	if s.Pack, err = r.pack(ctx, room, commit, cmp.Or(s.Tree, commit)); err != nil {
		return nil, err
	}
	if s.Submodules, err = r.submodules(ctx, cmp.Or(s.Tree, commit), ref == source.WorkingTree, room); err != nil {
		return nil, err
	}
	return s, nil
}

// withOwnIndex returns the repository with a copy of its index in scratch, which also takes any new objects.
// The copy has no times or flags, so git reads every file, even one that it was told to assume unchanged.
func (r repository) withOwnIndex(ctx context.Context, scratch string) (repository, error) {
	objects, err := r.git(ctx, "rev-parse", "--git-path", "objects")
	if err == nil && !filepath.IsAbs(objects) {
		objects, err = filepath.Abs(filepath.Join(r.dir, objects))
	}
	if err != nil {
		return r, err
	}
	index, err := r.git(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return r, err
	}
	if err := os.Mkdir(filepath.Join(scratch, "info"), 0o700); err != nil {
		return r, err
	}
	if err := os.WriteFile(filepath.Join(scratch, "info", "alternates"), []byte(objects+"\n"), 0o600); err != nil {
		return r, err
	}
	r.env = []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index"), "GIT_OBJECT_DIRECTORY=" + scratch}
	return r, r.pipe(ctx, index, io.Discard, "update-index", "-z", "--index-info")
}

// changedTree adds the working tree to the index, and returns its ID, or "" if it is the commit's.
func (r repository) changedTree(ctx context.Context, commit string) (string, error) {
	if _, err := r.git(ctx, "add", "--update"); err != nil {
		return "", err
	}
	untracked, err := r.git(ctx, "ls-files", "--others", "--exclude-standard", "-z")
	if err != nil {
		return "", err
	}
	var added strings.Builder
	for _, name := range r.withoutResults(entries(untracked)) {
		added.WriteString(strings.TrimSuffix(name, "/") + "\x00") // a repository within this one is listed with a slash
	}
	if err := r.pipe(ctx, added.String(), io.Discard, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	tree, err := r.git(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	committed, err := r.git(ctx, "rev-parse", commit+"^{tree}")
	if tree == committed {
		return "", nil
	}
	return tree, err
}

// withoutResults drops the files of earlier runs, which would make each working tree a new one to build.
func (r repository) withoutResults(names []string) []string {
	owned, seen := map[string]bool{}, map[string]bool{}
	for _, name := range names {
		for dir := path.Dir(name); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			for _, file := range store.Owned(filepath.Join(r.dir, dir)) {
				owned[path.Join(dir, filepath.ToSlash(file))] = true
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		for name != "." && !owned[name] {
			name = path.Dir(name)
		}
		return owned[name]
	})
}

func (r repository) pack(ctx context.Context, room *int, commit, tree string) ([]byte, error) {
	objects, err := r.git(ctx, "rev-list", "--objects", "--no-walk", commit, tree, "--")
	if err != nil {
		return nil, err
	}
	pack := &boundedBuffer{room: room}
	err = r.pipe(ctx, objects+"\n", pack, "pack-objects", "--quiet", "--stdout")
	if *room < 0 {
		return nil, errTooLarge
	}
	return pack.bytes, err
}

type boundedBuffer struct {
	bytes []byte
	room  *int
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	*b.room -= len(p)
	if *b.room < 0 {
		return 0, errTooLarge
	}
	b.bytes = append(b.bytes, p...)
	return len(p), nil
}

// submodules takes those of a tree at their commits, or as they are. One whose commit is not here is left to the host.
func (r repository) submodules(ctx context.Context, tree string, asTheyAre bool, room *int) (map[string]*source.Snapshot, error) {
	listing, err := r.git(ctx, "ls-tree", "-r", "-z", tree)
	if err != nil {
		return nil, err
	}
	snapshots := map[string]*source.Snapshot{}
	for _, entry := range entries(listing) {
		link, isSubmodule := strings.CutPrefix(entry, "160000 commit ")
		if !isSubmodule {
			continue
		}
		ref, name, _ := strings.Cut(link, "\t")
		snapshots[name] = nil
		submodule, err := open(ctx, filepath.Join(r.dir, name))
		if err != nil {
			continue
		}
		if _, found := submodule.find(ctx, ref); !found {
			continue
		}
		if asTheyAre {
			ref = source.WorkingTree
		}
		if snapshots[name], err = submodule.snapshot(ctx, ref, room); err != nil {
			return nil, fmt.Errorf("submodule %s: %w", name, err)
		}
	}
	return snapshots, nil
}
