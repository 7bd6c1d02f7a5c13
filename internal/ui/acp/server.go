// Package acp serves editors over the Agent Client Protocol. Each of an
// editor's sessions is an [app.App] of its own.
package acp

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/policy/guard"
)

type server struct {
	base    app.Options
	version string

	// mu guards what follows.
	mu    sync.Mutex
	conn  *sdk.AgentSideConnection
	files sdk.FileSystemCapabilities
	// signsIn says that the editor can run the sign-in in a terminal.
	signsIn  bool
	sessions map[sdk.SessionId]*session
}

var _ sdk.AgentLoader = (*server)(nil)

// Serve answers the editor until it hangs up or ctx ends. Each session gets the
// base options.
func Serve(ctx context.Context, in io.Reader, out io.Writer, base app.Options, version string) error {
	s := &server{base: base, version: version, sessions: map[sdk.SessionId]*session{}}
	s.mu.Lock()
	s.conn = sdk.NewAgentSideConnection(s, out, in)
	s.conn.SetLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	s.mu.Unlock()
	select {
	case <-s.conn.Done():
	case <-ctx.Done():
	}
	s.mu.Lock()
	open := slices.Collect(maps.Keys(s.sessions))
	s.mu.Unlock()
	var err error
	for _, id := range open {
		err = errors.Join(err, s.close(id))
	}
	return err
}

func (s *server) Initialize(_ context.Context, req sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files, s.signsIn = req.ClientCapabilities.Fs, req.ClientCapabilities.Auth.Terminal
	_, olderForm := req.ClientCapabilities.Meta["terminal-auth"] // The protocol's registry asks in this way.
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "assay", Version: s.version},
		AuthMethods:     authMethods(s.signsIn || olderForm),
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true},
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				AdditionalDirectories: &sdk.SessionAdditionalDirectoriesCapabilities{},
				Close:                 &sdk.SessionCloseCapabilities{},
				List:                  &sdk.SessionListCapabilities{},
			},
		},
	}, nil
}

func (s *server) NewSession(ctx context.Context, req sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	session, err := s.open(ctx, "", req.Cwd, req.AdditionalDirectories, req.McpServers)
	if err != nil {
		return sdk.NewSessionResponse{}, err
	}
	return sdk.NewSessionResponse{SessionId: session.id, Modes: session.modes(), ConfigOptions: session.pickers()}, nil
}

func (s *server) LoadSession(ctx context.Context, req sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	if err := s.close(req.SessionId); err != nil { // a transcript has one writer
		return sdk.LoadSessionResponse{}, failure(err)
	}
	session, err := s.open(ctx, string(req.SessionId), req.Cwd, req.AdditionalDirectories, req.McpServers)
	if err != nil {
		return sdk.LoadSessionResponse{}, err
	}
	session.showHistory(ctx)
	return sdk.LoadSessionResponse{Modes: session.modes(), ConfigOptions: session.pickers()}, nil
}

