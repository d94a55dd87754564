#!/usr/bin/env bash
# The project's one script. Run it without arguments for its commands.
set -euo pipefail
caller=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")"

release=$PWD/target/release
venv=$PWD/target/venv

# Debian 12 packages.
to_build=(g++ clang-22 llvm-22-dev libclang-22-dev libpolly-22-dev zlib1g-dev libzstd-dev libffi-dev)
to_run=(ocl-icd-opencl-dev)
to_test=(binutils clinfo gdb libdrm-dev libigc-tools intel-opencl-icd spirv-tools python3-venv)
to_lint=(clang-format-22 shellcheck python3-venv)

usage() {
  cat <<'END'
usage: ./x COMMAND

  demo             Render a picture with OpenCL on each device, and on a simulated Skylake
  test [ARGS]      Run the tests; ARGS go to `cargo test`
  suites           Run piglit's OpenCL tests and pyopencl's tests on the CPU
  build            Build the driver, the command and the simulator in target/release
  lint             Check the formatting, and run the linters
  bench [ARGS]     Compare with other OpenCL drivers; see `./x bench --help`
  conformance DIR [ARGS]
                   Run the Khronos test binaries in DIR; see `./x conformance --help`
  package          Make a relocatable tarball and a .deb in target/dist
  install [--prefix DIR], uninstall [--prefix DIR]
                   Add or remove Cruller under DIR: by default /usr/local for root, else ~/.local

Each command first installs the Debian packages that it lacks.
END
}

# Installs the packages that are missing. Other systems get their names.
need() {
  local missing=() package sudo=()
  if ! grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
    echo "This is not Debian 12. If a step fails, install your system's packages for: $*" >&2
    return
  fi
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -q
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "${missing[@]}"
}

# Puts a Python environment with the packages of tests/requirements.txt first on the path.
need_python() {
  if ! cmp -s tests/requirements.txt "$venv/requirements.txt"; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install -qr tests/requirements.txt
    cp tests/requirements.txt "$venv/"
  fi
  PTXAS=$(find "$venv" -name ptxas -type f)
  export PATH=$venv/bin:$PATH PTXAS
}

build() {
  need "${to_build[@]}" "${to_run[@]}"
  cargo build --locked --release --workspace
}

demo() {
  build
  "$release/cruller" exec -- "$release/render" --output target/demo
  "$release/cruller" simulate --chip skl -- "$release/cruller" exec --devices gen -- \
    "$release/render" --width 96 --height 64 --frames 1 --output target/demo/simulated
}

run_tests() {
  need "${to_build[@]}" "${to_run[@]}" "${to_test[@]}"
  need_python
  cargo build --locked --workspace
  CRULLER_TEST_PREBUILT=$PWD/target/debug cargo test --locked --workspace "$@"
}

# Only the tests are taken from pyopencl's source package. They run on the wheel of the same version.
suites() {
  need piglit python3-venv
  need_python
  local pin sources
  pin=$(grep ^pyopencl== tests/requirements.txt)
  sources=target/${pin/==/-}
  if [[ ! -d $sources ]]; then
    pip download -q --no-deps --no-binary pyopencl --dest target "$pin"
    tar -C target -xf "$sources.tar.gz" "${sources#*/}/test"
  fi
  LONG_TESTS=1 PYOPENCL_TESTS=$PWD/$sources/test run_tests --test suites -- --ignored
}

lint() {
  need "${to_build[@]}" "${to_run[@]}" "${to_lint[@]}"
  need_python
  cargo fmt --all --check
  cargo clippy --locked --workspace --all-targets -- -D warnings
  git ls-files -z 'compiler/*.cpp' 'compiler/builtins/*.cl' 'compiler/builtins/*.h' |
    xargs -0 clang-format-22 --dry-run --Werror
  git ls-files -z '*.py' | xargs -0 ruff check
  git ls-files -z '*.py' | xargs -0 mypy
  shellcheck x .ci/run tests/conformance/tests/suite.sh
}

bench() {
  build
  "$release/cruller-bench" "cruller=$release/libcruller.so" "$@"
}

