#!/usr/bin/env bash
# The official TypeScript client signs in to examples/oauth through a loopback authorization server.
source "$(dirname "$0")/lib.bash"
need_node
build -p oauth

run_node oauth.mjs "$BIN/oauth" "$SCRATCH/jwks.json"
