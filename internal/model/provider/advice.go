package provider

import (
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
)

// advise adds the next step to a failure.
func (reg *Registry) advise(r route, err error) error {
	if errors.Is(err, errNoKey) {
		return err
	}
	var step string
	switch kind := llm.KindOf(err); {
	case kind == llm.KindAuth:
		step = reg.adviceOnKey(r, isWrongKey(err))
	case kind == llm.KindBilling && r.isPlan():
		step = "see the plan's limits at https://chatgpt.com/settings/usage, or switch with /model"
	case kind == llm.KindPolicy:
		step = "the request was not sent again; /undo or /clear takes back what was refused"
	case kind == llm.KindMemory:
		step = "free some memory, or choose a smaller model with /model"
	case kind == llm.KindBilling:
		step = "add credit or raise the limit at " + r.name + ", or switch with /model"
	case kind == llm.KindRateLimit, kind == llm.KindServer:
		step = "try again later, or switch with /model"
	case kind == llm.KindConnection:
		step = r.adviceOnConnection()
	case kind == llm.KindNotFound && r.software() == catalog.OllamaSoftware:
		step = "get the model with `ollama pull`, or see /models"
	case kind == llm.KindNotFound && !r.protocol().AddsVersion && r.base != "" && r.url().Path == "":
		step = "the base URL of most servers ends in /v1"
	case kind == llm.KindNotFound && r.atVendor():
		step = "check the model's name against /models"
	case kind == llm.KindNotFound:
		step = "check the model's name against /models, and the base URL " + r.base
	}
	return reg.reword(err, step)
}

func (reg *Registry) adviceOnKey(r route, wrong bool) string {
	switch sources, _ := reg.keys.sources(r); {
	case r.isPlan():
		return r.howToSetKey(false) + " again"
	case len(sources) > 0 && wrong:
		return fmt.Sprintf("the key from %s is wrong; to use another, %s", sources[0].name, r.howToSetKey(false))
	case len(sources) > 0:
		return fmt.Sprintf("the key came from %s; to use another, %s", sources[0].name, r.howToSetKey(false))
	case r.protocol().Credentials != "":
		return "check the " + r.protocol().Credentials + " and region, or set " + r.keyOwner().KeyVariables[0]
	}
	return "no key was sent; " + r.howToSetKey(true)
}

func (r route) adviceOnConnection() string {
	switch {
	case r.proxy != "" && !r.loopback():
		return "check the proxy of " + r.name
	case r.vendor.Software == catalog.OllamaSoftware:
		return "start it with `ollama serve`, or set OLLAMA_HOST"
	case r.nearby():
		return "check that the server at " + r.base + " is running"
	}
	return "check the network, and HTTPS_PROXY if it needs a proxy"
}

// reword returns a failure with no key in its text, and the step after it.
func (reg *Registry) reword(err error, step string) error {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return err
	}
	worded := *failure
	worded.Message = reg.keys.redactor.RedactKeys(failure.Message)
	if step != "" {
		worded.Message = strings.TrimSuffix(worded.Message, ".") + "; " + step
	}
	return &worded
}
