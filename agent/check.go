package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// check finds the faults that decoding would pass over. A misspelt argument
// that was silently dropped would make the tool do something else than asked.
func (s *schema) check(arguments []byte) error {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(arguments, &given); err != nil {
		if _, broken := errors.AsType[*json.SyntaxError](err); broken {
			return fmt.Errorf("not valid JSON (%w)", err)
		}
		return errors.New("not a JSON object")
	}
	return s.checkMembers("", given)
}

// checkMembers checks an object. prefix leads to it, as in "edits[2].".
func (s *schema) checkMembers(prefix string, given map[string]json.RawMessage) error {
	maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for _, name := range slices.Sorted(maps.Keys(given)) {
		member := s.values
		if at := slices.IndexFunc(s.Properties, func(p property) bool { return p.name == name }); at >= 0 {
			member = s.Properties[at].schema
		}
		if member == nil {
			return fmt.Errorf("there is no argument %q", prefix+name)
		}
		if err := member.checkValue(prefix+name, given[name]); err != nil {
			return err
		}
	}
	for _, name := range s.Required {
		if given[name] == nil {
			return fmt.Errorf("%q is missing", prefix+name)
		}
	}
	return nil
}

// checkValue leaves a value of the wrong type for decoding to report.
func (s *schema) checkValue(name string, value json.RawMessage) error {
	if s.outer != nil {
		s = s.outer
	}
	switch {
	case s.Enum != nil:
		if text := strings.Trim(string(value), `"`); text != "" && !slices.Contains(s.Enum, text) {
			return fmt.Errorf("%q must be one of %s", name, strings.Join(s.Enum, ", "))
		}
	case s.Items != nil:
		var items []json.RawMessage
		_ = json.Unmarshal(value, &items)
		for i, item := range items {
			if err := s.Items.checkValue(fmt.Sprintf("%s[%d]", name, i), item); err != nil {
				return err
			}
		}
	case len(s.Properties) > 0 || s.values != nil:
		var members map[string]json.RawMessage
		if json.Unmarshal(value, &members) == nil {
			return s.checkMembers(name+".", members)
		}
	}
	return nil
}
