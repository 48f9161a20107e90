package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"sync/atomic"
)

// laravelPanel logs in with a session cookie, or takes an account key if the trait LOGIN is "key".
type laravelPanel struct {
	// The values end in a character that a cookie holds encoded.
	xsrf, guest, member string
	// allowance is the API requests that are left. It is never renewed.
	allowance atomic.Int64
}

func runLaravelPanel(args []string) error {
	err := errors.Join(wantArgs(args), requireEnv(`APP_ENV=production APP_DEBUG=false APP_KEY=base64:[\w+/]{43}= APP_URL=http://.+:\d+ `+trait("NEEDS")))
	p := &laravelPanel{xsrf: rand.Text() + "=", guest: rand.Text() + "=", member: rand.Text() + "="}
	limit, limitErr := strconv.ParseInt(cmp.Or(os.Getenv("APP_API_CLIENT_RATELIMIT"), "5"), 10, 64)
	p.allowance.Store(limit)

	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/client", p.api(func(user) object {
		return object{"object": "list", "data": []object{}, "meta": object{"pagination": object{"total": 0}}}
	}))
	mux.HandleFunc("GET /api/client/account", p.api(func(u user) object {
		return object{"object": "user", "attributes": object{"username": u.Username, "email": u.Email}}
	}))
	if trait("LOGIN") == "key" {
		mux.HandleFunc("GET /up", page)
		mux.Handle("GET /{$}", http.RedirectHandler("/login", http.StatusFound))
	} else {
		mux.HandleFunc("GET /{$}", page)
		mux.HandleFunc("GET /auth/login", p.openLogin)
		mux.HandleFunc("POST /auth/login", p.logIn)
		err = errors.Join(err,
			logIn(os.Getenv("DB_HOST"), os.Getenv("DB_PORT"), "DB_DATABASE", "DB_USERNAME", "DB_PASSWORD"),
			logIn(os.Getenv("REDIS_HOST"), os.Getenv("REDIS_PORT"), "REDIS_PASSWORD"))
	}
	if err = errors.Join(err, limitErr); err != nil {
		return err
	}
	return http.ListenAndServe(":80", mux)
}

func (p *laravelPanel) sessionName() string { return trait("NAME") + "_session" }

func (p *laravelPanel) inSession(r *http.Request, session string) bool {
	return cookie(r, p.sessionName()) == url.QueryEscape(session)
}

func (p *laravelPanel) openLogin(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{Name: "XSRF-TOKEN", Value: url.QueryEscape(p.xsrf)})
	http.SetCookie(w, &http.Cookie{Name: p.sessionName(), Value: url.QueryEscape(p.guest)})
	page(w, r)
}

func (p *laravelPanel) logIn(w http.ResponseWriter, r *http.Request) {
	const pageExpired = 419
	var form struct{ User, Password string }
	switch u := loadUser(); {
	case !p.inSession(r, p.guest) || r.Header.Get("X-XSRF-TOKEN") != p.xsrf:
		refuse(w, pageExpired, "CSRF token mismatch")
	case r.Header.Get("X-Requested-With") != "XMLHttpRequest" || r.Header.Get("Accept") != "application/json":
		http.Redirect(w, r, "/auth/login", http.StatusFound)
	case !readJSON(w, r, &form):
	case u.Username == "" || form.User != u.Username || form.Password != u.Password:
		refuse(w, http.StatusBadRequest, "no account matches those credentials")
	default:
		http.SetCookie(w, &http.Cookie{Name: p.sessionName(), Value: url.QueryEscape(p.member)})
		reply(w, http.StatusOK, object{"data": object{"complete": true}})
	}
}

func (p *laravelPanel) api(answer func(user) object) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		u := loadUser()
		known := p.inSession(r, p.member) || u.Key != "" && r.Header.Get("Authorization") == "Bearer "+u.Key
		switch {
		case !known && r.Header.Get("Accept") != "application/json":
			http.Redirect(w, r, "/auth/login", http.StatusFound)
		case !known:
			refuse(w, http.StatusUnauthorized, "unauthenticated")
		case p.allowance.Add(-1) < 0:
			refuse(w, http.StatusTooManyRequests, "too many attempts")
		default:
			reply(w, http.StatusOK, answer(u))
		}
	}
}
