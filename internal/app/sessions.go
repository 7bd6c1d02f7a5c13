package app

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/config/hooks"
	"github.com/assay-agent/assay/internal/conversation"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/model/provider"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/workspace/checkpoint"
	"github.com/assay-agent/assay/llm"
)

// shownOnResume is how many messages a resumed session shows unasked.
const shownOnResume = 200

// sessions holds the conversation that the user is in, and moves between the
// project's sessions. It belongs to the worker.
type sessions struct {
	console     *console
	status      *statusBoard
	config      *configuration
	relay       *relay
	models      *provider.Chooser
	checkpoints *checkpoint.Store
	store       session.Store
	// services and host are what each of the user's conversations is built with.
	services *conversation.Services
	host     conversation.Host

	current *conversation.Conversation
}

// firstSession returns the session that the options and settings call for.
func firstSession(store session.Store, c *configuration) (*session.Session, error) {
	o := c.options
	switch {
	case o.Session != "" && o.Resume:
		s, err := store.Open(o.Session)
		return s, withRecent(store, err)
	case o.Session != "":
		return store.OpenOrNew(o.Session)
	case o.Fresh, !o.Resume && !c.settings().ResumeLast:
		return store.New(), nil
	}
	newest, err := store.List(1)
	switch {
	case err != nil:
		return nil, err
	case len(newest) > 0:
		return store.Open(newest[0].ID)
	case o.Resume:
		return nil, errors.New("this project has no session to resume; start one without --resume")
	}
	return store.New(), nil
}

// withRecent adds the sessions that there are to the error for one that is not.
func withRecent(store session.Store, err error) error {
	if !errors.Is(err, session.ErrNotFound) {
		return err
	}
	recent, _ := store.List(10)
	if len(recent) == 0 {
		return fmt.Errorf("%w; this project has none yet", err)
	}
	return fmt.Errorf("%w; the recent ones are:\n%s", err, SessionTable(recent, ""))
}

func lastModel(s *session.Session) provider.Used {
	return provider.Used{Origin: s.Model, Private: s.Private}
}

// enter makes next the user's session, and shows it.
func (s *sessions) enter(next *session.Session) {
	spec := conversation.Spec{Role: prompt.Engineer, System: s.config.options.System, Model: s.models.Chosen()}
	if names := s.config.options.Tools; names != nil {
		spec.Tools = func(all tools.Set) tools.Set { return all.Only(names...) }
	}
	s.current = conversation.New(next, spec, s.services, s.host)
	var history []Event
	var err error
	if !s.config.options.Headless {
		history, err = s.relay.replay(next, shownOnResume)
	}
	s.console.emit(SessionOpened{ID: next.ID, History: history})
	s.console.report(err)
	if len(history) > 0 && next.Count() > shownOnResume {
		s.console.inform(fmt.Sprintf("these are the last %d messages; /history shows all", shownOnResume))
	}
	if next.Saved() {
		s.console.report(s.keepCheckpoint(s.checkpoints.Recover(next.ID)))
	}
	if next.Damaged > 0 {
		s.console.warn(fmt.Sprintf("skipped %s of %s; all else was loaded", words.Plural(next.Damaged, "damaged line"), next.Path))
	}
	s.showStatus(func(status *Status) { status.CacheShare = 0 })
}

// leave ends the user's session.
func (s *sessions) leave() error {
	defer s.current.Observe(hooks.SessionEnd)
	if s.config.options.NoSave {
		defer os.RemoveAll(string(conversation.ArchiveOf(s.config.dirs, s.current.Session.ID)))
	}
	return s.current.Close()
}

// replace ends the user's session, and goes on in next.
func (s *sessions) replace(next *session.Session) {
	s.console.report(s.leave())
	s.enter(next)
	s.current.Observe(hooks.SessionStart)
}

// switchTo goes on in the session that open gives for id. If that fails, the
// current one stays.
func (s *sessions) switchTo(id string, open func(id string) (*session.Session, error)) error {
	if id == s.current.Session.ID {
		return nil
	}
	next, err := open(id)
	if err == nil {
		s.replace(next)
	}
	return withRecent(s.store, err)
}

// mentionLast tells a user who starts afresh how to get the last session back.
func (s *sessions) mentionLast() {
	if s.current.Session.Saved() || s.config.options.Fresh {
		return
	}
	if last, _ := s.store.List(1); len(last) > 0 {
		s.console.inform(fmt.Sprintf("last session: %q; /session %s resumes it", termtext.Line(last[0].Title, 50), last[0].ID))
	}
}

// keepCheckpoint ties the record of a turn's changes to the session.
func (s *sessions) keepCheckpoint(id string, err error) error {
	if err != nil {
		s.console.warn("/undo may not cover the last turn: " + err.Error())
	}
	if id == "" {
		return nil
	}
	return s.current.Session.SetCheckpoint(id)
}

// followModel gives the conversation the model that the user has chosen.
func (s *sessions) followModel() { s.current.SetModel(s.models.Chosen()) }

// prepareModel settles the model before a request, with set-up if need be.
func (s *sessions) prepareModel(ctx context.Context) error {
	defer s.followModel()
	return s.models.Prepare(ctx)
}

// showStatus brings up to date what the status says of the conversation, along
// with any other changes.
func (s *sessions) showStatus(also ...func(*Status)) {
	s.status.publish(s.current)
	context, settings := s.current.Context(), s.config.settings()
	model := context.Model
	s.status.update(func(status *Status) {
		status.SessionID, status.Provider, status.Model = s.current.Session.ID, model.Provider, model.ID
		status.Thinking, status.Tools = "", settings.Tools && s.current.CallsTools()
		if model.Reasoning {
			status.Thinking = settings.Thinking
		}
		status.Used, status.Window = context.Used(), model.ContextWindow
		status.Cost, status.Priced = s.current.Session.Cost, model.Cost != nil
		for _, change := range also {
			change(status)
		}
	})
}

// replied follows each reply of the model's.
func (s *sessions) replied(reply agent.Reply) {
	s.showStatus(func(status *Status) { status.CacheShare = reply.Usage.CacheShare() })
}

// describe says what a call of the current conversation is about.
func (s *sessions) describe(call llm.ToolCall) Call { return s.current.Describe(call) }
