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
	"time"
)

// files is a game server's folder.
type files struct{ *os.Root }

func local(parts ...string) string { return path.Join(".", path.Join(parts...)) }

// An action answers a request with a value to send as JSON, or with nil for no content.
type action func(*http.Request) (any, error)

func (act action) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch answer, err := act(r); {
	case errors.Is(err, fs.ErrNotExist):
		refuse(w, http.StatusNotFound, err.Error())
	case err != nil:
		refuse(w, http.StatusBadRequest, err.Error())
	case answer == nil:
		w.WriteHeader(http.StatusNoContent)
	default:
		reply(w, http.StatusOK, answer)
	}
}

func (f files) addRoutes(mux *http.ServeMux, prefix string) {
	mux.HandleFunc("GET "+prefix+"/contents", f.download)
	mux.Handle("GET "+prefix+"/list-directory", action(f.list))
	mux.Handle("POST "+prefix+"/write", action(f.upload))
	mux.Handle("POST "+prefix+"/chmod", changing(f.chmod))
	mux.Handle("POST "+prefix+"/delete", changing(f.delete))
	mux.Handle("POST "+prefix+"/decompress", changing(f.decompress))
	mux.Handle("POST "+prefix+"/compress", action(f.compress))
}

// changing makes an action that takes its parameters in JSON, and answers with no content.
func changing[Params any](change func(Params) error) action {
	return func(r *http.Request) (any, error) {
		var params Params
		if err := decodeJSON(r, &params); err != nil {
			return nil, err
		}
		return nil, change(params)
	}
}

func (f files) list(r *http.Request) (any, error) {
	entries, err := fs.ReadDir(f.FS(), local(r.FormValue("directory")))
	listing := []object{}
	for _, entry := range entries {
		listing = append(listing, object{"name": entry.Name(), "directory": entry.IsDir()})
	}
	return listing, err
}

func (f files) download(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, f.FS(), local(r.FormValue("file")))
}

func (f files) upload(r *http.Request) (any, error) {
	if r.ContentLength < 0 {
		return nil, errors.New("missing Content-Length")
	}
	return nil, f.write(local(r.URL.Query().Get("file")), r.Body)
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

func (f files) chmod(params struct {
	Root  string
	Files []struct{ File, Mode string }
}) (err error) {
	for _, file := range params.Files {
		mode, modeErr := strconv.ParseUint(file.Mode, 8, 9)
		err = errors.Join(err, modeErr, f.Chmod(local(params.Root, file.File), fs.FileMode(mode)))
	}
	return err
}

func (f files) delete(params struct {
	Root  string
	Files []string
}) (err error) {
	for _, name := range params.Files {
		_, missing := f.Lstat(local(params.Root, name))
		err = errors.Join(err, missing, f.RemoveAll(local(params.Root, name)))
	}
	return err
}

// compress reads the name and extension only with the trait NAMED_ARCHIVES.
func (f files) compress(r *http.Request) (any, error) {
	var params struct {
		Root, Name, Extension string
		Files                 []string
	}
	if err := decodeJSON(r, &params); err != nil {
		return nil, err
	} else if len(params.Files) != 1 {
		return nil, errors.New("the stand-in packs one folder")
	}
	if trait("NAMED_ARCHIVES") == "" {
		params.Name, params.Extension = "", ""
	}
	name := cmp.Or(params.Name, "archive-"+time.Now().Format("2006-01-02T150405Z")) + "." + cmp.Or(params.Extension, "tar.gz")
	file, err := f.OpenFile(local(params.Root, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, err
	}
	folder, err := fs.Sub(f.FS(), local(params.Root, params.Files[0]))
	if err == nil {
		err = pack(file, folder, params.Extension)
	}
	return object{"name": name}, errors.Join(err, file.Close())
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

func (f files) decompress(params struct{ Root, File string }) error {
	file, err := f.Open(local(params.Root, params.File))
	if err != nil {
		return err
	}
	defer file.Close()
	if path.Ext(params.File) == ".zip" {
		archive, err := zip.OpenReader(file.Name())
		if err != nil {
			return err
		}
		defer archive.Close()
		return os.CopyFS(path.Join(f.Name(), params.Root), archive)
	}
	plain, err := gzip.NewReader(file)
	for archive := tar.NewReader(plain); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil && header.Typeflag == tar.TypeReg {
			err = f.write(local(params.Root, header.Name), archive)
		}
	}
	return err
}
