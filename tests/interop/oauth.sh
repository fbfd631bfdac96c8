#!/usr/bin/env bash
# The official TypeScript clients sign in to examples/oauth through oidc-provider, step up, and go on
# after its keys rotate.
source "$(dirname "$0")/lib.bash"
need_node
build -p oauth

run_node oauth.mjs "$BIN/oauth"
