package cmdrule

import "testing"

func TestVerifies(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {
			"go test ./...", "cd web && npm run test:unit", "CI=1 timeout 60 pnpm test", "go vet ./... 2>&1 | tail", "make", "make -j4 check",
			".venv/bin/pytest -q", "python3.11 -m pytest", "uv run pytest", "./gradlew build", "cargo +nightly clippy", "./run-tests.sh",
			"gofmt -w .; go build ./...", "cmake --build out", "npx tsc --noEmit", "(cd a && cargo test)", "node --test", "time mvn -q verify",
		},
		false: {
			"ls tests", "git checkout test", "echo go test", "test -f x", "go test ./...; echo done", "make test || true", "go test ./... &",
			"npm install jest", "uv add pytest", "pytest --version", "make clean", "go run ./cmd/x", "cat build.log", "cmake ..", "if (",
		},
	} {
		for _, line := range lines {
			if got := Verifies(line); got != want {
				t.Errorf("%q: got %v", line, got)
			}
		}
	}
}
