package testfleet

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
)

const (
	// switchName is the namespace of the bridge, where the machine's firewall does not apply.
	switchName       = "switch"
	controllerNumber = 1
)

// wire makes the namespaces, and plugs them and this machine into the bridge. No host has a route to anywhere else.
func (s *slot) wire() error {
	hub := s.namespace(switchName)
	machine := []string{
		"netns add " + hub,
		fmt.Sprintf("link add %s type veth peer name controller netns %s", s.name(), hub),
		fmt.Sprintf("address add %s/24 dev %s", s.address(controllerNumber), s.name()),
		"link set " + s.name() + " up",
	}
	bridge := []string{"link add name lan up type bridge", "link set dev controller master lan up"}
	for _, p := range layout {
		machine = append(machine, "netns add "+s.namespace(p.name))
		bridge = append(bridge,
			fmt.Sprintf("link add name %s type veth peer name eth0 netns %s", p.name, s.namespace(p.name)),
			"link set dev "+p.name+" master lan up")
	}
	if err := s.batch("", machine...); err != nil {
		return err
	}
	if err := s.batch(hub, bridge...); err != nil {
		return err
	}
	for _, p := range layout {
		host := []string{"link set lo up", fmt.Sprintf("address add %s/24 dev eth0", s.address(p.number)), "link set eth0 up"}
		if p.loadNumber != 0 {
			host = append(host, fmt.Sprintf("address add %s/24 dev eth0", s.address(p.loadNumber)))
		}
		if p.hidden {
			host = append(host, "route add blackhole "+s.address(controllerNumber).String())
		}
		if err := s.batch(s.namespace(p.name), host...); err != nil {
			return err
		}
	}
	return nil
}

// unplug takes a host's port off the bridge. Its link stays up, so nobody is told.
func (s *slot) unplug(host string) error {
	return s.batch(s.namespace(switchName), "link set dev "+host+" nomaster")
}

func (s *slot) plug(host string) error {
	if err := s.batch(s.namespace(switchName), "link set dev "+host+" master lan"); err != nil {
		return err
	}
	// A look-up that was failing meanwhile would fail the next connection too.
	if err := s.batch("", "neighbour flush dev "+s.name()); err != nil {
		return err
	}
	for _, p := range layout {
		if err := s.batch(s.namespace(p.name), "neighbour flush dev eth0"); err != nil {
			return err
		}
	}
	return nil
}

// batch runs commands of ip in a namespace, or on the machine if that is empty.
func (s *slot) batch(namespace string, commands ...string) error {
	args := []string{"-batch", "-"}
	if namespace != "" {
		args = append([]string{"-netns", namespace}, args...)
	}
	cmd := exec.Command(s.ip, args...)
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ip %q: %w: %s", commands, err, bytes.TrimSpace(out))
	}
	return nil
}
