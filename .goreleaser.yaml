version: 2
project_name: assay

builds:
  - main: ./cmd/assay
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    # Inlining adds about 2 MB to the binary, so it is turned off (-l) except in
    # the code that loops over much data. The last pattern that matches wins.
    gcflags:
      - all=-l
      - std=
      - net/...=-l
      - crypto/tls=-l
      - crypto/x509=-l
      - encoding/gob=-l
      - encoding/xml=-l
      - go/...=-l
      - text/...=-l
      - ./internal/base/...=
      - ./internal/git/...=
      - ./internal/policy/secrets=
      - ./internal/search/...=
      - ./internal/workspace/edit=
      - ./internal/workspace/shell/...=
      - github.com/clipperhouse/...=
    ldflags: ["-s -w -funcalign=16 -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  # No version in the name, so that install.sh need not look one up.
  - name_template: "assay_{{ .Os }}_{{ .Arch }}"
    files: [README.md, LICENSE, CHANGELOG.md, internal/model/catalog/NOTICE, docs/*]
    format_overrides:
      - goos: windows
        formats: [zip]

nfpms:
  - formats: [deb]
    file_name_template: "assay_{{ .Os }}_{{ .Arch }}"
    maintainer: The assay authors
    description: A terminal coding agent that connects any model to a codebase.
    license: MIT
    section: devel
    recommends: [git]
    contents:
      - src: LICENSE
        dst: /usr/share/doc/assay/copyright
      - src: internal/model/catalog/NOTICE
        dst: /usr/share/doc/assay/NOTICE
      - src: scripts/debian/apparmor
        dst: /usr/share/assay/apparmor
    scripts:
      postinstall: scripts/debian/postinst
      postremove: scripts/debian/postrm

checksum:
  name_template: checksums.txt

release:
  extra_files:
    - glob: install.sh

changelog:
  disable: true
