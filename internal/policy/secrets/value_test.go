package secrets

import "testing"

func TestAKeyThatLooksSomethingUpIsNoCredential(t *testing.T) {
	for setting, want := range map[[2]string]bool{
		{"partition_key", "customer_id"}:            false,
		{"state_key", "envs/dev/terraform.tfstate"}: false,
		{"key", "envs/dev/terraform.tfstate"}:       false,
		{"kms_key_id", "alias/app-main"}:            false,
		{"HASH_KEY", "q8Zr2LmX0vBn"}:                true,
		{"API_KEY", "correct-horse-battery"}:        true,
		{"SECRET_HASH_KEY", "correct-horse"}:        true,
		{"DB_PASSWORD", "correct/horse"}:            true,
	} {
		if got := IsCredential(setting[0], setting[1]); got != want {
			t.Errorf("%q: a credential is %v", setting, got)
		}
	}
}

func TestADigestInALockfileIsNotMasked(t *testing.T) {
	const line = "  integrity sha384-oqVuAfXRKap7fdgcCY5uykM6+R9GqQ8K/uxy9rx7HNQlGYl1kPzQho1wx4JwY8wC\n"
	if got := new(Redactor).Redact(line); got != line {
		t.Errorf("got %q", got)
	}
}
