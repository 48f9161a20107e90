package notify

import (
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/report"
)

// discordDescription is the most characters in an embed's description. With
// the title, that is still below the 6,000 allowed in a whole message.
const discordDescription = 4096

const (
	green = 0x2da44e
	amber = 0xd4a72c
	red   = 0xcf222e
)

type discordMessage struct {
	Embeds []discordEmbed `json:"embeds"`
	// An empty list of what to parse lets the message mention nobody.
	AllowedMentions struct {
		Parse [0]string `json:"parse"`
	} `json:"allowed_mentions"`
}

type discordEmbed struct {
	Title       string    `json:"title"`
	URL         string    `json:"url,omitzero"`
	Description string    `json:"description,omitzero"`
	Color       int       `json:"color"`
	Timestamp   time.Time `json:"timestamp,omitzero"`
}

func discordPayload(s report.Summary) []byte {
	color := green
	if !s.Ruling.Passed() {
		color = red
	} else if len(s.Ruling.Doubts) > 0 {
		color = amber
	}
	banner := s.Banner()
	text := func(sections []report.SummarySection) string {
		var paragraphs []string
		for _, section := range sections {
			paragraphs = append(paragraphs, "**"+section.Title+"**\n"+codeBlock(section.Text))
		}
		if banner != "" {
			paragraphs = append(paragraphs, "> "+banner)
		}
		return strings.Join(paragraphs, "\n")
	}
	sections := s.Sections(func(sections []report.SummarySection) bool { return length(text(sections)) <= discordDescription })
	return encode(discordMessage{Embeds: []discordEmbed{{s.Title(), s.Link, text(sections), color, s.Report.Started}}})
}
