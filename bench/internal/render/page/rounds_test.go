package page

import (
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

func TestRoundsShowWhatTheirNumberAllows(t *testing.T) {
	const unpaired = " Paired rounds could also settle the order."
	for rounds, want := range map[int]struct {
		charts                     int
		whisker                    bool
		span, interval, note, sure string
	}{
		1: {0, false, "", "", "", "After only 1 round, a gap may be chance. Ranking takes 4 rounds or more." + unpaired},
		3: {5, true, "36,860–38,760", "", "Medians of 3 rounds, which are too few for a 95% interval.", "After only 3 rounds, a gap may be chance. Ranking takes 4 rounds or more." + unpaired},
		7: {5, true, "36,860–39,520", "37,240–38,760", "Medians of 7 rounds.", "The gap is within the noise of these 7 rounds. More rounds may settle it." + unpaired},
	} {
		s := newPage(closeRace(rounds)).Sections[0]
		got := want
		got.charts, got.whisker, got.span = len(s.Rounds), len(s.Charts[0].Marks) > 0, s.Ranking.Rows[0].Range
		got.note, got.sure = s.RoundsNote, s.Headline.Sure
		if len(s.Rounds) > 0 {
			got.interval = s.Rounds[0].Rows[0].Interval
		}
		if got != want {
			t.Errorf("%d rounds:\n got %+v\nwant %+v", rounds, got, want)
		}
	}
}

func TestEveryRoundLiesOnItsAxis(t *testing.T) {
	for _, c := range newPage(closeRace(7)).Sections[0].Rounds {
		for _, r := range c.Rows {
			if r.RangeAt.From <= 0 || r.RangeAt.From >= r.MedianAt || r.MedianAt >= r.RangeAt.To || r.RangeAt.To >= 100 || len(r.Dots) != 7 {
				t.Errorf("%s of %s: %d dots in %+v, around %g", c.Title, r.Name.Text, len(r.Dots), r.RangeAt, r.MedianAt)
			}
		}
	}
}

func TestAnUploadsRangeIsInBytes(t *testing.T) {
	r := newPage(ReportOf(inRounds(uploads().Results[0], 3))).Sections[0].Ranking.Rows[0]
	if got, want := r.Score+" in "+r.Range, "1,032 in 1,001–1,052"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyALongBodyMakesAnUpload(t *testing.T) {
	for _, c := range []struct {
		protocol string
		size     int64
		want     string
	}{{"http1", 1 << 10, "MB/s"}, {"grpc", 64, "req/s"}, {"websocket", 1 << 10, "req/s"}} {
		r := uploads()
		for i := range r.Results {
			profile := &r.Results[i].Settings.Profile
			profile.Protocol, profile.Request.BodySize = c.protocol, c.size
		}
		if out := render(t, Table, r); !strings.Contains(out, "sustained "+c.want) {
			t.Errorf("%s bodies of %d bytes are not ranked in %s:\n%s", c.protocol, c.size, c.want, out)
		}
	}
}

func TestAnInvalidResultShowsNoRound(t *testing.T) {
	r := closeRace(7)
	r.Results[2].Status = analysis.Invalid
	if out := render(t, HTML, r) + render(t, Table, r); strings.Contains(out, "14,560") {
		t.Error("the invalid result's best round is shown")
	}
}
