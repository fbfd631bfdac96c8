# What the checks share. Begin a check with: source "$(dirname "$0")/lib.bash"
set -euo pipefail

HERE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
ROOT=$(cd "$HERE/../.." && pwd)
TARGET=$(cd "$ROOT" && realpath -m "${CARGO_TARGET_DIR:-target}")
BIN=$TARGET/debug        # the programs that `build` makes
WORK=$TARGET/interop     # what is installed, kept between runs
SCRATCH=$(mktemp -d)     # this check's own files, removed when it ends
mkdir -p "$WORK"

export NO_PROXY="127.0.0.1,localhost${NO_PROXY:+,$NO_PROXY}"
export no_proxy="127.0.0.1,localhost${no_proxy:+,$no_proxy}"

fail() {
    echo "error: $*" >&2
    exit 1
}

# expect WHAT ACTUAL EXPECTED
expect() {
    [[ $2 == "$3" ]] || fail "$1: expected '$3', got '$2'"
    echo "ok  $1"
}

# build CARGO_ARGUMENTS...
build() {
    (cd "$ROOT" && cargo build --quiet "$@")
}

declare -A PIDS=()

listens() {
    (exec 3<>"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

# Prints a port below the range that the kernel gives to outgoing connections.
free_port() {
    local port
    while :; do
        port=$((20000 + SRANDOM % 12000))
        if ! grep -qs ":$(printf %04X "$port") " /proc/net/tcp /proc/net/tcp6 &&
            mkdir "$SCRATCH/port-$port" 2>/dev/null; then
            echo "$port"
            return
        fi
    done
}

# spawn NAME COMMAND...: runs it until the check ends. Its output goes to $SCRATCH/NAME.log.
spawn() {
    local name=$1
    shift
    "$@" >>"$SCRATCH/$name.log" 2>&1 &
    PIDS[$name]=$!
}

# await_port NAME PORT
await_port() {
    local deadline=$((SECONDS + 60))
    until listens "$2"; do
        kill -0 "${PIDS[$1]}" 2>/dev/null || fail "$1 ended before it listened on port $2"
        ((SECONDS < deadline)) || fail "$1 does not listen on port $2"
        sleep 0.1
    done
}

# start NAME PORT COMMAND...: spawns it with $PORT set, and waits until it listens.
start() {
    local name=$1 port=$2
    shift 2
    spawn "$name" env PORT="$port" "$@"
    await_port "$name" "$port"
}

# stop NAME [SIGNAL]: returns its exit status. After ten seconds it is killed.
stop() {
    local pid=${PIDS[$1]} deadline=$((SECONDS + 10))
    unset "PIDS[$1]"
    kill -"${2:-TERM}" "$pid" 2>/dev/null || true
    while kill -0 "$pid" 2>/dev/null; do
        ((SECONDS < deadline)) || kill -KILL "$pid"
        sleep 0.05
    done
    wait "$pid"
}

# Starts the demo on SQLite, and sets DEMO_URL.
start_demo() {
    build -p demo
    local port
    port=$(free_port)
    start demo "$port" env -u DATABASE_URL -u REDIS_URL "$BIN/demo"
    DEMO_URL=http://127.0.0.1:$port
}

# start_redis PORT, after: unpack_debian redis-server
start_redis() {
    start redis "$1" redis-server --bind 127.0.0.1 --port "$1" --save '' --dir "$SCRATCH"
}

clean_up() {
    local status=$? name log
    for name in "${!PIDS[@]}"; do stop "$name" 2>/dev/null || true; done
    if ((status != 0)); then
        for log in "$SCRATCH"/*.log; do
            if [[ -s $log ]]; then echo "--- the end of ${log##*/}" && tail -n 20 "$log"; fi
        done
    fi
    rm -rf "$SCRATCH"
    exit "$status"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

source "$HERE/install.bash"
