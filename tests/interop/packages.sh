#!/usr/bin/env bash
# The three crates package together, and the README's program and the walk-through run on the
# packages, outside the checkout. With a git URL as its argument, they run on that instead.
source "$(dirname "$0")/lib.bash"
need_node
need_program curl
need_program jq

app=$SCRATCH/app
mkdir -p "$app/src" "$SCRATCH/.cargo"
if (($#)); then
    source="git = \"$1\"" patches=
else
    crates=(sezzlee-macros sezzlee-runtime sezzlee)
    # Cargo remembers packaged crates by their folder and version, and would verify against those of
    # an earlier run. A new name for the target folder avoids that, and keeps its builds.
    ln --symbolic "$TARGET" "$SCRATCH/target"
    (cd "$ROOT" && cargo package --quiet --allow-dirty --all-features \
        --target-dir "$SCRATCH/target" "${crates[@]/#/--package=}")
    version=$(cd "$ROOT" && cargo pkgid --package sezzlee | sed 's/.*[#@]//')
    source="version = \"$version\"" patches='[patch.crates-io]'
    for crate in "${crates[@]}"; do
        tar --extract --touch --file "$TARGET/package/$crate-$version.crate" --directory "$SCRATCH"
        patches+=$'\n'"$crate = { path = \"$SCRATCH/$crate-$version\" }"
    done
    [[ -s $SCRATCH/sezzlee-$version/docs/walkthrough.md ]] || fail "the package lacks the manual"
fi
# These two settings let most of the workspace's builds serve here too, as does its lock file.
cat >"$SCRATCH/.cargo/config.toml" <<CONFIG
build.target-dir = "$TARGET"
profile.dev.debug = false
$patches
CONFIG

# readme_block LANGUAGE: the first block of that language.
readme_block() {
    sed -n "/^\`\`\`$1/,/^\`\`\`\$/{/^\`\`\`\$/q; /^\`\`\`/!p}" "$ROOT/README.md"
}

port=$(free_port)
readme_block rust | sed "s/:3000/:$port/" >"$app/src/main.rs"
cat >"$app/Cargo.toml" <<MANIFEST
[package]
name = "readme"
edition = "2024"
$(readme_block toml | sed "s|git = \"<[^>]*>\"|$source|")
MANIFEST
cp "$ROOT/Cargo.lock" "$app"
(cd "$app" && cargo build --quiet)
start readme "$port" "$BIN/readme"
expect "the README's program answers" \
    "$(inspect "http://127.0.0.1:$port/mcp" --method tools/call --tool-name inventory_lookup --tool-arg sku=A-1 |
        jq -r '.content[0].text')" \
    42

unpack_debian redis-server redis-tools
redis=$(free_port)
start_redis "$redis"

mkdir "$SCRATCH/tickets"
cp "$ROOT/Cargo.lock" "$SCRATCH/tickets"
cd "$SCRATCH/tickets"
timeout 1500 python3 "$HERE/walkthrough.py" "$ROOT/docs/walkthrough.md" "$source" "$BIN/tickets" \
    "$(free_port)" "$(free_port)" "redis://127.0.0.1:$redis"