conformance() {
  build
  cd "$caller"
  "$release/cruller-conformance" "$@"
}

# What an installation holds, from its prefix.
programs=(bin/cruller lib/libcruller.so lib/libcruller_simulator.so)
declare -A completions=(
  [bash]=share/bash-completion/completions/cruller
  [fish]=share/fish/vendor_completions.d/cruller.fish
  [zsh]=share/zsh/site-functions/_cruller
)

# What runs a command with the right to write the prefix.
writer=()

copy_to() {
  local file shell
  for file in "${programs[@]}"; do
    "${writer[@]}" install -Ds "$release/${file#*/}" "$1/$file"
  done
  for shell in "${!completions[@]}"; do
    "$release/cruller" completions "$shell" | write_to "$1/${completions[$shell]}"
  done
}

write_to() {
  "${writer[@]}" install -Dm644 /dev/stdin "$1"
}

package() {
  build
  need xz-utils
  local version name root=target/dist/root
  version=$("$release/cruller" --version | cut -d' ' -f2)
  name=cruller-$version-x86_64-linux
  umask 022
  rm -rf target/dist
  copy_to "$root/usr"
  install -Dm644 -t "$root/usr/share/doc/cruller" README.md LICENSE-*
  cp -r docs "$root/usr/share/doc/cruller/"
  tar -C "$root" --owner=0 --group=0 --transform "s,^usr,$name," -cf - usr | xz -T0 >"target/dist/$name.tar.xz"
  mv "$root"/usr/share/zsh/{site-functions,vendor-completions}
  echo /usr/lib/libcruller.so | write_to "$root/etc/OpenCL/vendors/cruller.icd"
  write_to "$root/DEBIAN/control" <<END
Package: cruller
Version: $version
Architecture: amd64
Maintainer: The Cruller contributors
Depends: libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d' ' -f2)), libgcc-s1, ocl-icd-libopencl1 | libopencl1
Provides: opencl-icd
Installed-Size: $(du -sk "$root" | cut -f1)
Section: libs
Priority: optional
Description: OpenCL driver for x86-64 CPUs, Intel Gen7 to Gen9 GPUs and NVIDIA GPUs
END
  dpkg-deb --root-owner-group --build "$root" target/dist
  rm -rf "$root"
}

# Sets `prefix`, `icd` and `writer` from the arguments. Only /usr/local is registered for the whole system.
locate() {
  if (($# == 2)) && [[ $1 == --prefix && $2 ]]; then
    prefix=$(cd "$caller" && realpath -m -- "$2")
  elif (($#)); then
    usage >&2 && exit 2
  elif ((EUID == 0)); then
    prefix=/usr/local
  else
    prefix=$HOME/.local
  fi
  icd=$prefix/etc/OpenCL/vendors/cruller.icd
  [[ $prefix != /usr/local ]] || icd=/etc/OpenCL/vendors/cruller.icd
  local existing=${icd%/*}
  until [[ -e ${existing:-/} ]]; do existing=${existing%/*}; done
  [[ -w ${existing:-/} ]] || writer=(sudo)
}

install_files() {
  locate "$@"
  build
  copy_to "$prefix"
  echo "$prefix/lib/libcruller.so" | write_to "$icd"
  echo "Installed under $prefix."
  [[ $prefix == /usr/local ]] || printf 'Run programs with "cruller exec --", or set OCL_ICD_VENDORS=%q\n' "${icd%/*}/"
}

uninstall() {
  locate "$@"
  [[ -e $prefix/${programs[1]} ]] || { echo "Cruller is not installed under $prefix." >&2 && exit 1; }
  "${writer[@]}" rm -f "$icd" "${programs[@]/#/"$prefix/"}" "${completions[@]/#/"$prefix/"}"
  echo "Removed from $prefix."
}

case ${1:-} in
  demo | build | lint | package | suites) "$1" ;;
  install) install_files "${@:2}" ;;
  uninstall) uninstall "${@:2}" ;;
  test) run_tests "${@:2}" ;;
  bench | conformance) "$@" ;;
  -h | --help | help) usage ;;
  *) usage >&2 && exit 2 ;;
esac
