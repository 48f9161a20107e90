package files

import (
	"encoding/base64"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// These begin the keys of copies in Collector.Texts, apart from those of templates.
const (
	// plainCopy holds text as it is.
	plainCopy = "copy:"
	// encodedCopy holds what Terraform or JSON would alter: anything but UTF-8 in its composed form.
	encodedCopy = "base64:"
	// linkCopy holds the path of another file in the same folder.
	linkCopy = "link:"
)

var (
	privateKey    = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY`)
	keyExtensions = []string{".key", ".p12", ".pfx", ".jks"}
)

// Copy implements Bundle.
func (c *Collector) Copy(name string) (string, error) {
	f, err := c.Spec.Sibling(name)
	if err != nil {
		return "", err
	}
	return c.copy(name, f)
}

func (c *Collector) copy(key string, f File) (string, error) {
	if c.Budget.Exhausted() {
		return "", errExhausted
	}
	switch info, err := f.stat(); {
	case err != nil:
		return "", err
	case info.IsDir():
		return "", fmt.Errorf("%s is a folder, which needs a folder block", f)
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", f)
	}
	data, err := f.Bytes(MaxTextSize)
	if err != nil {
		return "", err
	}
	if privateKey.Match(data) || slices.Contains(keyExtensions, strings.ToLower(path.Ext(f.Path))) {
		return "", fmt.Errorf("%s looks like a private key, and copies are stored in plans and results. "+
			"Have the config use tls.key_file, or a path on the target's host", f)
	}
	text := string(data)
	if utf8.Valid(data) && norm.NFC.IsNormal(data) && !slices.Contains(data, 0) {
		return text, c.keep(plainCopy+key, text, f)
	}
	return text, c.keep(encodedCopy+key, base64.StdEncoding.EncodeToString(data), f)
}

// Copy implements Bundle.
func (s Stored) Copy(name string) (string, error) {
	text, isPlain := s.Texts[plainCopy+name]
	encoded, isEncoded := s.Texts[encodedCopy+name]
	switch {
	case !isPlain && !isEncoded:
		return "", fmt.Errorf("%s holds no %q", s.Field, plainCopy+name)
	case !isPlain:
		data, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			return "", fmt.Errorf("%s[%q]: %w", s.Field, encodedCopy+name, err)
		}
		text = string(data)
	}
	if len(text) > MaxTextSize {
		return "", fmt.Errorf("%s is larger than the limit of %s", name, problem.BinarySize(MaxTextSize))
	}
	return text, nil
}
