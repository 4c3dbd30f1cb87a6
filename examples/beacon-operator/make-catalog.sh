#!/bin/sh
# Makes the example's catalog from its three releases. Needs olmtool and kustomize on the PATH.
# Usage: make-catalog.sh DIRECTORY
set -eu

catalog=${1:?name the directory to write the catalog to}
example=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export SOURCE_DATE_EPOCH=1767225600 # a fixed createdAt, so that every run gives the same bytes

olmtool catalog init "$work/catalog" beacon-operator --default-channel stable \
    --description-file "$example/description.md" --icon "$example/icon.svg"

for version in 1.0.0 1.1.0 1.2.0; do
    (cd "$example/$version" && olmtool generate bundle --version "$version" --quiet \
        --output-dir "$work/$version" --dockerfile "$work/$version.Dockerfile")
    olmtool catalog add "$work/catalog" "$work/$version" \
        --image "registry.example.com/beacon/bundle:v$version"
done

# Made afresh and then copied, since `add` refuses to change a version that is already there.
mkdir -p "$catalog"
cp -R "$work/catalog/." "$catalog"
