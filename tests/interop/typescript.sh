#!/usr/bin/env bash
# The official TypeScript clients against the demo.
source "$(dirname "$0")/lib.bash"

need_node
start_demo
run_node typescript.mjs "$DEMO_URL"
