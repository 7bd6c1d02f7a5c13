package app

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/conversation"
)

// outputSchema holds the last message of each turn to a JSON Schema.
type outputSchema struct {
	text     string
	resolved *jsonschema.Resolved
	failures int
}

// loadOutputSchema returns nil if no file is named.
func loadOutputSchema(path string) (*outputSchema, error) {
	if path == "" {
		return nil, nil
	}
	var text json.RawMessage
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("--output-schema: %w", err)
	}
	if err := config.DecodeFile(path, &text); err != nil {
		return nil, fmt.Errorf("--output-schema: %w", err)
	}
	var compact bytes.Buffer
	var schema jsonschema.Schema
	if err := cmp.Or(json.Compact(&compact, text), json.Unmarshal(text, &schema)); err != nil {
		return nil, fmt.Errorf("--output-schema: %s holds no JSON Schema: %w", path, err)
	}
	// The library knows two drafts, by their exact names, and says so only when it
	// validates, which is after all the work. Drafts 4 and 6 can be read as 7.
	switch {
	case strings.Contains(schema.Schema, "/draft-0"):
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	case schema.Schema == "", strings.Contains(schema.Schema, "/2020-12/"):
		schema.Schema = ""
	default:
		return nil, fmt.Errorf(`--output-schema: %s has the "$schema" %q; use draft 2020-12 or 7, or leave it out`, path, schema.Schema)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("--output-schema: the schema in %s cannot be used: %w", path, err)
	}
	return &outputSchema{text: compact.String(), resolved: resolved}, nil
}

// beginTurn tells the model what its last message must be.
func (s *outputSchema) beginTurn(c *conversation.Conversation) error {
	s.failures = 0
	return c.Pin("output schema", s.text, "[A program reads your last message. It must be nothing but JSON that fits this schema:]\n"+s.text)
}

// judge returns what the model must be told if its answer does not fit.
func (s *outputSchema) judge(answer string) (objection string, err error) {
	var value any // the schema says what it must be
	fault := json.Unmarshal([]byte(unfenced(answer)), &value)
	if fault == nil {
		fault = s.resolved.Validate(value)
	}
	if fault == nil {
		return "", nil
	}
	s.failures++
	if s.failures == maxFailures {
		err = &FailedError{fmt.Sprintf("the answer does not fit the schema, after %d tries: %v", maxFailures, fault)}
	}
	return fmt.Sprintf("[That is not JSON that fits the schema: %v. Give only the JSON.]", fault), err
}

// result returns what a program may read of a turn that ended with err: the JSON
// alone, or nothing.
func (*outputSchema) result(answer string, err error) string {
	if err != nil {
		return ""
	}
	return unfenced(answer)
}

// unfenced returns text without the code fence that models put round JSON.
func unfenced(text string) string {
	text = strings.TrimSpace(text)
	if _, body, ok := strings.Cut(text, "\n"); ok && strings.HasPrefix(text, "```") && strings.HasSuffix(body, "```") {
		return strings.TrimSpace(strings.TrimSuffix(body, "```"))
	}
	return text
}
