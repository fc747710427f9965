#!/usr/bin/env bash
# Installs ludyn as users do, outside the checkout, and tests each installation.
# usage: run.sh BUILD_DIRECTORY [WHEEL]
# Without a wheel, pip builds the last commit from a git URL.
set -euo pipefail
checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
build=$(readlink -f "$1")
wheel=${2:+$(readlink -f "$2")}
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
unset PYTHONPATH

echo "find_package(ludyn), after the installation has moved"
cmake --install "$build" --prefix first >/dev/null
mv first prefix
cmake -S "$checkout/docs/example" -B example -DCMAKE_PREFIX_PATH="$PWD/prefix" >/dev/null
cmake --build example >/dev/null
# Every orbit of matching pennies is closed.
example/returns | grep -x '0.0% left and did not return'
prefix/bin/ludyn --version

python3 -m venv venv
if [ -z "$wheel" ]; then
  echo "pip, from a git URL"
  venv/bin/pip wheel --quiet --no-deps "git+file://$checkout@$(git -C "$checkout" rev-parse HEAD)"
  wheel=$(echo "$PWD"/ludyn-*.whl)
fi

echo "pip, from a wheel"
venv/bin/pip install --quiet "$wheel"
# An empty file makes the CUDA runtime unloadable, as if there were none.
mkdir no-cuda
touch no-cuda/libcudart.so.13
LD_LIBRARY_PATH=no-cuda venv/bin/python "$checkout/tests/install/check_package.py"
venv/bin/ludyn simulate siege --time 10 --out run.npz >/dev/null
PATH=$PWD/venv/bin:$PATH prefix/bin/ludyn plot run.npz
test -s run.png
"$checkout/tests/install/check_linkage.sh" prefix/bin/ludyn venv/lib/*/site-packages/ludyn/*.so

if [ -f "$build/libludyn_cuda.so" ]; then
  echo "The installed program finds its CUDA module"
  prefix/bin/ludyn kernel siege --dynamics ftrl --steps 1 | grep registers
  echo "pip, with NVIDIA's libraries"
  venv/bin/pip install --quiet "${wheel}[cuda]"
  venv/bin/python "$checkout/tests/install/check_package.py" --cuda
fi
