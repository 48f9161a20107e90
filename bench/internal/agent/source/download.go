//go:build linux

package source

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	maxDownload  = 4 << 30
	stallTimeout = time.Minute
)

// fileName is the name under which a download that is no archive is kept.
func fileName(address string) string {
	if u, err := url.Parse(address); err == nil {
		if name := path.Base(u.Path); filepath.IsLocal(name) && name != "." {
			return name
		}
	}
	return "download"
}

// download unpacks a release into root, once its checksum is known to match.
func download(ctx context.Context, address, checksum string, root *os.Root) error {
	file, err := os.CreateTemp(filepath.Dir(root.Name()), "download-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	hash := sha256.New()
	size, err := get(ctx, address, io.MultiWriter(file, hash))
	if err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != checksum {
		return fmt.Errorf("its SHA-256 is %s, and the spec says %s. Check the URL, and change sha256 only if you trust this file", got, checksum)
	}
	u := unpacker{root: root, bytes: maxUnpacked, entries: maxEntries}
	return u.unpack(ctx, io.NewSectionReader(file, 0, size), fileName(address))
}

func get(ctx context.Context, address string, to io.Writer) (int64, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() {
		cancel(fmt.Errorf("the download stalled for %v. Check that the target's host can reach that server", stallTimeout))
	})
	defer stall.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, err
	}
	// The checksum is of the bytes as they are stored, even where a server calls their gzip an encoding.
	request.Header.Set("Accept-Encoding", "identity")
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if failed, found := errors.AsType[*url.Error](err); found {
		return 0, failed.Err // without the URL, which after a redirect is often a signed one
	} else if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("the server answered %s", response.Status)
	}
	size, err := io.Copy(watchedWriter{to, stall}, io.LimitReader(response.Body, maxDownload+1))
	if size > maxDownload {
		err = fmt.Errorf("it is larger than the limit of %s", humanize.IBytes(maxDownload))
	}
	return size, err
}

// watchedWriter puts off a timer with each write.
type watchedWriter struct {
	to    io.Writer
	stall *time.Timer
}

func (w watchedWriter) Write(p []byte) (int, error) {
	w.stall.Reset(stallTimeout)
	return w.to.Write(p)
}
