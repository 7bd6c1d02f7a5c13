version: "2"
run:
  allow-parallel-runners: true
  build-tags: [live, interop]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, modernize, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    misspell:
      mode: restricted
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
