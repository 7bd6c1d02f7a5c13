package signin

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"
)

// OpenRouter has the user make a key at site, as in "https://openrouter.ai", and
// returns it. The key does not expire.
func OpenRouter(ctx context.Context, user User, client *http.Client, site string) (string, error) {
	verifier := oauth2.GenerateVerifier()
	// OpenRouter passes no state along, so the path is what cannot be guessed.
	_, query, err := user.take(ctx, visit{path: "/callback/" + rand.Text(), page: func(redirect string) string {
		return site + "/auth?" + url.Values{
			"callback_url": {redirect}, "code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)}, "code_challenge_method": {"S256"},
		}.Encode()
	}})
	if err != nil {
		return "", err
	}
	body, _ := json.Marshal(map[string]string{"code": query.Get("code"), "code_verifier": verifier, "code_challenge_method": "S256"})
	var answer struct{ Key string }
	if err := post(ctx, client, site+"/api/v1/auth/keys", "application/json", string(body), &answer); err != nil {
		return "", fmt.Errorf("OpenRouter gave no key: %w", err)
	}
	return answer.Key, nil
}
