package history

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

// freePorts returns a flag with a free port for each name.
func freePorts(t *testing.T, names ...string) (flags []string, last string) {
	t.Helper()
	for _, name := range names {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		flags, last = append(flags, fmt.Sprintf("-%s=%d", name, listener.Addr().(*net.TCPAddr).Port)), listener.Addr().String()
	}
	return flags, last
}

// startSeaweedFS serves the bucket "results" on loopback. It reports false if the
// server exits at once, as it does when another program has taken one of its ports.
func startSeaweedFS(t *testing.T) (started bool) {
	t.Helper()
	dir := copyOf(t, map[string]string{"s3.json": fmt.Sprintf(
		`{"identities": [{"name": "test", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin", "Read", "List", "Write"]}]}`,
		testKeyID, testSecretKey)})
	ports, address := freePorts(t, "master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc", "s3.port")
	server := exec.Command(testparts.Program(t, "weed"), append([]string{
		"server", "-s3", "-dir=.", "-s3.config=s3.json", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
	}, ports...)...)
	var output bytes.Buffer
	server.Dir, server.Env, server.Stdout, server.Stderr = dir, []string{"HOME=" + dir, "TMPDIR=" + dir, "PATH=/usr/bin:/bin"}, &output, &output
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	running, exit := context.WithCancel(context.Background())
	go func() {
		_ = server.Wait() // it is killed
		exit()
	}()
	t.Cleanup(func() {
		_ = server.Process.Kill() // it may have exited
		<-running.Done()
		// No flag moves these sockets.
		for _, flag := range ports {
			if role, port, ok := strings.Cut(flag[1:], ".port.grpc="); ok {
				_ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%s.sock", role, port))
			}
		}
		if t.Failed() {
			t.Logf("SeaweedFS printed:\n%s", &output)
		}
	})

	useEndpoint(t, "http://"+address)
	b, _, err := openBucket("results")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(running, 3*time.Minute)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		_ = b.client.Load().MakeBucket(ctx, b.name, minio.MakeBucketOptions{}) // the write says whether it is there
		if err = b.write(ctx, "ready", []byte("yes")); err == nil {
			return true
		}
	}
	if running.Err() == nil {
		t.Fatalf("SeaweedFS did not get ready: %v", err)
	}
	return false
}

func TestSeaweedFS(t *testing.T) {
	for tries := 1; !startSeaweedFS(t); tries++ {
		if tries == 3 {
			t.Fatal("SeaweedFS keeps exiting")
		}
	}
	places := 0
	place := func(*testing.T) string {
		places++
		return fmt.Sprintf("s3://results/nightly résultats/%d/", places)
	}
	testStore(t, place)

	t.Run("pages are served as pages", func(t *testing.T) {
		s := open(t, "s3://results")
		publish(t, s, night(0))
		for name, want := range map[string]string{frontPage: "text/html; charset=utf-8", "latest/report.json": "application/json"} {
			info, err := s.files.(*bucket).client.Load().StatObject(t.Context(), "results", name, minio.StatObjectOptions{})
			if err != nil || info.ContentType != want {
				t.Errorf("%s is %q, %v", name, info.ContentType, err)
			}
		}
	})
	t.Run("lists past one page", func(t *testing.T) {
		s, names := open(t, place(t)), make([]string, 1010)
		for i := range names {
			names[i] = fmt.Sprint("many/", i)
		}
		_, err := inParallel(t.Context(), names, func(ctx context.Context, name string) (any, error) {
			return nil, s.files.write(ctx, name, nil)
		})
		if err == nil {
			names, err = s.files.list(t.Context(), "many")
		}
		if err != nil || len(names) != 1010 {
			t.Errorf("listed %d, %v", len(names), err)
		}
	})
	for code, status := range map[string]int{"PermanentRedirect": http.StatusMovedPermanently, "AuthorizationHeaderMalformed": http.StatusBadRequest} {
		t.Run("a bucket in another region answers "+code, func(t *testing.T) {
			seaweed, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL_S3"))
			if err != nil {
				t.Fatal(err)
			}
			// SeaweedFS takes any region, so this front refuses as S3 does.
			var refused atomic.Int32
			front := httputil.NewSingleHostReverseProxy(seaweed)
			serve(t, func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/s3/") {
					front.ServeHTTP(w, r)
					return
				}
				refused.Add(1)
				w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
				http.Error(w, "<Error><Code>"+code+"</Code></Error>", status)
			})
			s := open(t, place(t))
			publish(t, s, night(0))
			if reports, err := s.Reports(t.Context(), 5); err != nil || len(reports) != 1 || refused.Load() != 1 {
				t.Errorf("after %d refusals, it read %d reports: %v", refused.Load(), len(reports), err)
			}
		})
	}
	t.Run("a missing bucket is no empty history", func(t *testing.T) {
		_, err := Open(t.Context(), "s3://misspelt/nightly")
		wantError(t, err, "bucket does not exist")
	})
	t.Run("nor is one that refuses the key", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "an-outdated-key")
		_, err := Open(t.Context(), "s3://results")
		wantError(t, err, "signature")
	})
}
