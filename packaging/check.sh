#!/bin/sh
# Installs Wayari as a person would, in throw-away folders, and uses it. All but `bundle` test the last commit.
#   packaging/check.sh npm            from a tarball and from a git URL, on the Node of the PATH
#   packaging/check.sh start          from a fresh clone to the end of the tour, timed
#   packaging/check.sh bundle FILE    a Linux archive or, on a Mac, the dmg, with no Node on the PATH
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
# Short, as it holds sockets.
work=$(mktemp -d /tmp/wayari-check.XXXXXX)
trap 'rm -rf "$work"' EXIT
LARGEST_PACKAGE=3000000

# sealed NAME PATH COMMAND...
sealed() {
  home=$work/$1 path=$2
  shift 2
  mkdir -p "$home"
  env -i HOME="$home" PATH="$path" SHELL=/bin/sh LANG=C.UTF-8 DO_NOT_TRACK=1 "$@"
}

install_and_try() {
  npm install --global --prefix "$work/$1" --no-audit --no-fund --loglevel=error --allow-git=all "$2"
  sealed "$1-home" "$work/$1/bin:$PATH" "$root/packaging/try.sh"
  npm uninstall --global --prefix "$work/$1" --loglevel=error wayari
}

check_npm() {
  echo "Node $(node --version), npm $(npm --version)"
  git clone --quiet "$root" "$work/clone"
  (cd "$work/clone" && npm pack --loglevel=error --pack-destination "$work")
  rm -rf "$work/clone"
  size=$(cat "$work"/wayari-*.tgz | wc -c)
  echo "The package has $size bytes."
  [ "$size" -lt $LARGEST_PACKAGE ]
  install_and_try tarball "$work"/wayari-*.tgz
  install_and_try git "git+file://$root"
}

check_start() {
  began=$(date +%s)
  git clone --quiet "$root" "$work/clone"
  (cd "$work/clone" && npm_config_cache=$work/cache npm start >"$work/log" 2>&1) || { cat "$work/log"; exit 1; }
  echo "From a fresh clone and an empty npm cache, the tour ended after $(($(date +%s) - began)) s."
}

check_bundle() {
  mkdir "$work/programs" "$work/with space"
  for program in /usr/bin/* /bin/* "$(command -v git)" "$(command -v tmux)"; do
    case ${program##*/} in node | nodejs | npm | npx | claude | codex) ;; *) ln -sf "$program" "$work/programs/" ;; esac
  done
  case $1 in
    *.dmg)
      hdiutil attach -quiet -nobrowse -readonly -mountpoint "$work/disk" "$1"
      ditto "$work/disk/Wayari.app" "$work/with space/Wayari.app"
      hdiutil detach -quiet "$work/disk"
      codesign --verify --deep --strict "$work/with space/Wayari.app"
      # The app's own launcher would link into this machine's /usr/local/bin.
      command="$work/with space/Wayari.app/Contents/Resources/wayari"
      sealed home "$work/programs" "$command" --app-launch "$command" "$work/home/.local/bin/wayari"
      ;;
    *)
      tar -xzf "$1" -C "$work/with space"
      sealed home "$work/programs" "$work/with space/wayari/open-wayari"
      ;;
  esac
  sealed home "$work/home/.local/bin:$work/programs" "$root/packaging/try.sh"
  [ ! -e "$work/home/.wayari" ]
  [ ! -L "$work/home/.local/bin/wayari" ]
}

case ${1:-} in
  npm) check_npm ;;
  start) check_start ;;
  bundle) check_bundle "$2" ;;
  *) sed -n '2,5s/^# //p' "$0" >&2 && exit 2 ;;
esac
