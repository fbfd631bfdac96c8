#!/usr/bin/env bash
# The official Python MCP client against the demo.
source "$(dirname "$0")/lib.bash"

start_demo
run_python mcp_client.py "$DEMO_URL"
