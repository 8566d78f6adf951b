# shellcheck shell=bash
# Shared by the other scripts: installs what is missing, finds CUDA, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(g++ cmake ninja-build libblis-openmp-dev libcli11-dev libcsv-dev libdw-dev libfmt-dev
    libminizip-dev libmpfr-dev librandom123-dev libsimdjson-dev libtomlplusplus-dev libxlsxwriter-dev
    libxxhash-dev nlohmann-json3-dev)
test_packages=(ccache libgmock-dev libgtest-dev librapidcheck-dev python3)
packaging_packages=(dpkg-dev file)
# Programs that some tests drive. Those tests are skipped without them, unless FLAGSWEEP_REQUIRE_TOOLS is 1.
test_tools=(chromium-headless-shell fish groff-base python3-jsonschema python3-openpyxl zsh)
slow_test_tools=("${packaging_packages[@]}" git libreoffice-calc-nogui munge python3-pandas slurm-wlm)
cuda_release=13.0

say() { printf 'flagsweep: %s\n' "$*" >&2; }

give_up() {
    say "$@"
    exit 3
}

# Installs those that are missing. Fails, saying why, if it cannot.
try_to_install() {
    if ! command -v dpkg-query >/dev/null; then
        say "this is not Debian or Ubuntu, so nothing is installed. It needs the equivalents of: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    if ((EUID == 0)) || command -v sudo >/dev/null; then
        say "installing with apt-get: ${missing[*]}"
        "${as_root[@]}" "$root/scripts/apt-install" "${missing[@]}" >&2 && return
    fi
    say "could not install these; an administrator can, with: apt-get install ${missing[*]}"
    return 1
}

install_packages() { try_to_install "$@" || exit 3; }

# python_environment NAME REQUIREMENTS... fills build/NAME from PyPI, unless it has those already.
python_environment() {
    local environment=$root/build/$1 files=("${@:2}")
    cat "${files[@]}" | cmp -s - "$environment/installed.txt" && return
    python3 -c 'import ensurepip' 2>/dev/null || try_to_install python3-venv || return
    say "installing Python packages into $environment"
    python3 -m venv --clear "$environment" &&
        "$environment/bin/pip" install -q --disable-pip-version-check --no-compile "${files[@]/#/-r}" >&2 &&
        cat "${files[@]}" >"$environment/installed.txt"
}

skip_or_give_up() {
    [[ ${FLAGSWEEP_REQUIRE_TOOLS:-} != 1 ]] || exit 3
    say "the tests that need them will be skipped"
}

install_test_tools() {
    try_to_install "${test_tools[@]}" || skip_or_give_up
    python_environment python "$root/tests/python/requirements.txt" || skip_or_give_up
}

install_all_test_tools() {
    test_tools+=("${slow_test_tools[@]}")
    install_test_tools
    python_environment python-all "$root"/tests/python/{,slow-}requirements.txt || skip_or_give_up
}

# Release 22 skips the system's headers, which halves the time. Without a conda client, the system's serves.
install_clang_tidy() {
    local client environment=$root/build/clang-tools
    [[ -x $environment/bin/clang-tidy ]] && return
    client=$(command -v micromamba || command -v mamba || command -v conda) &&
        "$client" create -y -q -p "$environment" --override-channels -c conda-forge \
            clang-tools=22 clang-22 llvm-openmp=22 >&2 && return
    install_packages clang-tidy
}

# The Python linters come from PyPI, into build/linters: Debian 12 has no ruff.
install_linters() {
    install_packages clang-format shellcheck
    python_environment linters "$root/scripts/lint-requirements.txt" || exit 3
}

has_nvrtc() {
    local folder
    for folder in "$1/include" "$1"/targets/*/include; do
        [[ -f $folder/nvrtc.h && -f $folder/cuda.h ]] && return 0
    done
    return 1
}

# Prints the first folder that has NVRTC.
find_cuda() {
    local folder nvcc
    nvcc=$(command -v nvcc || true)
    for folder in "${CUDA_PATH:-}" "${CUDA_HOME:-}" /usr/local/cuda "${CONDA_PREFIX:-}" "${nvcc%/bin/nvcc}" \
        /usr/local/cuda-1[23]* /opt/cuda "$root/.cuda/conda" "$root/.cuda/wheels/nvidia/cu${cuda_release%.*}"; do
        if [[ -n $folder ]] && has_nvrtc "$folder"; then
            printf '%s\n' "$folder"
            return
        fi
    done
    return 1
}

fetch_cuda() {
    local client
    for client in micromamba mamba conda; do
        command -v "$client" >/dev/null || continue
        say "no CUDA Toolkit found; fetching NVRTC and the headers from conda-forge into $root/.cuda"
        "$client" create -y -q -p "$root/.cuda/conda" --override-channels -c conda-forge "cuda-version=$cuda_release" \
            cuda-nvrtc-dev cuda-cudart-dev cuda-cccl cuda-nvcc-tools >&2 && return
        say "$client could not install them"
    done
    if python3 -m pip --version >/dev/null 2>&1; then
        say "no CUDA Toolkit found; fetching NVIDIA's wheels of NVRTC and the headers into $root/.cuda"
        python3 -m pip install -q --upgrade --target "$root/.cuda/wheels" \
            nvidia-cuda-{nvrtc,runtime,cccl,crt,nvcc}"==$cuda_release.*" >&2 && return
    fi
    give_up "NVRTC is missing. Do one of these, and run this again:
  - install the CUDA Toolkit $cuda_release from https://developer.nvidia.com/cuda-downloads
  - set CUDA_PATH to a toolkit that has include/nvrtc.h and include/cuda.h
  - apt-get install python3-pip, and this script fetches NVIDIA's own wheels"
}

# build product|tests [CMAKE_OPTION...] makes build/flagsweep, and with `tests` everything else too.
build() {
    local what=$1 cuda target=flagsweep options=("${@:2}")
    if [[ $what == tests ]]; then
        install_packages "${build_packages[@]}" "${test_packages[@]}"
        options+=(-DFLAGSWEEP_TESTS=ON)
        target=all
    else
        install_packages "${build_packages[@]}"
        [[ -f $root/build/build.ninja ]] || options+=(-DFLAGSWEEP_TESTS=OFF)
    fi
    if [[ -n ${CUDA_PATH:-} ]] && ! has_nvrtc "$CUDA_PATH"; then
        say "CUDA_PATH ($CUDA_PATH) has no nvrtc.h and cuda.h; looking elsewhere"
    fi
    cuda=$(find_cuda) || { fetch_cuda && cuda=$(find_cuda); } || give_up "NVRTC is still missing after fetching it"
    # The toolkit is looked for again each time, in case another one has been chosen.
    cmake -S "$root" --preset release --log-level=WARNING -U 'nvrtc_*' -U 'cuda_headers_*' -U 'cupti_*' \
        -DFLAGSWEEP_CUDA_ROOT="$cuda" "${options[@]}" >/dev/null
    cmake --build "$root/build" --target "$target" --parallel "$(nproc)" >&2
}

# build_tests_during STEP... builds everything while it calls each of those functions in turn.
build_tests_during() {
    install_packages "${build_packages[@]}" "${test_packages[@]}"
    # The steps stay in the foreground, where sudo may ask for a password.
    build tests -DFLAGSWEEP_WERROR="${FLAGSWEEP_WERROR:-OFF}" &
    local building=$! step
    trap wait EXIT
    for step in "$@"; do "$step"; done
    wait "$building"
}
