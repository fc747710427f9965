#!/usr/bin/env bash
# Fails if a binary needs a library that a minimal Debian lacks, other than CUDA's or MPI's, or if
# its run path has an entry that depends on the current directory.
# usage: check_linkage.sh BINARY...
set -euo pipefail
allowed_libraries='^(ld-linux.*|lib(c|m|gcc_s|cudart|nvrtc|mpi.*|open-.*)\.so\..*)$'
status=0
for binary in "$@"; do
  dynamic_section=$(readelf --dynamic "$binary")
  grep -q 'NEEDED.*libc\.so' <<<"$dynamic_section"
  if sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' <<<"$dynamic_section" | grep -vE "$allowed_libraries"; then
    echo "$binary needs the libraries above"
    status=1
  fi
  if sed -n 's/.*PATH).*\[\(.*\)\]/\1/p' <<<"$dynamic_section" | tr : '\n' | grep -nvE '^(/|[$]ORIGIN)'; then
    echo "$binary has the empty or relative run path entries above"
    status=1
  fi
done
exit $status
