// Package bedrock speaks AWS Bedrock's Converse protocol. The AWS SDK finds the
// credentials and the region, signs requests and splits the stream.
package bedrock

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/claude"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// Provider is an [llm.Provider] for Converse and ConverseStream.
type Provider struct {
	endpoint  llm.Endpoint
	aws       func() (aws.Config, error)
	histories wire.Histories[encoder]
	mender    wire.Mender

	mu sync.Mutex
	// behind holds the model behind each application profile that has been looked up.
	behind map[string]string
}

// New returns a provider that sends the endpoint's key as a bearer token or, if
// there is none, signs with the credentials of the AWS default chain. Without a
// base URL it uses that of the AWS configuration, else the region's own.
func New(endpoint llm.Endpoint) *Provider {
	if endpoint.Getenv == nil {
		endpoint.Getenv = os.Getenv
	}
	return &Provider{endpoint: endpoint, behind: map[string]string{}, aws: sync.OnceValues(func() (aws.Config, error) { return loadConfig(endpoint.Getenv) })}
}

// Stream implements [llm.Provider].
func (p *Provider) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Event, error] {
	req.Model.API = llm.Converse
	path := "/model/" + escape(req.Model.ID) + "/converse"
	if !req.NoStream {
		path += "-stream"
	}
	return wire.Stream(ctx, p.endpoint, req, wire.Protocol{
		Request: func(ctx context.Context, req llm.Request) (wire.Request, error) {
			if _, named := claude.Identify(req.Model); !named && isProfile(req.Model) {
				req.Model.Name = p.modelBehind(ctx, req.Model.ID)
			}
			return p.request(ctx, "bedrock-runtime", req.Model.ID, path, p.histories.Encode(req, body(req)))
		},
		Mender:  &p.mender,
		Frames:  frames,
		Decoder: func(reply *wire.Reply) wire.Decoder { return &decoder{reply: reply, parts: map[int]*wire.Part{}} },
	})
}

// escape also escapes the colons of an ARN, which PathEscape would leave.
func escape(id string) string { return strings.ReplaceAll(url.PathEscape(id), ":", "%3A") }

// isProfile reports whether the model is an application profile, whose ARN does
// not say which model it leads to.
func isProfile(m llm.Model) bool { return strings.Contains(m.ID, ":application-inference-profile/") }

// modelBehind asks once which model a profile leads to. Many roles may not ask,
// and then it returns "".
func (p *Provider) modelBehind(ctx context.Context, id string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if model, asked := p.behind[id]; asked {
		return model
	}
	limited, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var profile struct{ Models []struct{ ModelArn string } }
	request, err := p.request(limited, "bedrock", id, "/inference-profiles/"+escape(id), nil)
	if err == nil && wire.Fetch(limited, p.endpoint, request, &profile) == nil && len(profile.Models) > 0 {
		p.behind[id] = profile.Models[0].ModelArn
	} else if ctx.Err() == nil {
		p.behind[id] = ""
	}
	return p.behind[id]
}

// request addresses one of Bedrock's two services, in the model's region if its
// ID is an ARN.
func (p *Provider) request(ctx context.Context, service, model, path string, body wire.Payload) (wire.Request, error) {
	cfg, err := p.aws()
	if err != nil {
		return wire.Request{}, &llm.Error{Kind: llm.KindAuth, Message: "cannot read the AWS configuration: " + err.Error(), Err: err}
	}
	if parsed, err := arn.Parse(model); err == nil && isRegion(parsed.Region) {
		cfg.Region = parsed.Region
	}
	base, region := p.address(cfg, service)
	request, err := wire.NewRequest(ctx, p.endpoint, base, path)
	request.Body = body
	request.Bearer()
	if request.Header.Get("Authorization") != "" {
		return request, err
	}
	request.Sign = func(req *http.Request) error {
		credentials, err := cfg.Credentials.Retrieve(ctx)
		if err != nil {
			return &llm.Error{Kind: llm.KindAuth, Message: "found no AWS credentials: " + err.Error(), Err: err}
		}
		sum := sha256.New()
		for _, piece := range body {
			sum.Write(piece)
		}
		return v4.NewSigner().SignHTTP(ctx, credentials, req, hex.EncodeToString(sum.Sum(nil)), "bedrock", region, time.Now())
	}
	return request, err
}

// isRegion keeps anything but a region's name out of the host's.
func isRegion(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// address returns a service's base URL, and the region that signatures must name.
func (p *Provider) address(cfg aws.Config, service string) (base, region string) {
	if rest, ok := strings.CutPrefix(p.endpoint.BaseURL, "https://bedrock-runtime."); ok {
		region, _, _ = strings.Cut(rest, ".")
		return "https://" + service + "." + rest, region
	}
	variable := "AWS_ENDPOINT_URL_" + strings.ToUpper(strings.ReplaceAll(service, "-", "_"))
	own := "https://" + service + "." + cfg.Region + ".amazonaws.com"
	return cmp.Or(p.endpoint.BaseURL, p.endpoint.Getenv(variable), aws.ToString(cfg.BaseEndpoint), own), cfg.Region
}

type modelPage struct {
	Profiles []struct {
		ID   string `json:"inferenceProfileId"`
		Name string `json:"inferenceProfileName"`
	} `json:"inferenceProfileSummaries"`
	Models []struct {
		ID   string   `json:"modelId"`
		Name string   `json:"modelName"`
		Use  []string `json:"inferenceTypesSupported"`
	} `json:"modelSummaries"`
	NextToken string
}

// Models lists the region's inference profiles, and then the text models that
// can be called without one.
func (p *Provider) Models(ctx context.Context) ([]llm.Model, error) {
	var models []llm.Model
	for _, path := range []string{"/inference-profiles?maxResults=1000", "/foundation-models?byOutputModality=TEXT"} {
		err := wire.List(ctx, p.endpoint, func(token string) (wire.Request, error) {
			if token != "" {
				token = "&nextToken=" + token
			}
			return p.request(ctx, "bedrock", "", path+token, nil)
		}, func(page modelPage) string {
			for _, m := range page.Profiles {
				models = append(models, llm.Model{ID: m.ID, Name: m.Name, API: llm.Converse})
			}
			for _, m := range page.Models {
				if slices.Contains(m.Use, "ON_DEMAND") {
					models = append(models, llm.Model{ID: m.ID, Name: m.Name, API: llm.Converse})
				}
			}
			return page.NextToken
		})
		if err != nil {
			return nil, err
		}
	}
	return models, nil
}
