package prompt

import "testing"

func TestArgumentsStayTextInACommand(t *testing.T) {
	for _, c := range [][3]string{
		{"!`git log -S $1`", `"a b; touch x"`, `<git log -S 'a b; touch x'>`},
		{"!`ls $ARGUMENTS`", `-l *.go "a b" it's $(id)`, `<ls -l *.go 'a b' 'it'\''s' '$(id)'>`},
		{"!`grep \"$ARGUMENTS\"`", "the `id` \"bug\" $5", "<grep \"the \\`id\\` \\\"bug\\\" \\$5\">"},
		{"!`grep '$1'`", "it's", `<grep 'it'\''s'>`},
		{"!`echo \"$(cat $1)\"`", "a;b", `<echo "$(cat 'a;b')">`},
		{"!`ls ${2:-$HOME} $1 $3`", "a", `<ls $HOME a $3>`},
		{"!`$ARGUMENTS`", "make | tail", "<make | tail>"},
		{"```!\ncat <<END\n$ARGUMENTS\nEND\n```", `"$(id)"`, "<cat <<END\n\"\\$(id)\"\nEND>"},
		{"```!\ncat <<'END'\n$ARGUMENTS\nEND\n```", "$(id)", "<cat <<'END'\n$(id)\nEND>"},
	} {
		if got := expand(Template{Body: c[0]}, c[1]); got != c[2] {
			t.Errorf("%s with %s gives %s, want %s", c[0], c[1], got, c[2])
		}
	}
	gemini := Template{Body: `!{grep {{args}} "{{args}}"}`, dialect: geminiDialect}
	if got, want := expand(gemini, "$(id) x"), `<grep '$(id) x' "\$(id) x">`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
