package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
)

// commandConn is a connection through the input and output of a ProxyCommand.
type commandConn struct {
	net.Conn
	stop   context.CancelFunc
	exited chan struct{}
	// failure is how the command ended by itself. It is set before the connection ends.
	failure error
}

func startProxyCommand(command, hostName string) (*commandConn, error) {
	life, stop := context.WithCancel(context.Background())
	cmd := exec.CommandContext(life, "cmd", "/C", command)
	if runtime.GOOS != "windows" {
		cmd = exec.CommandContext(life, cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-c", "exec "+command)
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGHUP) } // as ssh ends it
	}
	// Ctrl-C must not cut the link over which the hosts are then cleaned up.
	cmd.SysProcAttr = host.OwnSession()
	ours, theirs := net.Pipe()
	var stderr tail
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = theirs, &stderr, time.Second
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stop()
		return nil, fmt.Errorf("start its ProxyCommand: %w", err)
	}
	c := &commandConn{Conn: ours, stop: stop, exited: make(chan struct{})}
	go func() {
		_, _ = io.Copy(stdin, theirs) // the handshake or the link tells of a failure
		_ = stdin.Close()
	}()
	go func() {
		defer close(c.exited)
		defer theirs.Close()
		if err := cmd.Wait(); err != nil && life.Err() == nil {
			c.failure = errors.New("its ProxyCommand failed: " + strings.ReplaceAll(stderr.attach(err).Error(), hostName, "<host>"))
			const notRunnable, notFound = 126, 127
			if status := cmd.ProcessState.ExitCode(); status != notRunnable && status != notFound {
				c.failure = notYet{c.failure}
			}
		}
	}()
	return c, nil
}

// RemoteAddr has the form that the check of known hosts demands.
func (*commandConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }

// Close ends the command, and waits for that.
func (c *commandConn) Close() error {
	c.stop()
	err := c.Conn.Close()
	<-c.exited
	return err
}
