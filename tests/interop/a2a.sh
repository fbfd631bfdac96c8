#!/usr/bin/env bash
# The official Python A2A client against the demo.
source "$(dirname "$0")/lib.bash"

start_demo
run_python a2a_client.py "$DEMO_URL"
