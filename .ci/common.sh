# What the scripts in this folder share. Each gets an empty folder of its own, $work.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$PWD/build/ci/$(basename "$0")
tools=$PWD/build/ci/tools
rm -rf "$work"
mkdir -p "$work"

# Only what a script installs is tested.
unset PYTHONPATH
if [ -z "${FLOODPLANE_TEST_DATA:-}" ] && [ -d ../shared/data ]; then
  FLOODPLANE_TEST_DATA=$(cd ../shared/data && pwd)
  export FLOODPLANE_TEST_DATA
fi

packages=(
  ccache clang cmake g++ g++-aarch64-linux-gnu g++-mingw-w64-x86-64-posix gdal-bin git
  ninja-build python3-dev python3-venv qemu-user wine wine64
)
if [ "$(dpkg-query -Wf '${Status}\n' "${packages[@]}" 2>&1 | sort -u)" != "install ok installed" ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
fi

uv() { "$tools/bin/uv" --quiet "$@"; }

# Makes $1 the Python that builds wheels. Other arguments go to uv.
build_with() {
  builder=$1
  uv pip install --python "$builder" build
  python3 -c 'import sys, tomllib
print(*tomllib.load(sys.stdin.buffer)["build-system"]["requires"], sep="\n")' <pyproject.toml |
    uv pip install --python "$builder" -r - "${@:2}"
}

# The README's command builds with the newest build requirements, so these are the lowest.
[ -x "$tools/bin/uv" ] || { python3 -m venv "$tools" && "$tools/bin/pip" install -q uv; }
build_with "$tools/bin/python" --resolution lowest-direct --upgrade

# Builds the source package, and from it a wheel in $work/dist. Arguments go to CMake. The paths
# are the same in each build, so that ccache compiles each file once for each set of flags.
build_wheel() {
  TMPDIR=$work CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 CMAKE_CXX_COMPILER_LAUNCHER=ccache \
    CMAKE_ARGS="-DFLOODPLANE_WERROR=ON $*" \
    "$builder" -m build --no-isolation -C build-dir=build --outdir "$work/dist" \
    >"$work/build.log" 2>&1 || { cat "$work/build.log" && false; }
}

# Installs that wheel in $work/venv, with the extras in $1. Other arguments go to uv.
install_wheel() {
  uv venv --allow-existing --python "$tools" "$work/venv"
  uv pip install --compile-bytecode --python "$work/venv" "$(echo "$work"/dist/*.whl)$1" "${@:2}"
}
