# shellcheck shell=bash
# Makes the release archive, and prints its path.

# Usage: package BINARY FOLDER
package() {
  local name shell
  name=ebbgate-$("$1" --version | cut -d' ' -f2)-$(uname -m)-linux
  rm -rf "${2:?}/$name"
  mkdir -p "$2/$name/completions"
  install --strip "$1" "$2/$name/"
  cp -r README.md deploy docs examples "$2/$name/"
  for shell in bash fish zsh; do
    "$1" completions "$shell" >"$2/$name/completions/ebbgate.$shell"
  done
  tar --create --gzip --owner=0 --group=0 --file "$2/$name.tar.gz" --directory "$2" "$name"
  (cd "$2" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
  echo "$2/$name.tar.gz"
}
