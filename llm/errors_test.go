package llm_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

func fault(message string) string { return `{"error":{"message":"` + message + `"}}` }

func TestErrors(t *testing.T) {
	const retry, final = true, false
	for _, c := range []struct {
		api    llm.API
		status int
		body   string
		kind   llm.Kind
		retry  bool
		window int
	}{
		{status: 408, kind: llm.KindServer, retry: retry},
		{status: 409, kind: llm.KindServer, retry: retry},
		{status: 424, kind: llm.KindServer, retry: retry},
		{status: 429, kind: llm.KindRateLimit, retry: retry},
		{status: 500, kind: llm.KindServer, retry: retry},
		{status: 503, body: fault("Loading model"), kind: llm.KindServer, retry: retry},
		{status: 529, body: `{"type":"error","error":{"type":"overloaded_error"}}`, kind: llm.KindServer, retry: retry},
		{status: 502, body: "<html><h1>Bad Gateway</h1>", kind: llm.KindConnection, retry: retry},
		{status: 401, kind: llm.KindAuth},
		{status: 400, body: `[{"error":{"message":"Please pass a valid API key"}}]`, kind: llm.KindAuth},
		{status: 404, kind: llm.KindNotFound},
		{status: 400, body: `{"message":"ServiceQuotaExceededException"}`, kind: llm.KindRequest},
		{status: 400, body: fault("m does not support tools"), kind: llm.KindNoTools},
		{status: 400, body: fault("auto tool choice requires --enable-auto-tool-choice"), kind: llm.KindNoTools},

		{status: 429, body: `{"error":{"type":"insufficient_quota"}}`, kind: llm.KindBilling},
		{status: 429, body: `{"error":{"code":"credit_balance_exhausted"}}`, kind: llm.KindBilling},
		{status: 429, body: `{"error":{"code":"project_spend_limit_exceeded"}}`, kind: llm.KindBilling},
		{status: 429, body: `{"error":{"code":"organization_usage_limit_exceeded"}}`, kind: llm.KindBilling},
		{status: 429, body: `{"error":{"details":{"error_code":"enforced_spend_limit_reached"}}}`, kind: llm.KindBilling},
		{status: 400, body: fault("You have reached your specified API usage limits"), kind: llm.KindBilling},
		{status: 402, kind: llm.KindBilling},
		{status: 429, body: `[{"error":{"details":[{"quotaId":"GenerateRequestsPerDayPerProject"}]}}]`, kind: llm.KindBilling},

		{status: 400, body: fault("prompt is too long: 9 tokens > 8 maximum"), kind: llm.KindOverflow, window: 8},
		{status: 400, body: fault("input length and max_tokens exceed context limit: 5 + 4 > 8"), kind: llm.KindOverflow, window: 8},
		{status: 413, body: `{"error":{"type":"request_too_large"}}`, kind: llm.KindOverflow},
		{status: 400, body: `{"error":{"code":"context_length_exceeded"}}`, kind: llm.KindOverflow},
		{status: 400, body: fault("Your input exceeds the context window"), kind: llm.KindOverflow},
		{status: 400, body: fault("Input tokens exceed the configured limit of 8 tokens"), kind: llm.KindOverflow, window: 8},
		{status: 400, body: `{"object":"error","message":"maximum context length is 8 tokens"}`, kind: llm.KindOverflow, window: 8},
		{status: 400, body: `{"error":{"code":400,"message":"Provider error","metadata":{"raw":"maximum context length is 8 tokens"}}}`, kind: llm.KindOverflow, window: 8},
		{status: 400, body: `{"message":"Input is too long for requested model."}`, kind: llm.KindOverflow},
		{status: 400, body: `{"message":"Too many tokens, please wait"}`, kind: llm.KindRateLimit, retry: retry},
		{status: 400, body: fault("The input token count (9) exceeds the maximum number of tokens allowed (8)"), kind: llm.KindOverflow, window: 8},
		{status: 500, body: `{"error":{"type":"exceed_context_size_error","n_ctx":8}}`, kind: llm.KindOverflow, window: 8},
		{status: 400, body: `{"error":"prompt is longer than the context length"}`, kind: llm.KindOverflow},

		{status: 400, body: fault("The number of tokens to keep from the initial prompt is greater than the context length"), kind: llm.KindOverflow},
		{status: 400, body: fault("Requested token count exceeds the model's maximum context length of 131,072 tokens"), kind: llm.KindOverflow, window: 131072},
		{status: 400, body: fault("This model's maximum prompt length is 8 but the request contains 9 tokens"), kind: llm.KindOverflow, window: 8},
		{status: 400, body: fault("Please reduce the length of the messages or completion."), kind: llm.KindOverflow},
		{status: 400, body: fault("Prompt contains 9000 tokens, too large for model with 8000 maximum context length"), kind: llm.KindOverflow, window: 8000},
		{status: 400, body: fault("The input (9000 tokens) is longer than the model's context length (8000 tokens)."), kind: llm.KindOverflow, window: 8000},
		{status: 400, body: fault("Your request exceeded model token limit: 8000 (requested: 9000)"), kind: llm.KindOverflow, window: 8000},
		{status: 400, body: fault("Prompt too long"), kind: llm.KindOverflow},
		{status: 400, body: fault("Prompt exceeds max length"), kind: llm.KindOverflow},
		{status: 400, body: fault("invalid params, context window exceeds limit"), kind: llm.KindOverflow},
		{status: 400, body: fault("Range of input length should be [1, 8000]"), kind: llm.KindOverflow, window: 8000},
		{status: 429, body: fault("Request too large for m on tokens per min (TPM): Limit 8000, Requested 9000."), kind: llm.KindOverflow, window: 8000},
		// New words, and figures that are about something else.
		{status: 400, body: fault("m-20261201 got 9,000 tokens and holds 8,000"), kind: llm.KindOverflow, window: 8000},
		{status: 400, body: fault("max_tokens: 64000 > 32000, which is the most output tokens"), kind: llm.KindRequest},
		{status: 400, body: fault("unexpected token at 1200, request 4000-77"), kind: llm.KindRequest},

		{status: 400, body: `{"error":{"code":"content_filter"}}`, kind: llm.KindPolicy},
		{status: 403, body: `{"message":"denied by a service control policy"}`, kind: llm.KindAuth},
		{status: 429, body: `{"error":{"code":"subscription_sharing_usage_limit_exceeded"}}`, kind: llm.KindBilling},
		{status: 500, body: `{"error":"model requires more system memory (9 GiB) than is available"}`, kind: llm.KindMemory},

		// Inside a 200.
		{api: llm.Responses, body: sse(`{"type":"response.failed","response":{"error":{"code":"bio_policy"}}}`), kind: llm.KindPolicy},
		{api: llm.Responses, body: sse(`{"type":"response.failed","response":{"error":{"code":"misalignment_policy_violation"}}}`), kind: llm.KindPolicy},
		{api: llm.Responses, body: sse(`{"type":"response.failed","response":{"error":{"code":"data_residency_mismatch"}}}`), kind: llm.KindRequest},
		{body: sse(`{"choices":[{"finish_reason":"function_call_filter: MALFORMED_FUNCTION_CALL"}]}`), kind: llm.KindStream, retry: retry},
		{api: llm.OllamaChat, body: `{"message":{"content":"a"}}` + "\n" + `{"error":"the runner stopped"}`, kind: llm.KindServer, retry: retry},
		{body: "error: {\"type\":\"exceed_context_size_error\",\"n_ctx\":8}\n\n", kind: llm.KindOverflow, window: 8},
		{body: sse(`{"error":{"code":429,"message":"slow down"}}`), kind: llm.KindRateLimit, retry: retry},
		{body: sse(delta(`"content":"a"`), `{"choices":[]}`), kind: llm.KindStream, retry: retry},
		{body: "data: " + strings.Repeat("x", 17<<20), kind: llm.KindStream, retry: final},
		{api: llm.Responses, body: sse(`{"type":"response.failed","response":{"error":{"code":"server_error"}}}`), kind: llm.KindServer, retry: retry},
		{api: llm.Responses, body: sse(`{"type":"error","code":"insufficient_quota"}`), kind: llm.KindBilling},
		{api: llm.Messages, body: sse(`{"type":"error","error":{"type":"overloaded_error"}}`), kind: llm.KindServer, retry: retry},
		{api: llm.Converse, body: llmtest.Exception("throttlingException", "slow"), kind: llm.KindRateLimit, retry: retry},
		{api: llm.Converse, body: llmtest.Exception("validationException", "bad"), kind: llm.KindRequest},
		{api: llm.Converse, body: llmtest.Exception("internalServerException", ""), kind: llm.KindServer, retry: retry},
		{api: llm.Converse, body: llmtest.Exception("serviceUnavailableException", ""), kind: llm.KindServer, retry: retry},
		{api: llm.Converse, body: llmtest.Exception("modelStreamErrorException", ""), kind: llm.KindServer, retry: retry},
		{api: llm.Converse, body: `{"stopReason":"malformed_tool_use"}`, kind: llm.KindStream, retry: retry},
	} {
		server := answering(c.body)
		server.status = c.status
		_, err := llm.Complete(t.Context(), server.provider(c.api), hello(c.api))
		e, ok := errors.AsType[*llm.Error](err)
		if !ok || e.Kind != c.kind || e.Retryable != c.retry || e.Window != c.window || strings.Contains(e.Message, "\n") {
			t.Errorf("%d %.200s gave %#v", c.status, c.body, err)
		}
	}
}

