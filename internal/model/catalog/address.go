package catalog

import (
	"cmp"
	"net"
	"net/url"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
)

// OllamaPort is where Ollama listens unless it is told otherwise.
const OllamaPort = "11434"

// BaseIn returns the base URL that the environment gives the vendor, or "".
func (v Vendor) BaseIn(env environ.Env) string {
	switch value := env.Get(v.BaseVariable); {
	case v.API == vertexAPI:
		return vertexBase(cmp.Or(env.Get("ANTHROPIC_VERTEX_PROJECT_ID"), value), cmp.Or(env.Get("CLOUD_ML_REGION"), env.Get("GOOGLE_CLOUD_LOCATION"), "global"))
	case v.Software == OllamaSoftware && value != "":
		return ollamaBase(value)
	default:
		return value
	}
}

func vertexBase(project, region string) string {
	if project == "" {
		return ""
	}
	host := region + "-aiplatform"
	switch region {
	case "global":
		host = "aiplatform"
	case "us", "eu":
		host = "aiplatform." + region + ".rep"
	}
	return "https://" + host + ".googleapis.com/v1/projects/" + project + "/locations/" + region
}

// ollamaBase reads OLLAMA_HOST as Ollama does: any of scheme, host and port
// may be left out. The address that means "listen everywhere" is reached on loopback.
func ollamaBase(value string) string {
	value = strings.Trim(strings.TrimSpace(value), `"'`)
	port := ""
	if !strings.Contains(value, "://") {
		if net.ParseIP(value) != nil {
			value = net.JoinHostPort(value, OllamaPort)
		}
		value, port = "http://"+value, OllamaPort
	}
	u, err := url.Parse(value)
	if err != nil {
		return value
	}
	host := u.Hostname()
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(host, cmp.Or(u.Port(), port)), ":")
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/v1") + "/v1"
	return u.String()
}
