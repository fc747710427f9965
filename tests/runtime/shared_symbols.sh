#!/usr/bin/env bash
# The linker keeps an arbitrary copy of each inline function. An AVX object file must therefore
# export only symbols that name its instruction set, or older processors would get SIGILL.
set -euo pipefail
symbols=$(nm --defined-only --extern-only --demangle "$@")
grep -q ' T ' <<<"$symbols"
! grep ' [TW] ' <<<"$symbols" | grep -v avx