func TestStopReasons(t *testing.T) {
	for _, api := range apis {
		for _, want := range []llm.Stop{llm.StopEnd, llm.StopLength, llm.StopRefusal} {
			if api == llm.OllamaChat && want == llm.StopRefusal {
				continue // It has no word for that.
			}
			server := serve(t, llmtest.Reply{Text: "a", Stop: want})
			if done, err := llm.Complete(t.Context(), providerFor(api, llm.Endpoint{BaseURL: server.URL}), hello(api)); err != nil || done.Stop != want {
				t.Errorf("%s: got %s, %v; want %s", api, done.Stop, err, want)
			}
		}
	}
}

func TestRetryWaitsAsAskedAndSaysSo(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		status       int
		header, body string
		// first is the longest that the first wait may be.
		attempts int
		first    time.Duration
	}{
		"back-off":           {status: 500, attempts: 7, first: s / 2},
		"seconds":            {status: 429, header: "Retry-After=3", attempts: 8, first: 3 * s},
		"milliseconds":       {status: 429, header: "Retry-After-Ms=1500", attempts: 8, first: 3 * s / 2},
		"date":               {status: 429, header: "Retry-After=Sat, 01 Jan 2000 00:00:09 GMT", attempts: 8, first: 9 * s},
		"gemini's delay":     {status: 429, body: `{"error":{"details":[{"retryDelay":"13s"}]}}`, attempts: 7, first: 13 * s},
		"credit held":        {status: 402, header: "Retry-After=2", attempts: 8, first: 2 * s},
		"in the message":     {status: 429, body: fault("Please try again in 20s."), attempts: 7, first: 20 * s},
		"a minute's limit":   {status: 429, attempts: 8, first: s / 2},
		"policy, even told":  {status: 500, header: "X-Should-Retry=true", body: `{"error":{"code":"bio_policy"}}`, attempts: 1},
		"told to":            {status: 400, header: "X-Should-Retry=true", attempts: 7, first: s / 2},
		"told not to":        {status: 500, header: "X-Should-Retry=false", attempts: 1},
		"too long a wait":    {status: 429, header: "Retry-After=3600", attempts: 1},
		"billing, even told": {status: 429, header: "X-Should-Retry=true", body: `{"error":{"type":"insufficient_quota"}}`, attempts: 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			server := answering(c.body)
			key, value, _ := strings.Cut(c.header, "=")
			server.status, server.header = c.status, http.Header{key: {value}}
			began := time.Now()
			events, _, err := collect(t.Context(), llm.WithRetry(server.provider(llm.ChatCompletions)), hello(llm.ChatCompletions))

			var announced time.Duration
			for _, event := range events {
				announced += event.(llm.Retrying).Delay
			}
			if err == nil || len(events) != c.attempts-1 || announced != time.Since(began) {
				t.Fatalf("%s: %d retries announced %s of %s (%v)", name, len(events), announced, time.Since(began), err)
			}
			if c.status == http.StatusTooManyRequests && c.attempts > 1 && announced < time.Minute {
				t.Errorf("%s: gave up after %s", name, announced)
			}
			if c.first > 0 {
				if delay := events[0].(llm.Retrying).Delay; delay > c.first || delay < c.first*3/4 {
					t.Errorf("%s: the first wait was %s", name, delay)
				}
			}
		})
	}
}

func TestASilentStreamIsRetriedAndACancelledOneIsNot(t *testing.T) {
	for _, api := range apis {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			stalled := llmtest.Reply{Text: "half", Stall: true}
			server := serve(t, stalled)
			events, done, err := collect(t.Context(), llm.WithRetry(providerFor(api, llm.Endpoint{BaseURL: server.URL, Silence: 300 * time.Millisecond})), hello(api))
			if err != nil || done.Message.Text() != "done" || streamed(events) != "halfdone" {
				t.Errorf("got %+v, %v", events, err)
			}

			server.Play(llmtest.Replies(stalled))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			for _, err = range llm.WithRetry(providerFor(api, llm.Endpoint{BaseURL: server.URL})).Stream(ctx, hello(api)) {
				cancel()
			}
			if !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
		})
	}
}
