package app

import "testing"

func TestIsPlan(t *testing.T) {
	for reply, want := range map[string]bool{
		"1. Add the flag.\n2. Test it.\n\nShall I go on?":             true,
		"### Step 1: read\n### Step 2: write":                         true,
		"1、添加参数\n2、测试":                                                true,
		"My plan is to rename it.":                                    true,
		"## Plan\n- rename\n- test\nGood?":                            true,
		"Two ways:\n1. Postgres\n2. SQLite\n\nWhich do you prefer?":   false,
		"你想用哪个？\n1、Postgres\n2、SQLite":                                false,
		"I cannot make a plan until I have the schema.":               false,
		"It is in planner.go, and the plant model uses it.":           false,
		"**Plan:**\n1. Add it.\n2. Test it.\nWhich name do you like?": true,
		"": false,
		"Before I plan this: Postgres or SQLite?":           false,
		"1. Which database?\n2. **Which port?**":            false,
		"The explanation is in a.go; plan mode cannot fix.": false,
	} {
		if got := isPlan(reply); got != want {
			t.Errorf("%q: got %t", reply, got)
		}
	}
}

func TestDiffSummary(t *testing.T) {
	const diff = "--- a.sql\n+++ a.sql\n@@ -1,2 +1,3 @@\n--- a comment\n+++ b\n+c\n d\n" +
		"--- /dev/null\n+++ b\n@@ -0,0 +1 @@\n+x\n\\ No newline at end of file\n--- c\n+++ /dev/null\nChanged; too large or unreadable.\n"
	const want = "3 files +3 −1\n+2  −1  a.sql\n+1  −0  b (new)\n+0  −0  c (deleted)"
	if got := diffSummary(diff); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
