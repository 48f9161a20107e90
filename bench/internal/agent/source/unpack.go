//go:build linux

package source

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
)

const (
	maxUnpacked = 16 << 30
	maxEntries  = 1_000_000
	maxLinkText = 4096
)

var errTooLarge = fmt.Errorf("it unpacks to more than %s or %s entries", humanize.IBytes(maxUnpacked), humanize.Comma(maxEntries))

// An unpacker writes only through its root, which no name or link can lead out of.
type unpacker struct {
	root *os.Root
	// bytes and entries are what is left of the limits.
	bytes, entries int64
}

func (u *unpacker) unpack(ctx context.Context, file *io.SectionReader, name string) error {
	var magic [4]byte
	_, _ = file.ReadAt(magic[:], 0) // a shorter file is a bare one
	switch extension := path.Ext(name); {
	case strings.HasPrefix(string(magic[:]), "\x1f\x8b"):
		return u.untar(ctx, file)
	case string(magic[:]) == "PK\x03\x04" && extension != ".jar" && extension != ".war":
		return u.unzip(ctx, file)
	}
	return writeFile(u.root, name, file, 0o755)
}

func (u *unpacker) untar(ctx context.Context, file io.Reader) error {
	plain, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("read it as a tar.gz: %w", err)
	}
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read it as a tar.gz: %w", err)
		}
		if err := u.add(ctx, header, archive); err != nil {
			return fmt.Errorf("unpack %q: %w", header.Name, err)
		}
	}
}

func (u *unpacker) unzip(ctx context.Context, file *io.SectionReader) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return fmt.Errorf("read it as a zip: %w", err)
	}
	for _, entry := range archive.File {
		if err := u.addZipped(ctx, entry); err != nil {
			return fmt.Errorf("unpack %q: %w", entry.Name, err)
		}
	}
	return nil
}

func (u *unpacker) addZipped(ctx context.Context, entry *zip.File) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	var link []byte
	if entry.Mode()&fs.ModeSymlink != 0 {
		if link, err = io.ReadAll(io.LimitReader(content, maxLinkText)); err != nil {
			return err
		}
	}
	header, err := tar.FileInfoHeader(entry.FileInfo(), string(link))
	if err != nil {
		return err
	}
	header.Name = entry.Name
	// Without Unix modes, any file may be the program.
	if entry.ExternalAttrs>>16 == 0 {
		header.Mode = 0o755
	}
	return u.add(ctx, header, content)
}

// add leaves out devices, owners and set-ID bits.
func (u *unpacker) add(ctx context.Context, header *tar.Header, content io.Reader) error {
	name := path.Clean(header.Name)
	u.entries--
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !filepath.IsLocal(name):
		return errors.New("its name leads out of the folder")
	case u.entries < 0 || header.Size < 0 || header.Size > u.bytes:
		return errTooLarge
	}
	u.bytes -= header.Size // both readers hold an entry to its size
	switch header.Typeflag {
	case tar.TypeDir:
		return u.root.MkdirAll(name, 0o755)
	case tar.TypeSymlink:
		return errors.Join(makeRoom(u.root, name), u.root.Symlink(header.Linkname, name))
	case tar.TypeLink:
		return errors.Join(makeRoom(u.root, name), u.root.Link(header.Linkname, name))
	case tar.TypeReg, tar.TypeGNUSparse:
		if err := writeFile(u.root, name, content, fs.FileMode(header.Mode)&0o755|0o600); err != nil {
			return err
		}
		// Make compares times.
		return u.root.Chtimes(name, header.ModTime, header.ModTime)
	}
	return nil
}

// makeRoom makes a name's folder, and removes what has that name.
func makeRoom(root *os.Root, name string) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if err := root.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func writeFile(root *os.Root, name string, content io.Reader, mode fs.FileMode) error {
	if err := makeRoom(root, name); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
