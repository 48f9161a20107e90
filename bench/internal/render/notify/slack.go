package notify

import (
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/report"
)

const (
	// slackSection is the most characters in a section's text.
	slackSection = 3000
	// slackTotal is for all blocks together. Slack documents no such limit, but is reported to refuse some 13,000.
	slackTotal = 10_000
)

type slackMessage struct {
	// Text is what a phone shows. Slack looks for mentions in it, so it holds only bench's own words.
	Text        string       `json:"text"`
	Blocks      []slackBlock `json:"blocks"`
	UnfurlLinks bool         `json:"unfurl_links"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Verbatim keeps Slack from turning a bare @here into a mention.
	Verbatim bool `json:"verbatim,omitzero"`
}

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func slackPayload(s report.Summary) []byte {
	sections := s.Sections(func(sections []report.SummarySection) bool {
		total := 0
		for _, block := range slackBlocks(s, sections) {
			n := length(block.Text.Text)
			total += n
			if n > slackSection {
				return false
			}
		}
		return total <= slackTotal
	})
	return encode(slackMessage{Text: s.Title(), Blocks: slackBlocks(s, sections)})
}

func slackBlocks(s report.Summary, sections []report.SummarySection) []slackBlock {
	blocks := []slackBlock{{"header", slackText{Type: "plain_text", Text: s.Title()}}}
	add := func(text string) { blocks = append(blocks, slackBlock{"section", slackText{"mrkdwn", text, true}}) }
	for _, section := range sections {
		add("*" + section.Title + "*\n" + codeBlock(slackEscaper.Replace(section.Text)))
	}
	if s.Banner() != "" {
		add("> " + s.Banner())
	}
	if s.Link != "" {
		add("<" + slackEscaper.Replace(s.Link) + "|Details>")
	}
	return blocks
}
