package proxies_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestZoxySlotsFollowTheProfile(t *testing.T) {
	type slots struct {
		Conn     int `json:"conn_slots"`
		Upstream int `json:"upstream_slots"`
	}
	want := map[string]slots{"c1k": {Conn: 1386, Upstream: 5544}, "c10k": {Conn: 14300, Upstream: 14300}} // the others keep its defaults
	for _, j := range jobs {
		launch, _ := render(t, "zoxy", j)
		var config struct {
			Limits   slots
			Clusters map[string]struct{ Endpoints []string }
		}
		check(t, json.Unmarshal([]byte(launch.Files["zoxy.json"]), &config))
		equal(t, j.String(), config.Limits, want[j.profile])
		equal(t, "the origins", config.Clusters["origins"].Endpoints, origins)
	}
}

// zoxy refuses a log buffer without a log, and drops lines when a small one fills.
func TestZoxyLogGetsTheLargestBuffer(t *testing.T) {
	for _, j := range slices.Concat(jobs, protocolJobs) {
		want := 0
		if j.log {
			want = 1 << 20
		}
		equal(t, j.String(), zoxyLimits(t, j)["access_log_buffer_bytes"], want)
	}
}

func zoxyLimits(t *testing.T, j job) map[string]int {
	t.Helper()
	var config struct{ Limits map[string]int }
	check(t, json.Unmarshal([]byte(renderProcess(t, "zoxy", j).Files["zoxy.json"]), &config))
	return config.Limits
}

func TestZoxyRefusesWhatItCannotHold(t *testing.T) {
	for j, want := range map[job]string{
		{profile: "c1k", tls: "1.3"}:     "zoxy zoxy.json",
		{profile: "c1k", tls: "1.2"}:     "only TLS 1.3",
		{profile: "c10k", tls: "1.3"}:    "at most 1,024",
		{profile: "c1k-h2", streams: 10}: "at most 9,000",
	} {
		launch, stack := render(t, "zoxy", j)
		for _, command := range [][]string{launch.Command, stack.Target.Entrypoint} {
			if !strings.Contains(strings.Join(command, " "), want) {
				t.Errorf("%s runs %q, want %q", j, command, want)
			}
		}
	}
}

func TestZoxyIsSkippedOnlyWhereItCannotResume(t *testing.T) {
	unsupported := regexp.MustCompile(builtin(t).Targets["zoxy"].UnsupportedOutput)
	for _, j := range slices.Concat(jobs, protocolJobs) {
		launch, stack := render(t, "zoxy", j)
		for _, command := range [][]string{launch.Command, stack.Target.Entrypoint} {
			equal(t, j.String(), unsupported.MatchString(strings.Join(command, " ")), j == http3Resumed)
		}
	}
}

func TestZoxyContainerHoldsTheSameRelease(t *testing.T) {
	_, stack := render(t, "zoxy", jobs[0])
	equal(t, "the added calls", stack.Target.AllowSyscalls, []string{"io_uring_setup", "io_uring_enter", "io_uring_register"})
	dockerfile := stack.Target.Build.Context["Dockerfile"]
	version := regexp.MustCompile(`VERSION=(\S+)`).FindStringSubmatch(dockerfile)[1]
	for _, arch := range []string{"amd64", "arm64"} {
		release := builtin(t).Targets["zoxy"].Source.Releases[arch]
		if !strings.Contains(release.URL, "/v"+version+"/") || !strings.Contains(dockerfile, release.SHA256) {
			t.Errorf("the image lacks %+v", release)
		}
	}
}
