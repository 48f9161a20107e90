package main

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// userFile is the panel's database, which its commands and its server share.
func userFile() string { return filepath.Join(os.TempDir(), "user.json") }

type user struct{ Email, Username, Password, Key string }

func loadUser() (u user) {
	text, _ := os.ReadFile(userFile()) // without one there is no user
	_ = json.Unmarshal(text, &u)
	return u
}

func (u user) save() error {
	text, _ := json.Marshal(u) // it holds only text
	return os.WriteFile(userFile(), text, 0o600)
}

func runArtisan(args []string) error {
	switch command := strings.Join(args[:min(len(args), 2)], " "); {
	case command == "artisan p:user:make":
		return makeUser(args[2:])
	case command == "artisan tinker" && len(args) == 4 && args[2] == "--execute":
		return tinker(args[3])
	}
	return fmt.Errorf("the command %q is not defined", args)
}

// makeUser has the options that the trait USER_OPTIONS lists. Those that end in = take a value.
func makeUser(args []string) error {
	flags := flag.NewFlagSet("p:user:make", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for option := range strings.FieldsSeq("email= username= password= no-interaction " + trait("USER_OPTIONS")) {
		if name, valued := strings.CutSuffix(option, "="); valued {
			flags.String(name, "", "")
		} else {
			flags.Bool(name, false, "")
		}
	}
	err := errors.Join(flags.Parse(args), wantArgs(flags.Args()))
	flags.VisitAll(func(f *flag.Flag) {
		if f.Value.String() == f.DefValue {
			err = errors.Join(err, fmt.Errorf("--%s is missing", f.Name))
		}
	})
	if err != nil {
		return err
	}
	value := func(name string) string { return flags.Lookup(name).Value.String() }
	if loadUser().Email == value("email") {
		return errors.New("the email has already been taken")
	}
	return user{Email: value("email"), Username: value("username"), Password: value("password")}.save()
}

// tinker knows no PHP, only what a script must mention to print the version or to make a key.
func tinker(script string) error {
	if strings.HasPrefix(script, "echo config('app.version')") {
		if trait("RELEASE") != "" {
			fmt.Println("canary")
		} else {
			fmt.Println(version)
		}
		return nil
	}
	u := loadUser()
	for _, part := range []string{
		`App\\Models\\ApiKey::forceCreate\(`,
		`'user_id' => App\\Models\\User::where\('username', '` + regexp.QuoteMeta(u.Username) + `'\)`,
		`'key_type' => \S+::TYPE_ACCOUNT`,
		`'identifier' => 'pacc_' \. \S+::random\(11\)`,
		`'token' => \S+::random\(32\)`,
		`'memo' => '\w`, `'allowed_ips' => \[\]`, `'permissions' => \[\]`,
		`echo \$key->identifier, \$key->token`,
	} {
		if trait("LOGIN") != "key" || !regexp.MustCompile(part).MatchString(script) {
			return fmt.Errorf("the script makes no key for this panel: see %s", part)
		}
	}
	u.Key = "pacc_" + (rand.Text() + rand.Text())[:11+32]
	fmt.Println(u.Key)
	return u.save()
}

func runGit(args []string) error {
	if trait("RELEASE") == "" {
		return errors.New("not a git repository")
	}
	err := wantArgs(args, "-c", "safe.directory=/app", "-C", "/app", "describe", "--tags", "--always")
	if err == nil {
		fmt.Println(version)
	}
	return err
}
