#!/bin/sh
# Copy the fonts listed in fonts.txt, and a word list, from Debian's packages
# into the directory $1. Nothing is installed.
set -eu
manifest=$(realpath "$(dirname "$0")/fonts.txt")
mkdir -p "$1"
output_directory=$(realpath "$1")
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
cd "$temporary_directory"

grep -v '^#' "$manifest" > entries
cut -d ' ' -f 1 entries | xargs apt-get download wamerican
while read -r package category pattern; do
    dpkg -x "$package"_*.deb "$package"
    mkdir -p "$output_directory/$category"
    find "$package" -regextype posix-extended -type f \
        -regex ".*/($pattern)\.(otf|ttc|ttf)" \
        -exec cp -t "$output_directory/$category" {} +
done < entries
dpkg -x wamerican_*.deb wamerican
cp wamerican/usr/share/dict/american-english "$output_directory/words.txt"
