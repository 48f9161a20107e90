package main

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"regexp"
	"sync/atomic"
)

// tokenPanel registers its user over HTTP, and knows them by one cookie.
type tokenPanel struct {
	token   string
	limited bool
	served  atomic.Int64
}

func runTokenPanel(args []string) error {
	err := errors.Join(wantArgs(args), requireEnv(trait("NEEDS")),
		// Its start script names these hosts, whatever the environment says.
		logIn("mysql", "3306", "DATABASE_DATABASE", "DATABASE_USER", "DATABASE_PASSWORD"),
		logIn("redis", "6379", "REDIS_PASSWORD"))
	if err != nil {
		return err
	}
	p := &tokenPanel{token: rand.Text(), limited: isLimited()}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/system/settings", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, object{"data": object{"settings": object{"app_version": version}}})
	})
	mux.HandleFunc("PUT /api/user/auth/register", register)
	mux.HandleFunc("PUT /api/user/auth/login", p.logIn)
	mux.HandleFunc("GET /api/user/session", p.api(func() object { return object{"user_info": object{"email": loadUser().Email}} }))
	mux.HandleFunc("GET /api/user/servers", p.api(func() object { return object{"servers": []object{}, "pagination": object{}} }))
	return http.ListenAndServe(":80", mux)
}

func isLimited() bool {
	config := struct {
		Enabled  bool `json:"_enabled"`
		Explicit bool `json:"_enabled_explicit"`
	}{Enabled: true}
	text, _ := os.ReadFile("/var/www/html/storage/config/ratelimit.json") // without it the limiter is on
	return json.Unmarshal(text, &config) != nil || config.Enabled || !config.Explicit
}

func register(w http.ResponseWriter, r *http.Request) {
	var form struct {
		Username, Email, Password string
		First                     string `json:"first_name"`
		Last                      string `json:"last_name"`
	}
	switch {
	case !readJSON(w, r, &form):
	case !regexp.MustCompile(`^\w{3,64}$`).MatchString(form.Username) || len(form.Password) < 8 || min(len(form.Email), len(form.First), len(form.Last)) < 3:
		refuse(w, http.StatusBadRequest, "INVALID_DATA_LENGTH")
	case loadUser().Username == form.Username:
		refuse(w, http.StatusBadRequest, "USERNAME_ALREADY_EXISTS")
	case user{Email: form.Email, Username: form.Username, Password: form.Password}.save() != nil:
		refuse(w, http.StatusInternalServerError, "FAILED_TO_CREATE_USER")
	}
}

func (p *tokenPanel) logIn(w http.ResponseWriter, r *http.Request) {
	var form struct {
		Name     string `json:"username_or_email"`
		Password string
	}
	switch u := loadUser(); {
	case !readJSON(w, r, &form):
	case u.Username == "" || form.Name != u.Username && form.Name != u.Email || form.Password != u.Password:
		refuse(w, http.StatusUnauthorized, "INVALID_PASSWORD")
	default:
		http.SetCookie(w, &http.Cookie{Name: "remember_token", Value: p.token})
	}
}

func (p *tokenPanel) api(data func() object) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case cookie(r, "remember_token") != p.token:
			refuse(w, http.StatusBadRequest, "INVALID_ACCOUNT_TOKEN")
		case p.limited && p.served.Add(1) > 5:
			refuse(w, http.StatusTooManyRequests, "RATE_LIMITED")
		default:
			reply(w, http.StatusOK, object{"data": data()})
		}
	}
}
