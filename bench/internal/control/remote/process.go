package remote

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
)

// A process is a script that runs on the host. Its streams pass through pipes,
// because closing an SSH channel releases no reader until the server agrees.
type process struct {
	session *ssh.Session
	pid     string
	stdin   *io.PipeWriter
	stdout  *io.PipeReader
	stderr  tail
	exited  chan struct{}
	exitErr error // set before exited is closed
}

// spawn starts a script. The login shell, which may be of any kind, only has
// to start sh, which reads the script from its input. A marker then divides a
// profile's noise from the output, and shows that sh has stopped reading.
func (h *Host) spawn(ctx context.Context, script string) (*process, error) {
	p := &process{exited: make(chan struct{})}
	started := sync.OnceValue(func() (err error) {
		if p.session, err = h.link.newSession(); err != nil {
			return err
		}
		defer context.AfterFunc(ctx, func() { _ = p.session.Close() })()
		if err := p.start(h.link, script); err != nil {
			p.release()
			return h.link.explain(err)
		}
		return nil
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := await(ctx, started); err != nil {
		go func() {
			if started() == nil { // too late for the caller
				p.release()
			}
		}()
		return nil, err
	}
	return p, nil
}

func (l *link) newSession() (*ssh.Session, error) {
	session, err := l.client.NewSession()
	if err != nil {
		return nil, l.explain(fmt.Errorf("the SSH server opens no more sessions (MaxSessions): %w", err))
	}
	return session, nil
}

func (p *process) start(l *link, script string) error {
	p.session.Stderr = &p.stderr
	in, inErr := p.session.StdinPipe()
	out, outErr := p.session.StdoutPipe()
	if err := errors.Join(inErr, outErr, p.session.Start("exec /bin/sh")); err != nil {
		return err
	}
	go func() {
		if err := p.session.Wait(); err != nil {
			p.exitErr = l.explain(p.stderr.attach(err))
		}
		close(p.exited)
	}()
	marker := rand.Text()
	// A failed write shows below, as a missing marker.
	_, _ = fmt.Fprintf(in, "{ echo %s$$\n%s\nexit; }\n", marker, script)
	lines := bufio.NewReader(out)
	var noise tail
	for found := false; !found; {
		line, err := lines.ReadSlice('\n')
		_, _ = noise.Write(line)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			<-p.exited
			return noise.attach(errors.Join(p.exitErr, errors.New("the shell ended early")))
		}
		_, p.pid, found = strings.Cut(strings.TrimSpace(string(line)), marker)
	}
	p.pump(l, in, lines)
	return nil
}

// pump connects the pipes. When one fails because of the link, the link's error is already set.
func (p *process) pump(l *link, in io.WriteCloser, out io.Reader) {
	fromCaller, stdin := io.Pipe()
	stdout, toCaller := io.Pipe()
	p.stdin, p.stdout = stdin, stdout
	stop := context.AfterFunc(l.life, func() { fromCaller.CloseWithError(l.err()) })
	go func() {
		defer stop()
		if _, err := io.Copy(in, fromCaller); err != nil {
			fromCaller.CloseWithError(l.explain(io.ErrClosedPipe))
		}
		_ = in.Close() // fails only if the process is gone
	}()
	go func() {
		_, err := io.Copy(toCaller, out)
		toCaller.CloseWithError(l.explain(err))
	}()
}

// release frees this side of the process, without waiting for the host.
func (p *process) release() {
	if p.stdin != nil {
		_, _ = p.stdin.Close(), p.stdout.Close()
	}
	go p.session.Close()
}

// run returns the output of a script.
func (h *Host) run(ctx context.Context, script string) (string, error) {
	p, err := h.spawn(ctx, script)
	if err != nil {
		return "", err
	}
	defer p.release()
	_ = p.stdin.Close()
	var out []byte
	err = await(ctx, func() (err error) {
		if out, err = io.ReadAll(p.stdout); err != nil {
			return err
		}
		<-p.exited
		return p.exitErr
	})
	if err != nil {
		return "", err
	}
	return string(out), nil
}

// quote returns words as sh must be given them.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// tail keeps the end of a stream, where a program says what went wrong.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 2000
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-keep):]
	return len(p), nil
}

func (t *tail) attach(err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if text := strings.TrimSpace(string(t.text)); text != "" {
		return fmt.Errorf("%w: %s", err, text)
	}
	return err
}

// agentLink is the standard input and output of a running agent.
type agentLink struct {
	*process
	host *Host

	once     sync.Once
	closeErr error
}

func (a *agentLink) Read(p []byte) (int, error) {
	n, err := a.stdout.Read(p)
	if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, named(a.host.name, err)
}

func (a *agentLink) Write(p []byte) (int, error) {
	n, err := a.stdin.Write(p)
	return n, named(a.host.name, err)
}

// Close ends the agent's input, and waits until it has cleaned up.
func (a *agentLink) Close() error {
	a.once.Do(func() { a.closeErr = named(a.host.name, a.finish()) })
	return a.closeErr
}

func (a *agentLink) finish() error {
	defer a.release()
	_ = a.stdin.Close()
	select {
	case <-a.exited: // a dead link closes this too
		if a.exitErr == nil || errors.Is(a.exitErr, a.host.link.err()) {
			return a.exitErr
		}
		return fmt.Errorf("the agent failed: %w", a.exitErr)
	case <-time.After(a.host.exitGrace):
		return a.kill()
	}
}

// kill uses a command, since SSH's own signals do not reach a process that sudo made root's.
func (a *agentLink) kill() error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	// sshd gives each session a process group, which holds both sudo and the agent.
	_, err := a.host.run(ctx, a.host.asRoot("/bin/sh", "-c", `kill -s KILL -- "-$0" || kill -s KILL "$0"`, a.pid))
	if err != nil {
		return fmt.Errorf("the agent did not end within %v, and could not be killed: %w", a.host.exitGrace, err)
	}
	return a.stderr.attach(fmt.Errorf("the agent did not end within %v, and was killed", a.host.exitGrace))
}
