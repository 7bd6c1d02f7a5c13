package bedrock

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
)

// loadConfig has the SDK go by the given environment. The SDK cannot be kept from
// the process's own, where it looks for whatever is not set here, such as the
// credentials of a container.
func loadConfig(getenv func(string) string) (aws.Config, error) {
	home := getenv("HOME")
	if runtime.GOOS == "windows" {
		home = getenv("USERPROFILE")
	}
	shared := func(variable, name string) []string {
		if getenv(variable) == "" && home == "" {
			return nil
		}
		return []string{cmp.Or(getenv(variable), filepath.Join(home, ".aws", name))}
	}
	return config.LoadDefaultConfig(context.Background(), func(o *config.LoadOptions) error {
		o.Region, o.DefaultRegion = cmp.Or(getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION")), "us-east-1"
		o.SharedConfigFiles = shared("AWS_CONFIG_FILE", "config")
		o.SharedCredentialsFiles = shared("AWS_SHARED_CREDENTIALS_FILE", "credentials")
		o.BaseEndpoint = getenv("AWS_ENDPOINT_URL")
		// A profile that is named here would go before a web identity, as the variable does not.
		if getenv("AWS_WEB_IDENTITY_TOKEN_FILE") == "" {
			o.SharedConfigProfile = getenv("AWS_PROFILE")
		}
		id, secret := cmp.Or(getenv("AWS_ACCESS_KEY_ID"), getenv("AWS_ACCESS_KEY")), cmp.Or(getenv("AWS_SECRET_ACCESS_KEY"), getenv("AWS_SECRET_KEY"))
		if id != "" && secret != "" {
			o.Credentials = credentials.NewStaticCredentialsProvider(id, secret, getenv("AWS_SESSION_TOKEN"))
		}
		o.EC2IMDSEndpoint = getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT")
		if strings.EqualFold(getenv("AWS_EC2_METADATA_DISABLED"), "true") {
			o.EC2IMDSClientEnableState = imds.ClientDisabled
		}
		return nil
	})
}
