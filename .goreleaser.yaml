version: 2
project_name: assay

builds:
  - main: ./cmd/assay
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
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
