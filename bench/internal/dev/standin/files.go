package main

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"
	"time"
)

// files is a game server's folder.
type files struct{ *os.Root }

func local(parts ...string) string { return path.Join(".", path.Join(parts...)) }

func (f files) addRoutes(mux *http.ServeMux, prefix string) {
	for route, handle := range map[string]func(http.ResponseWriter, *http.Request) error{
		"GET /list-directory": f.list,
		"GET /contents":       f.download,
		"POST /write":         f.upload,
		"POST /chmod":         changing(f.chmod),
		"POST /delete":        changing(f.delete),
		"POST /decompress":    changing(f.decompress),
		"POST /compress":      f.compress,
	} {
		mux.HandleFunc(strings.Replace(route, " ", " "+prefix, 1), func(w http.ResponseWriter, r *http.Request) {
			if err := handle(w, r); errors.Is(err, fs.ErrNotExist) {
				refuse(w, http.StatusNotFound, err.Error())
			} else if err != nil {
				refuse(w, http.StatusBadRequest, err.Error())
			}
		})
	}
}

// changing makes a route that takes an order in JSON, and has nothing to say.
func changing[Order any](change func(Order) error) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) (err error) {
		var order Order
		if !readJSON(w, r, &order) {
			return nil
		}
		if err = change(order); err == nil {
			w.WriteHeader(http.StatusNoContent)
		}
		return err
	}
}

func (f files) list(w http.ResponseWriter, r *http.Request) error {
	entries, err := fs.ReadDir(f.FS(), local(r.FormValue("directory")))
	listing := []object{}
	for _, entry := range entries {
		listing = append(listing, object{"name": entry.Name(), "directory": entry.IsDir()})
	}
	if err == nil {
		reply(w, http.StatusOK, listing)
	}
	return err
}

func (f files) download(w http.ResponseWriter, r *http.Request) error {
	http.ServeFileFS(w, r, f.FS(), local(r.FormValue("file")))
	return nil
}

func (f files) upload(w http.ResponseWriter, r *http.Request) error {
	if r.ContentLength < 0 {
		return errors.New("missing Content-Length")
	}
	err := f.write(local(r.URL.Query().Get("file")), r.Body)
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (f files) write(name string, content io.Reader) error {
	if err := f.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := f.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func (f files) chmod(order struct {
	Root  string
	Files []struct{ File, Mode string }
}) (err error) {
	for _, file := range order.Files {
		mode, modeErr := strconv.ParseUint(file.Mode, 8, 9)
		err = errors.Join(err, modeErr, f.Chmod(local(order.Root, file.File), fs.FileMode(mode)))
	}
	return err
}

func (f files) delete(order struct {
	Root  string
	Files []string
}) (err error) {
	for _, name := range order.Files {
		_, missing := f.Lstat(local(order.Root, name))
		err = errors.Join(err, missing, f.RemoveAll(local(order.Root, name)))
	}
	return err
}

// compress reads the name and extension only with the trait NAMED_ARCHIVES.
func (f files) compress(w http.ResponseWriter, r *http.Request) error {
	var order struct {
		Root, Name, Extension string
		Files                 []string
	}
	if !readJSON(w, r, &order) {
		return nil
	} else if len(order.Files) != 1 {
		return errors.New("the stand-in packs one folder")
	}
	if trait("NAMED_ARCHIVES") == "" {
		order.Name, order.Extension = "", ""
	}
	name := cmp.Or(order.Name, "archive-"+time.Now().Format("2006-01-02T150405Z")) + "." + cmp.Or(order.Extension, "tar.gz")
	file, err := f.OpenFile(local(order.Root, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	folder, err := fs.Sub(f.FS(), local(order.Root, order.Files[0]))
	if err == nil {
		err = pack(file, folder, order.Extension)
	}
	if err = errors.Join(err, file.Close()); err == nil {
		reply(w, http.StatusOK, object{"name": name})
	}
	return err
}

func pack(w io.Writer, folder fs.FS, extension string) error {
	if extension == "zip" {
		archive := zip.NewWriter(w)
		return errors.Join(archive.AddFS(folder), archive.Close())
	}
	compressor, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	archive := tar.NewWriter(compressor)
	return errors.Join(archive.AddFS(folder), archive.Close(), compressor.Close())
}

func (f files) decompress(order struct{ Root, File string }) error {
	file, err := f.Open(local(order.Root, order.File))
	if err != nil {
		return err
	}
	defer file.Close()
	if path.Ext(order.File) == ".zip" {
		archive, err := zip.OpenReader(file.Name())
		if err != nil {
			return err
		}
		defer archive.Close()
		return os.CopyFS(path.Join(f.Name(), order.Root), archive)
	}
	plain, err := gzip.NewReader(file)
	for archive := tar.NewReader(plain); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil && header.Typeflag == tar.TypeReg {
			err = f.write(local(order.Root, header.Name), archive)
		}
	}
	return err
}
