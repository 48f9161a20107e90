package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

var (
	uuid   = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	engine = &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", "/var/run/docker.sock")
	}}}
)

type subnet struct {
	Subnet  netip.Prefix
	Gateway netip.Addr
}

// daemonConfig is the documented keys of config.yml. Any other is refused.
type daemonConfig struct {
	Debug               bool
	UUID, Token, Remote string
	TokenID             string `yaml:"token_id"`
	API                 struct {
		Host        string
		Port        int
		SSL         struct{ Enabled bool }
		UploadLimit int `yaml:"upload_limit"`
	}
	System struct {
		Data, Username, Timezone string
		Root                     string `yaml:"root_directory"`
		Archives                 string `yaml:"archive_directory"`
		Backups                  string `yaml:"backup_directory"`
		Logs                     string `yaml:"log_directory"`
		Scratch                  string `yaml:"tmp_directory"`
		SFTP                     struct {
			Address string `yaml:"bind_address"`
			Port    int    `yaml:"bind_port"`
		}
	}
	Docker struct {
		Network struct {
			Name       string
			Mode       string `yaml:"network_mode"`
			Interface  netip.Addr
			Interfaces struct{ V4, V6 subnet }
		}
	}
	RemoteQuery struct {
		Timeout int
		PerPage int `yaml:"boot_servers_per_page"`
	} `yaml:"remote_query"`
	Sentry struct{ Enabled bool }
}

// serverDocument is what a daemon must be able to parse, or it skips the server.
type serverDocument struct {
	UUID     string
	Settings struct {
		UUID        string
		Suspended   bool
		Environment map[string]string
		Mounts      []struct{}
		Allocations struct{ Mappings map[string][]int }
		Build       struct {
			Memory int `json:"memory_limit"`
		}
		Container struct{ Image string }
	}
	Process struct {
		Startup struct{ Done []string }
		Stop    struct{ Type, Value string }
	} `json:"process_configuration"`
}

func runDaemon(args []string) error {
	c, err := readDaemonConfig()
	if err := errors.Join(err, wantArgs(args), requireEnv(`WINGS_UID=\d+ WINGS_GID=\d+ WINGS_USERNAME=`+trait("NAME"))); err != nil {
		return err
	}
	if err := c.createNetwork(); err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/system", func(w http.ResponseWriter, _ *http.Request) {
		if _, err := call(engine, http.MethodGet, "http://engine/_ping", "", ""); err != nil {
			refuse(w, http.StatusInternalServerError, err.Error())
			return
		}
		reply(w, http.StatusOK, object{"version": version})
	})
	if err := c.addServers(mux); err != nil {
		return err
	}
	return http.ListenAndServe(net.JoinHostPort(c.API.Host, strconv.Itoa(c.API.Port)), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+c.Token {
			refuse(w, http.StatusForbidden, "the token is wrong")
			return
		}
		mux.ServeHTTP(w, r)
	}))
}

func readDaemonConfig() (c daemonConfig, _ error) {
	name := path.Join("/etc", trait("NAME"), "config.yml")
	text, err := os.ReadFile(name)
	if err != nil {
		return c, err
	}
	c.Sentry.Enabled = trait("SENTRY") != ""
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&c); err != nil {
		return c, err
	}
	switch network := c.Docker.Network; {
	case !uuid.MatchString(c.UUID) || len(c.TokenID) != 16 || len(c.Token) != 64:
		return c, errors.New("the uuid, token_id or token has the wrong form")
	case !network.Interfaces.V4.Subnet.Contains(network.Interface) || !network.Interfaces.V6.Subnet.Contains(network.Interfaces.V6.Gateway):
		return c, errors.New("a gateway is outside its subnet")
	case c.Sentry.Enabled:
		return c, errors.New("it would send reports out")
	}
	// A daemon writes its configuration back, and keeps files in each of its folders.
	err = os.WriteFile(name, text, 0o600)
	for _, dir := range []string{c.System.Root, c.System.Logs, c.System.Scratch} {
		err = errors.Join(err, os.WriteFile(path.Join(dir, "standin"), nil, 0o600))
	}
	return c, err
}

func (c daemonConfig) createNetwork() error {
	network := c.Docker.Network
	body, err := json.Marshal(object{"Name": network.Name, "CheckDuplicate": true, "IPAM": object{"Config": []subnet{network.Interfaces.V4}}})
	if err == nil {
		_, err = call(engine, http.MethodPost, "http://engine/networks/create", "", string(body))
	}
	return err
}

func (c daemonConfig) askPanel(method, route string) ([]byte, error) {
	return call(http.DefaultClient, method, c.Remote+"/api/remote"+route, c.TokenID+"."+c.Token, "")
}

func (c daemonConfig) addServers(mux *http.ServeMux) error {
	var list struct {
		Data []serverDocument
		Meta struct {
			LastPage int `json:"last_page"`
		}
	}
	text, err := c.askPanel(http.MethodGet, fmt.Sprint("/servers?page=0&per_page=", c.RemoteQuery.PerPage))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &list); err != nil || list.Meta.LastPage != 1 {
		return errors.Join(errors.New("the panel did not send one page of servers"), err)
	}
	for _, server := range list.Data {
		if s := server.Settings; !uuid.MatchString(s.UUID) || s.UUID != server.UUID || s.Suspended || s.Container.Image == "" || server.Process.Stop.Type == "" {
			return fmt.Errorf("the server's document is incomplete: %+v", server)
		}
		_, askErr := c.askPanel(http.MethodGet, "/servers/"+server.UUID)
		root, err := os.OpenRoot(path.Join(c.System.Data, server.UUID))
		if err := errors.Join(askErr, err); err != nil {
			return err
		}
		files{root}.addRoutes(mux, "/api/servers/"+server.UUID+"/files")
	}
	_, err = c.askPanel(http.MethodPost, "/servers/reset")
	return err
}
