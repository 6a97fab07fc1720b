#!/usr/bin/env bash
# private_apt.sh FOLDER ARCHITECTURE ARGUMENT...
# Runs apt-get in FOLDER on this machine's Debian mirrors, as if nothing were installed. It changes
# nothing outside FOLDER.
set -euo pipefail
mkdir -p "$1"/{lists,archives}/partial
cd "$1"
apt-get indextargets --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' | sort -u |
  sed 's/.*/deb &\ndeb-src &/' >sources.list
[[ -s sources.list ]] || { echo "This needs Debian's package lists: run apt-get update" >&2; exit 1; }
touch status
options=(-qq -y -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null
  -o "Dir::State::Lists=$PWD/lists" -o "Dir::State::Status=$PWD/status" -o "Dir::Cache=$PWD"
  -o "APT::Architecture=$2" -o "APT::Architectures=$2" -o "APT::Sandbox::User=$(id -un)")
apt-get "${options[@]}" update
apt-get "${options[@]}" "${@:3}"
