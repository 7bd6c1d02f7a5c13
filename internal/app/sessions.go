package app

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/hooks"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/conversation/usage"
)

const (
	// shownOnResume is how many messages a resumed session shows unasked.
	shownOnResume = 200
	// offeredSessions is how many sessions a picker or a completion offers.
	offeredSessions = 200
)

// firstSession returns the session that the options and settings call for.
func (a *App) firstSession() (*session.Session, error) {
	id := a.options.Session
	switch {
	case id != "" && a.options.Resume:
		s, err := a.store.Open(id)
		return s, a.withRecent(err)
	case id != "":
		return a.store.OpenOrNew(id)
	case a.options.Fresh, !a.options.Resume && !a.settings.ResumeLast:
		return a.store.New(), nil
	}
	newest, err := a.store.List(1)
	switch {
	case err != nil:
		return nil, err
	case len(newest) > 0:
		return a.store.Open(newest[0].ID)
	case a.options.Resume:
		return nil, errors.New("this project has no session to resume; start one without --resume")
	}
	return a.store.New(), nil
}

// withRecent adds the sessions that there are to the error for one that is not.
func (a *App) withRecent(err error) error {
	if !errors.Is(err, session.ErrNotFound) {
		return err
	}
	recent, _ := a.store.List(10)
	if len(recent) == 0 {
		return fmt.Errorf("%w; this project has none yet", err)
	}
	return fmt.Errorf("%w; the recent ones are:\n%s", err, SessionTable(recent, ""))
}

// enter makes s the user's session, and shows it.
func (a *App) enter(s *session.Session) {
	a.talk = a.newConversation(s, prompt.Engineer)
	a.talk.agent.OnEvent = a.relay
	a.talk.agent.Hooks.TakeInput, a.talk.agent.Hooks.GoOn = a.steer, a.askToGoOn
	var history []Event
	var err error
	if !a.options.Headless {
		history, err = a.replay(shownOnResume)
	}
	a.emit(SessionOpened{ID: s.ID, History: history})
	a.report(err)
	if len(history) > 0 && s.Count() > shownOnResume {
		a.inform(fmt.Sprintf("these are the last %d messages; /history shows all", shownOnResume))
	}
	if s.Saved() {
		a.report(a.keepCheckpoint(a.checkpoints.Recover(s.ID)))
	}
	if s.Damaged > 0 {
		a.warn(fmt.Sprintf("skipped %s of %s; all else was loaded", plural(s.Damaged, "damaged line"), s.Path))
	}
	a.updateStatus(func(s *Status) { s.CacheShare = 0 })
	a.refreshStatus()
}

// leave ends the user's session.
func (a *App) leave() error {
	defer a.observe(hooks.SessionEnd, nil)
	return errors.Join(a.settleBill(), a.talk.Close())
}

// replace ends the user's session, and goes on in s.
func (a *App) replace(s *session.Session) {
	a.report(a.leave())
	a.enter(s)
	a.observe(hooks.SessionStart, nil)
}

// switchTo goes on in the session that open gives for id. If that fails, the
// current one stays.
func (a *App) switchTo(id string, open func(id string) (*session.Session, error)) error {
	if id == a.talk.ID {
		return nil
	}
	s, err := open(id)
	if err == nil {
		a.replace(s)
	}
	return a.withRecent(err)
}

func (a *App) mentionLastSession() {
	if a.talk.Saved() || a.options.Fresh {
		return
	}
	if last, _ := a.store.List(1); len(last) > 0 {
		a.inform(fmt.Sprintf("last session: %q; /session %s resumes it", termtext.Line(last[0].Title, 50), last[0].ID))
	}
}

func (a *App) newSession(context.Context, string) error {
	a.replace(a.store.New())
	a.probe()
	return nil
}

func (a *App) clear(context.Context, string) error {
	if err := a.talk.Clear(); err != nil {
		return err
	}
	a.talk.recallSeen()
	a.inform("the context is cleared")
	return nil
}

// openSession is /session.
func (a *App) openSession(ctx context.Context, id string) error {
	if words := strings.Fields(id); len(words) > 0 && words[0] == "rm" {
		if len(words) != 2 {
			return errors.New("name one session to remove: /session rm ID")
		}
		return a.removeSession(words[1])
	}
	if id == "" {
		options := a.sessionOptions(ctx)
		if len(options) == 0 {
			return errors.New("this project has no sessions yet")
		}
		answer, err := a.ask(ctx, ask.Question{Kind: ask.Choice, Title: "Open a session", Options: options})
		if id = answer.Text; id == "" {
			return err
		}
	}
	if err := a.switchTo(id, a.store.OpenOrNew); err != nil {
		return err
	}
	a.models.Resume(lastModel(a.talk.Session))
	return nil
}

func (a *App) removeSession(id string) error {
	if id == a.talk.ID {
		old := a.talk
		if a.replace(a.store.New()); !old.Saved() {
			return nil
		}
	}
	path, err := a.store.Remove(id)
	if err != nil {
		return a.withRecent(err)
	}
	a.inform("removed session " + id)
	return usage.Forget(a.dirs.Home, path)
}

func (a *App) fork(context.Context, string) error {
	original := a.talk.ID
	if err := a.talk.Save(); err != nil {
		return err
	}
	fork, err := a.store.Fork(a.talk.Session)
	if err != nil {
		return err
	}
	a.replace(fork)
	a.inform(fmt.Sprintf("going on in %s, a copy of %s", fork.ID, original))
	return nil
}

func (a *App) save(context.Context, string) error {
	if err := a.talk.Save(); err != nil {
		return err
	}
	a.print(a.talk.Path)
	return nil
}

func (a *App) showHistory(_ context.Context, count string) error {
	limit := math.MaxInt
	if count != "" {
		if limit, _ = strconv.Atoi(count); limit <= 0 {
			return errors.New("give a number of messages, as in /history 500, or none for all")
		}
	}
	history, err := a.replay(limit)
	a.emit(SessionOpened{ID: a.talk.ID, History: history})
	return err
}

func (a *App) listSessions(context.Context, string) error {
	list, err := a.store.List(math.MaxInt)
	if err != nil {
		return err
	}
	if !a.talk.Saved() {
		list = append([]session.Info{{ID: a.talk.ID, Modified: time.Now()}}, list...)
	}
	a.print(SessionTable(list, a.talk.ID))
	return nil
}

// Sessions lists the sessions of the project that holds cwd, newest first.
func Sessions(cwd string) ([]session.Info, error) {
	d, err := dirs.Locate(cwd, os.Environ())
	if err != nil {
		return nil, err
	}
	return session.NewStore(d).List(math.MaxInt)
}

func (a *App) sessionOptions(context.Context) []ask.Option {
	list, _ := a.store.List(offeredSessions)
	current := a.Status().SessionID
	options := make([]ask.Option, len(list))
	for i, info := range list {
		description := fmt.Sprintf("%s · %s · %s", info.Modified.Format("Jan 2 15:04"), plural(info.Messages, "message"), info.Title)
		options[i] = ask.Option{Value: info.ID, Description: description, Current: info.ID == current}
	}
	return options
}

// SessionTable lays out a list of sessions, with a mark on the current one.
func SessionTable(list []session.Info, current string) string {
	rows := make([][]string, len(list))
	for i, info := range list {
		rows[i] = []string{marked(info.ID, info.ID == current), info.Modified.Format("2006-01-02 15:04"), plural(info.Messages, "message"), info.Title}
	}
	return table(rows)
}
