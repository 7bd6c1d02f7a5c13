package fold

import (
	"fmt"
	"strings"
	"testing"
)

func rows(format string) string {
	var text strings.Builder
	for i := range 60 {
		fmt.Fprintf(&text, format+"\n", i)
	}
	return text.String()
}

func TestNoiseGoesAndFailuresStayWhereverTheyStand(t *testing.T) {
	for _, c := range []struct{ noise, failure, tally string }{
		{"=== RUN   Test%[1]d\n--- PASS: Test%[1]d (0.00s)", "=== RUN   TestX\n    x_test.go:9: got 1, want 2\n--- FAIL: TestX (0.00s)", "FAIL\texample.com/x\t0.1s"},
		{"tests/test_a.py::test_%d[Error: no] PASSED   [ 10%%]", "E   AssertionError: assert state == PASSED", "1 failed, 120 passed in 1s"},
		{"test map::case_%d ... ok", "  left: 1\n right: 2", "test result: FAILED. 120 passed; 1 failed"},
		{"  group %d\n    ✓ adds (1 ms)", "  group\n    ✕ subtracts\nprinted 41", "Tests: 1 failed, 120 passed"},
		{"# Subtest: a\nok %d - a\n  ---\n  duration_ms: 1\n  ...", "not ok 9 - b\n  ---\n  expected: 1\n  ...", "# pass 120"},
		{"[ RUN      ] S.C%[1]d\n[       OK ] S.C%[1]d (0 ms)", "Expected: READY, got PASSED", "[  PASSED  ] 120 tests."},
		{"[INFO] Downloaded from central: https://example.com/%d.jar", "[ERROR] Downloading failed: no route", "[ERROR] Tests run: 3, Failures: 1"},
		{"   Compiling thiserror v1.0.%d", "Checking stock failed: got 1", "3 tests passed"},
		{"\tat org.junit.Runner.run(Runner.java:%d)", "\tat app.SumTest.adds(SumTest.java:2)", "Tests run: 3, Failures: 1"},
		{"--- PASS: Test%d (0.00s)", "    x_test.go:9: got:\n        ✓ saved\n        want:\n        ok 1\n--- FAIL: TestX", "FAIL\texample.com/x\t0.1s"},
		{"test_%d (a.B) ... ok", "- connecting... ok\n+ connecting... OK", "Ran 121 tests"},
		{"  ✓ adds %d", "    Received: status PASSED", "Tests: 1 failed, 120 passed"},
		{"  ✓ adds %d", "Downloaded 3 files, want 4", "Tests: 1 failed, 120 passed"},
		{"  ✓ adds %d", "RSpec::Mocks::MockExpectationError", "121 examples, 1 failure"},
		{"   Compiling thiserror v1.0.%d", "Checking stock: expected 2, got 1", "3 tests passed"},
		{"\t/usr/local/go/src/testing/testing.go:%d +0x1", "\t/home/a/gopher/src/internal/a.go:2 +0x1", "FAIL\texample.com/x\t0.1s"},
		{"  # /var/lib/gems/3.1.0/gems/rack-3.0.1/lib/a.rb:%d", "  # ./gems/billing/spec/a_spec.rb:2", "3 examples, 1 failure"},
		{"/usr/include/a.h:%d:1: note: declared here", "/usr/include/a.h:2:1: note: expected 'char *' but argument is of type 'int'", "3 tests"},
	} {
		text := rows(c.noise) + c.failure + "\n" + rows(c.noise) + c.tally + "\n"
		folded, gone := Output(text, Run{})
		if gone == "" || len(folded) > 300 || !strings.Contains(folded, c.failure+"\n") || !strings.HasSuffix(folded, c.tally+"\n") {
			t.Errorf("%q: %s went, which leaves\n%s", c.noise, gone, folded)
		}
	}
}

func TestRowsWithoutATallyAreData(t *testing.T) {
	for _, row := range []string{"import_%d rows=6328 ... ok", "Downloading invoice %d of the month", "student %d of the class PASSED"} {
		if folded, _ := Output(rows(row), Run{}); folded != rows(row) {
			t.Errorf("%q became\n%s", row, folded)
		}
	}
}

func TestOneCauseIsToldOnce(t *testing.T) {
	const cause = "    def setup():\n>       connect(the_address_of_the_database_for_all_tests)\nE       ConnectionError: refused by the server at that address\n\ntests/conftest.py:19: ConnectionError"
	text := rows("___ ERROR at setup of test_%d ___\n\n"+cause) + "=== summary ===\n" + rows("ERROR tests/a.py::test_%d - Connec...") + "FAILED tests/b.py::other - assert 1 == 2\n60 errors\n"
	folded, _ := Output(text, Run{Tests: true})
	if strings.Count(folded, cause) != 1 || !strings.Contains(folded, "53 more") || !strings.Contains(folded, "b.py::other") || len(folded) > 900 {
		t.Error(folded)
	}
}

func TestTheFrameThatRaisedStays(t *testing.T) {
	const raised = "  File \"/usr/lib/python3.11/json/decoder.py\", line 353, in raw_decode\n    scan(s)\nValueError: bad\n"
	own := "Traceback (most recent call last):\n  File \"app.py\", line 4, in main\n    load()\n"
	folded, _ := Output(own+rows("  File \"/v/site-packages/x.py\", line %d, in f\n    g()")+raised, Run{Failed: true})
	if want := own + "[120 library lines]\n" + raised; folded != want {
		t.Errorf("got\n%s", folded)
	}
}

// Folding never grows a text, and loses no line that says what a test got and wanted.
func FuzzOutput(f *testing.F) {
	f.Add("=== RUN   A\n--- PASS: A\n", "  at x (node:a:1:2)\n>   x\n", uint8(30))
	f.Add("___ a ___\n\n", "one line\nand another\nand more of them\nERROR a\n", uint8(60))
	f.Fuzz(func(t *testing.T, before, after string, times uint8) {
		const failure = "\nx_test.go:9: got 1, want 2\n"
		// A few kilobytes reach every rule; more would only slow the search.
		times = uint8(min(int(times), 4*Least/(len(before)+len(after)+1)))
		text := strings.Repeat(before, int(times)) + failure + strings.Repeat(before+after, int(times))
		if folded, _ := Output(text, Run{Tests: true}); len(folded) > len(text) || !strings.Contains(folded, failure[1:]) {
			t.Errorf("got %q", folded)
		}
	})
}
