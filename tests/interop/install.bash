# Installing what a check needs, and running programs with it. lib.bash sources this.

# once NAME FINGERPRINT COMMAND...: runs it unless it has succeeded with this fingerprint.
once() {
    local stamp=$WORK/$1.installed fingerprint=$2
    shift 2
    (
        flock 9
        if [[ ! -f $stamp || $(<"$stamp") != "$fingerprint" ]]; then
            rm -f "$stamp"
            "$@"
            echo "$fingerprint" >"$stamp"
        fi
    ) 9>"$stamp.lock"
}

apt_get() {
    local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    ((EUID == 0)) || command=(sudo "${command[@]}")
    "${command[@]}" update
    "${command[@]}" --yes --no-install-recommends "$@" >/dev/null
}

# need_program NAME: installs Debian's package of the same name, if the program is missing.
need_program() {
    command -v "$1" >/dev/null || apt_get install "$1"
}

# Puts Node 22 or later on PATH, with the programs of package.json. Its modules are in $NODE_MODULES.
need_node() {
    local version
    version=$(node --version 2>/dev/null) || version=v0.
    version=${version#v}
    if ((${version%%.*} < 22)); then
        once node 22 install_node
        PATH=$WORK/node/bin:$PATH
    fi
    once npm "$(cksum <"$HERE/package-lock.json")" install_node_modules
    NODE_MODULES=$WORK/npm/node_modules
    PATH=$NODE_MODULES/.bin:$PATH
}

install_node() {
    command -v micromamba >/dev/null ||
        fail "this check needs Node 22 or later on PATH, or micromamba with which to install it"
    rm -rf "$WORK/node"
    micromamba create --quiet --yes --prefix "$WORK/node" --channel conda-forge nodejs=22
}

install_node_modules() {
    mkdir -p "$WORK/npm"
    # Renew the lock file with: npm install --package-lock-only --omit-lockfile-registry-resolved
    cp "$HERE"/package{,-lock}.json "$WORK/npm"
    (cd "$WORK/npm" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error)
}

# run_node SCRIPT ARGUMENTS...: runs an .mjs file of this folder, after need_node.
run_node() {
    # Node looks for modules beside the script, so it runs a copy.
    cp "$HERE"/*.mjs "$SCRATCH"
    ln -sfn "$NODE_MODULES" "$SCRATCH/node_modules"
    timeout 120 node "$SCRATCH/$1" "${@:2}"
}

# inspect TARGET ARGUMENTS...: the MCP Inspector's command line, after need_node.
inspect() {
    # It keeps its settings under $HOME, and its secrets in the keychain.
    HOME=$SCRATCH MCP_INSPECTOR_SECRET_STORE=memory timeout 60 mcp-inspector --cli "$@"
}

# run_python SCRIPT ARGUMENTS...: runs a file of this folder with the packages of requirements.txt.
run_python() {
    once pip "$(cksum <"$HERE/requirements.txt")" install_python_packages
    timeout 120 "$WORK/python/bin/python" -B "$HERE/$1" "${@:2}"
}

install_python_packages() {
    python3 -c 'import ensurepip' 2>/dev/null || apt_get install python3-venv
    python3 -m venv --clear "$WORK/python"
    "$WORK/python/bin/pip" install --quiet --disable-pip-version-check -r "$HERE/requirements.txt"
}

# unpack_debian PACKAGE...: unpacks them, and what they lack here, into $DEBIAN, and puts them on
# PATH. Installing a server's package would start a system service.
unpack_debian() {
    local archives=$WORK/debs-$1 archive
    once "debs-$1" "$* $(cksum </var/lib/dpkg/status)" download_debian "$archives" "$@"
    DEBIAN=$SCRATCH/debian
    for archive in "$archives"/*.deb; do dpkg-deb --extract "$archive" "$DEBIAN"; done
    local libraries=("$DEBIAN"/{usr/,}lib/"$(uname -m)"-linux-gnu)
    LD_LIBRARY_PATH=$(IFS=: && echo "${libraries[*]}")${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    export LD_LIBRARY_PATH
    PATH=$DEBIAN/usr/sbin:$DEBIAN/usr/bin:$PATH
}

download_debian() {
    rm -rf "$1"
    mkdir -p "$1/partial"
    apt_get -o Dir::Cache::archives="$1" -o APT::Sandbox::User=root --download-only --reinstall install "${@:2}"
}