// open opens the session with the id, or a new one if that is empty.
func (s *server) open(ctx context.Context, id, cwd string, folders []string, servers []sdk.McpServer) (*session, error) {
	if !filepath.IsAbs(cwd) {
		return nil, sdk.NewRequestError(codeInvalidParams, "cwd must be an absolute path", nil)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	session := &session{cwd: cwd, conn: s.conn, files: s.files}
	options := s.base
	options.Cwd, options.Session, options.Resume, options.Fresh = cwd, id, id != "", id == ""
	options.AddDirs, options.MCPServers, options.Editor = slices.Concat(options.AddDirs, folders), mcpServers(servers), session
	var err error
	session.app, err = app.Open(options)
	if err != nil {
		return nil, failure(err)
	}
	// An editor that cannot sign in gets its session, in which /provider can.
	if err := session.app.SettleModel(ctx); s.signsIn && errors.Is(err, app.ErrNoModel) {
		_ = session.app.Close() // nothing has been said in it
		return nil, failure(err)
	}
	status := session.app.Status()
	session.id, session.mode = sdk.SessionId(status.SessionID), status.Mode
	s.sessions[session.id] = session
	// The request's context ends once it is answered, and only then does the
	// editor know the session.
	context.AfterFunc(ctx, session.offerCommands)
	return session, nil
}

func mcpServers(list []sdk.McpServer) map[string]config.MCPServer {
	servers := map[string]config.MCPServer{}
	for _, server := range list {
		switch {
		case server.Stdio != nil:
			env := map[string]string{}
			for _, variable := range server.Stdio.Env {
				env[variable.Name] = variable.Value
			}
			servers[server.Stdio.Name] = config.MCPServer{Command: server.Stdio.Command, Args: server.Stdio.Args, Env: env}
		case server.Http != nil:
			headers := map[string]string{}
			for _, header := range server.Http.Headers {
				headers[header.Name] = header.Value
			}
			servers[server.Http.Name] = config.MCPServer{URL: server.Http.Url, Headers: headers}
		}
	}
	return servers
}

func (s *server) session(id sdk.SessionId) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if session := s.sessions[id]; session != nil {
		return session, nil
	}
	return nil, sdk.NewRequestError(codeInvalidParams, "session "+string(id)+" is not open; load it, or start a new one", nil)
}

func (s *server) close(id sdk.SessionId) error {
	s.mu.Lock()
	session := s.sessions[id]
	delete(s.sessions, id)
	s.mu.Unlock()
	if session == nil {
		return nil
	}
	return session.app.Close()
}

func (s *server) CloseSession(_ context.Context, req sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	return sdk.CloseSessionResponse{}, failure(s.close(req.SessionId))
}

func (s *server) Prompt(ctx context.Context, req sdk.PromptRequest) (sdk.PromptResponse, error) {
	session, err := s.session(req.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	input, err := inputOf(req.Prompt)
	if err != nil {
		return sdk.PromptResponse{}, sdk.NewRequestError(codeInvalidParams, err.Error(), nil)
	}
	stop, err := session.prompt(ctx, input)
	return sdk.PromptResponse{StopReason: stop}, failure(err)
}

// Cancel has nothing to do: the SDK ends the context of the session's prompt.
func (*server) Cancel(context.Context, sdk.CancelNotification) error { return nil }

func (s *server) SetSessionMode(_ context.Context, req sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	session, err := s.session(req.SessionId)
	if err != nil {
		return sdk.SetSessionModeResponse{}, err
	}
	mode, err := guard.ParseMode(string(req.ModeId))
	if err != nil {
		return sdk.SetSessionModeResponse{}, sdk.NewRequestError(codeInvalidParams, err.Error(), nil)
	}
	session.app.SetMode(mode)
	return sdk.SetSessionModeResponse{}, nil
}

// ListSessions lists one project's: that of the editor's folder, or of assay's own.
func (s *server) ListSessions(_ context.Context, req sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	cwd, _ := filepath.Abs(s.base.Cwd)
	if req.Cwd != nil {
		cwd = *req.Cwd
	}
	stored, err := app.Sessions(cwd, s.base.Env)
	list := make([]sdk.SessionInfo, len(stored))
	for i, info := range stored {
		list[i] = sdk.SessionInfo{SessionId: sdk.SessionId(info.ID), Cwd: cwd, Title: &info.Title, UpdatedAt: new(info.Modified.Format(time.RFC3339))}
	}
	return sdk.ListSessionsResponse{Sessions: list}, failure(err)
}

// The error codes of JSON-RPC, and the protocol's own.
const (
	codeInvalidParams = -32602
	codeAuthRequired  = -32000
	codeInternal      = -32603
)

// failure puts an error's own words where editors show them.
func failure(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, app.ErrNoModel):
		return sdk.NewRequestError(codeAuthRequired, err.Error(), nil)
	}
	return sdk.NewRequestError(codeInternal, err.Error(), nil)
}
