# shellcheck shell=bash
# Shared by the other scripts: installs what is missing, finds CUDA, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(g++ cmake ninja-build libblis-openmp-dev libcli11-dev libcsv-dev libfmt-dev libmpfr-dev
    librandom123-dev libtomlplusplus-dev libxlsxwriter-dev libxxhash-dev nlohmann-json3-dev)
test_packages=(libgmock-dev libgtest-dev librapidcheck-dev)
cuda_release=13.0

say() { printf 'flagsweep: %s\n' "$*" >&2; }

give_up() {
    say "$@"
    exit 3
}

install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        say "this is not Debian or Ubuntu, so nothing is installed. The build needs the equivalents of: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || give_up "ask an administrator to run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "installing with apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying the package lists at hand"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 ||
        give_up "could not install: ${missing[*]}"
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
            cuda-nvrtc-dev cuda-cudart-dev cuda-cccl >&2 && return
        say "$client could not install them"
    done
    if python3 -m pip --version >/dev/null 2>&1; then
        say "no CUDA Toolkit found; fetching NVIDIA's wheels of NVRTC and the headers into $root/.cuda"
        python3 -m pip install -q --upgrade --target "$root/.cuda/wheels" \
            nvidia-cuda-{nvrtc,runtime,cccl,crt}"==$cuda_release.*" >&2 && return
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
    cmake -S "$root" --preset release --log-level=WARNING -U 'nvrtc_*' -U 'cuda_headers_*' \
        -DFLAGSWEEP_CUDA_ROOT="$cuda" "${options[@]}" >/dev/null
    cmake --build "$root/build" --target "$target" --parallel "$(nproc)" >&2
}
