#!/bin/sh
# Installs assay on Linux or macOS from the files of a release, once they match
# its checksums.
#
#	sh install.sh RELEASE [FOLDER]
#
# RELEASE is the folder or https URL that holds the archives and checksums.txt.
# FOLDER defaults to ~/.local/bin.
set -eu

fail() {
	printf 'install.sh: %s\n' "$1" >&2
	exit 1
}

[ $# -ge 1 ] || fail "name the release's folder or URL: sh install.sh RELEASE [FOLDER]"
release=${1%/}
folder=${2:-$HOME/.local/bin}

case $(uname -s) in
Linux) system=linux ;;
Darwin) system=darwin ;;
*) fail "this script is for Linux and macOS; on Windows, unpack the zip" ;;
esac
case $(uname -m) in
x86_64 | amd64) processor=amd64 ;;
aarch64 | arm64) processor=arm64 ;;
*) fail "there is no build for $(uname -m); use go install ./cmd/assay in a clone" ;;
esac
archive=assay_${system}_$processor.tar.gz

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for file in "$archive" checksums.txt; do
	case $release in
	*://*) curl -fsSL --proto =https -o "$work/$file" "$release/$file" ;;
	*) cp "$release/$file" "$work" ;;
	esac || fail "cannot get $file from $release"
done

sum=$(if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$work/$archive")
grep -qx "${sum%% *}  $archive" "$work/checksums.txt" || fail "$archive does not match checksums.txt; nothing was installed. Get the release again"

tar -xzf "$work/$archive" -C "$work" assay
mkdir -p "$folder"
install -m 755 "$work/assay" "$folder/assay"
echo "installed $("$folder/assay" --version) in $folder"
case :$PATH: in
*":$folder:"*) ;;
*) echo "add $folder to your PATH" ;;
esac
