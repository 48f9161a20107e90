package textfmt

import (
	"strings"
	"testing"
)

func TestMarkdownTextStaysText(t *testing.T) {
	// A caret stands for the word joiner.
	for text, want := range map[string]string{
		"nginx-tls 1.2: fine (3%)":  "nginx-tls 1.2: fine (3%)",
		"a|b\nc":                    `a\|b c`,
		"<img src=x> &amp; `$x$`":   "\\<img src=x\\> \\&amp; \\`\\$x\\$\\`",
		"![a](b) *c* _d_ ~e~ \\":    `\!\[a\](b) \*c\* \_d\_ \~e\~ \\`,
		"@@all me@example.org":      "@^@^all me@^example.org",
		"#1 GH-2 :smile:":           `\#^1 GH-^2 :^smile:^`,
		"https://www.example.org/x": "https:^//www^.example.org/x",
		"    - item":                `\- item`,
		"12. item":                  `12\. item`,
		"1.5 s":                     "1.5 s",
	} {
		if got := strings.ReplaceAll(MarkdownText(text), wordJoiner, "^"); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
