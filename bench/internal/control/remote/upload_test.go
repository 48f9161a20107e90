package remote

import (
	"bufio"
	"io"
	"strings"
	"testing"
)

func TestNoiseBeforeSFTPIsDropped(t *testing.T) {
	const version = "\x00\x00\x00\x05\x02\x00\x00\x00\x03"
	for _, noise := range []string{"", "Welcome\n", strings.Repeat("long ", 2000)} {
		got, err := io.ReadAll(&afterNoise{Reader: bufio.NewReader(strings.NewReader(noise + version))})
		if string(got) != version || err != nil {
			t.Errorf("after %d bytes of noise: %q, %v", len(noise), got, err)
		}
	}
}
