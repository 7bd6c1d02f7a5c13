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
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/conversation"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/conversation/usage"
)

// offeredSessions is how many sessions a picker or a completion offers.
const offeredSessions = 200

// sessionCommands start, open, list and remove sessions.
type sessionCommands struct {
	*sessions
	ask ask.Func
	// probe checks in the background that the provider can be reached.
	probe func()
}

func (s sessionCommands) newSession(context.Context, string) error {
	s.replace(s.store.New())
	s.probe()
	return nil
}

func (s sessionCommands) clear(context.Context, string) error {
	if err := s.current.Rewrite((*session.Session).Clear); err != nil {
		return err
	}
	s.console.inform("the context is cleared")
	return nil
}

// openSession is /session.
func (s sessionCommands) openSession(ctx context.Context, id string) error {
	if fields := strings.Fields(id); len(fields) > 0 && fields[0] == "rm" {
		if len(fields) != 2 {
			return errors.New("name one session to remove: /session rm ID")
		}
		return s.removeSession(fields[1])
	}
	if id == "" {
		options := s.sessionChoices()
		if len(options) == 0 {
			return errors.New("this project has no sessions yet")
		}
		answer, err := s.ask(ctx, ask.Question{Kind: ask.Choice, Title: "Open a session", Options: options})
		id = answer.Text
		if id == "" {
			return err
		}
	}
	if err := s.switchTo(id, s.store.OpenOrNew); err != nil {
		return err
	}
	s.models.Resume(lastModel(s.current.Session))
	return nil
}

func (s sessionCommands) removeSession(id string) error {
	if id == s.current.Session.ID {
		old := s.current.Session
		s.replace(s.store.New())
		if !old.Saved() {
			return nil
		}
	}
	path, err := s.store.Remove(id)
	if err != nil {
		return withRecent(s.store, err)
	}
	s.console.inform("removed session " + id)
	return errors.Join(os.RemoveAll(string(conversation.ArchiveOf(s.config.dirs, id))), usage.Forget(s.config.dirs.Home, path))
}

func (s sessionCommands) fork(context.Context, string) error {
	original := s.current.Session.ID
	if err := s.current.Session.Save(); err != nil {
		return err
	}
	fork, err := s.store.Fork(s.current.Session)
	if err != nil {
		return err
	}
	s.replace(fork)
	s.console.inform(fmt.Sprintf("going on in %s, a copy of %s", fork.ID, original))
	return nil
}

func (s sessionCommands) save(context.Context, string) error {
	if err := s.current.Session.Save(); err != nil {
		return err
	}
	s.console.print(s.current.Session.Path)
	return nil
}

func (s sessionCommands) showHistory(_ context.Context, count string) error {
	limit := math.MaxInt
	if count != "" {
		limit, _ = strconv.Atoi(count)
		if limit <= 0 {
			return errors.New("give a number of messages, as in /history 500, or none for all")
		}
	}
	history, err := s.relay.replay(s.current.Session, limit)
	s.console.emit(SessionOpened{ID: s.current.Session.ID, History: history})
	return err
}

func (s sessionCommands) listSessions(context.Context, string) error {
	list, err := s.store.List(math.MaxInt)
	if err != nil {
		return err
	}
	if !s.current.Session.Saved() {
		list = append([]session.Info{{ID: s.current.Session.ID, Modified: time.Now()}}, list...)
	}
	s.console.print(SessionTable(list, s.current.Session.ID))
	return nil
}

// sessionOptions completes a session's id.
func (s sessionCommands) sessionOptions(context.Context) (options []ask.Option) {
	list, _ := s.store.List(offeredSessions)
	for _, info := range list {
		options = append(options, ask.Option{Value: info.ID, Description: info.Title + " · " + age(time.Since(info.Modified))})
	}
	return options
}

// sessionChoices is for the picker. The newest session comes first, but the
// current one last, as nobody opens a picker to stay where they are.
func (s sessionCommands) sessionChoices() []ask.Option {
	list, _ := s.store.List(offeredSessions)
	var others, current []ask.Option
	for _, info := range list {
		facts := []string{age(time.Since(info.Modified)), words.Plural(info.Messages, "message"), info.ID}
		option := ask.Option{Value: info.ID, Label: info.Title, Description: strings.Join(facts, " · ")}
		if info.ID == s.current.Session.ID {
			option.Description = "this session · " + option.Description
			current = append(current, option)
		} else {
			others = append(others, option)
		}
	}
	return append(others, current...)
}

func age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%d min ago", d/time.Minute)
	case d < day:
		return words.Plural(int(d/time.Hour), "hour") + " ago"
	}
	return words.Plural(int(d/day), "day") + " ago"
}

// SessionTable lays out a list of sessions, with a mark on the current one.
func SessionTable(list []session.Info, current string) string {
	rows := make([][]string, len(list))
	for i, info := range list {
		rows[i] = []string{marked(info.ID, info.ID == current), info.Modified.Format("2006-01-02 15:04"), words.Plural(info.Messages, "message"), info.Title}
	}
	return table(rows)
}
