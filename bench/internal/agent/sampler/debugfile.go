//go:build linux

package sampler

import (
	"bytes"
	"debug/elf"
	"encoding/hex"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const debugDir = "/usr/lib/debug"

// findDebugFile looks where gdb does for the tables that were stripped from a binary.
// The caller closes the content, unless the result is nil.
func findDebugFile(file *file, binary *elf.File) (*elf.File, *os.File) {
	var paths []string
	id := buildID(binary)
	if id != "" {
		paths = append(paths, filepath.Join(debugDir, ".build-id", id[:2], id[2:]+".debug"))
	}
	link, checksum := debugLink(binary)
	if link != "" {
		dir := filepath.Dir(file.path)
		paths = append(paths, filepath.Join(dir, link), filepath.Join(dir, ".debug", link), filepath.Join(debugDir, dir, link))
	}
	for _, root := range file.roots {
		for _, path := range paths {
			content := openRegular(filepath.Join(root, path), func(fileID) bool { return true })
			if content == nil {
				continue
			}
			found, err := elf.NewFile(content)
			if err == nil && found.Section(".symtab") != nil && buildID(found) == id && (id != "" || hasChecksum(content, checksum)) {
				return found, content
			}
			content.Close()
		}
	}
	return nil, nil
}

func buildID(binary *elf.File) string {
	const header = 16 // three words and "GNU\0"
	note := sectionData(binary, ".note.gnu.build-id")
	if len(note) <= header {
		return ""
	}
	return hex.EncodeToString(note[header:])
}

// debugLink reads the base name and the checksum of the debug file.
func debugLink(binary *elf.File) (string, uint32) {
	link := sectionData(binary, ".gnu_debuglink")
	if len(link) < 8 || bytes.ContainsRune(link[:len(link)-4], '/') {
		return "", 0
	}
	return unix.ByteSliceToString(link), binary.ByteOrder.Uint32(link[len(link)-4:])
}

func hasChecksum(content io.Reader, want uint32) bool {
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, content)
	return err == nil && sum.Sum32() == want
}
