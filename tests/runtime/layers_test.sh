#!/usr/bin/env bash
# Checks that the include path of the `plan` layer exposes its own headers, and not `runtime`'s.
# usage: layers_test.sh COMPILER FLAG...
set -euo pipefail
compiler_command=("$@")
allowed_header=plan/backend.hpp
forbidden_header=runtime/driver.hpp

compile_header() {
  LC_ALL=C "${compiler_command[@]}" -fsyntax-only -x c++ - <<<"#include \"$1\""
}

fail() {
  echo "$1" >&2
  exit 1
}

# A header that no longer exists would fail to compile under any include path.
[[ -f $(dirname "$0")/../../src/$forbidden_header ]] || fail "src/$forbidden_header does not exist"
compile_header $allowed_header || fail "the plan layer cannot include $allowed_header"
if diagnostics=$(compile_header $forbidden_header 2>&1); then
  fail "the plan layer can include $forbidden_header"
fi
[[ $diagnostics == *"$forbidden_header: No such file"* ]] || fail "unexpected error: $diagnostics"
