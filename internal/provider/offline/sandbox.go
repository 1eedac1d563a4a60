package offline

import (
	"errors"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"planls/internal/sys/scratch"
)

// A Sandbox is the surroundings of one provider process: an empty home, an environment without
// credentials, and a loopback listener that stands where proxies and APIs would be.
//
// It keeps honest providers off the network. It does not contain a hostile one. A connected provider
// gets only its temporary folder from it.
type Sandbox struct {
	profile  *Profile
	home     *scratch.Folder
	listener string
	server   *http.Server

	mu    sync.Mutex
	setup *Setup // nil until the process is configured
	count Mark
	last  map[string]Mark // when each operation was last asked for
}

// A Mark is a moment in the life of a Sandbox.
type Mark uint64

// NewSandbox prepares a sandbox, which the caller must close.
func (p *Profile) NewSandbox() (*Sandbox, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	home, err := scratch.New("", "")
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s := &Sandbox{profile: p, home: home, listener: listener.Addr().String(), last: map[string]Mark{}}
	s.server = &http.Server{Handler: http.HandlerFunc(s.handle), ReadTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = s.server.Serve(listener) }()
	return s, nil
}

// Close stops the listener and removes the home, with the process's socket.
func (s *Sandbox) Close() {
	_ = s.server.Close()
	s.home.Remove()
}

// Env returns the whole environment of the process, given the user's.
func (s *Sandbox) Env(user []string) []string {
	var env []string
	set := func(value string, names ...string) {
		for _, name := range names {
			env = append(env, name+"="+value)
		}
	}
	if s.profile.Mode == Connected { // its logs could hold secrets
		env = slices.DeleteFunc(slices.Clone(user), func(entry string) bool { return strings.HasPrefix(entry, "TF_LOG") })
	} else {
		env = []string{"AWS_EC2_METADATA_DISABLED=true", "GCE_METADATA_HOST=" + s.listener, "CHECKPOINT_DISABLE=1"}
		set(s.home.Path, "HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA")
		set("http://"+s.listener, "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")
	}
	set(s.home.Path, "TMPDIR", "TMP", "TEMP")
	// Nobody reads the logs, and by default the SDKs write dozens of lines a call.
	set("off", "TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_SDK_HELPER_SCHEMA", "TF_LOG_SDK_MUX")
	if s.profile.env != nil {
		env = append(env, s.profile.env(s.listener)...)
	}
	return append(env, s.profile.Inherited(user)...)
}

// Inherited returns the user's variables that an offline process is given.
func (p *Profile) Inherited(user []string) []string {
	var env []string
	for _, entry := range user {
		if slices.ContainsFunc(p.inherit, func(prefix string) bool { return strings.HasPrefix(entry, prefix) }) {
			env = append(env, entry)
		}
	}
	return env
}

// Home returns a folder that holds nothing of the user's.
func (s *Sandbox) Home() string { return s.home.Path }

// Adopt makes the listener answer for a setup, and returns the listener's address.
func (s *Sandbox) Adopt(setup *Setup) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setup = setup
	return s.listener
}

// Now returns the present moment.
func (s *Sandbox) Now() Mark {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count
}

// RefusedSince lists the operations that the listener has refused since then, sorted. One that it
// could not name is "".
func (s *Sandbox) RefusedSince(then Mark) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.count == then {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.last)), func(operation string) bool { return s.last[operation] <= then })
}

// maxOperations bounds what other local programs could make a sandbox remember.
const maxOperations = 100

func (s *Sandbox) handle(w http.ResponseWriter, r *http.Request) {
	operation := operationOf(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.setup != nil && s.profile.answer != nil && s.profile.answer(s.setup, operation, w) {
		return
	}
	if _, known := s.last[operation]; !known && len(s.last) >= maxOperations {
		operation = ""
	}
	s.count++
	s.last[operation] = s.count

	// No SDK retries a 400, and those that look an object up while planning accept this absence.
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	_, _ = io.WriteString(w, `{"__type":"ResourceNotFoundException","message":"planls keeps providers offline"}`)
}

// operationOf names a request by AWS's two conventions, or by a path that a profile handed out.
func operationOf(r *http.Request) string {
	const longest = 300
	var name string
	if target := r.Header.Get("X-Amz-Target"); target != "" {
		name = target[strings.LastIndex(target, ".")+1:]
	} else if path, ok := strings.CutPrefix(r.URL.Path, ownPaths); ok {
		name = path
	} else if r.Method == http.MethodPost {
		body, _ := io.ReadAll(io.LimitReader(r.Body, 1<<16))
		form, _ := url.ParseQuery(string(body))
		name = form.Get("Action")
	}
	return name[:min(len(name), longest)]
}

const ownPaths = "/planls/"
